"""A model file, in memory."""

import json
import os
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from accrete._classes import Array
from accrete._process import AccreteWarning, FilePath, Process, run
from accrete._tables import has_columns, stage, tensors_to_arrow


def _warn_of_notes(process: Process) -> None:
    if process.notes:
        warnings.warn("\n".join(process.notes), AccreteWarning, stacklevel=3)


class Model:
    """The bytes of a model file. Loading one runs no code."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    @classmethod
    def load(cls, path: FilePath) -> "Model":
        run("inspect", os.path.abspath(path))  # So that a wrong file is refused by its own name.
        return cls(Path(path).read_bytes())

    def save(self, path: FilePath) -> None:
        """A failure leaves the file that was there, and `accrete serve` never sees half of it."""
        draft = Path(f"{os.fspath(path)}.{os.getpid()}.part")
        try:
            draft.write_bytes(self.data)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def predict(self, table: Any) -> pd.DataFrame:
        """The columns of `accrete predict`, for a data frame or a file. Drift gives a warning."""
        with TemporaryDirectory() as folder:
            arguments = ["python-predict", self._stage(folder), self._stage_rows(table, folder)]
            with Process(arguments) as process:
                rows = [json.loads(line, parse_int=float) for line in process.output]
        _warn_of_notes(process)
        return pd.DataFrame(rows, index=table.index if isinstance(table, pd.DataFrame) else None)

    def embed(self, table: Any, layer: str | None = None, member: str | None = None) -> Array:
        """What `accrete embed` gives: for each row, the values of a net's layer."""
        names = {"layer": layer, "member": member}
        flags = [f"--{flag}={name}" for flag, name in names.items() if name is not None]
        with TemporaryDirectory() as folder:
            out = Path(folder, "embedding.npy")
            files = [self._stage(folder), self._stage_rows(table, folder)]
            with Process(["embed", *files, *flags, "--out", out]) as process:
                pass
            _warn_of_notes(process)
            return np.asarray(np.load(out))

    def inspect(self) -> dict[str, Any]:
        """What `accrete inspect --json` prints."""
        with TemporaryDirectory() as folder:
            return dict(json.loads(run("inspect", self._stage(folder), "--json")))

    def export_onnx(self, path: FilePath) -> None:
        with (
            TemporaryDirectory() as folder,
            Process(["export", self._stage(folder), "--onnx", os.path.abspath(path)]) as process,
        ):
            pass
        for note in process.notes[:-1]:  # The last says that it is saved.
            warnings.warn(note, AccreteWarning, stacklevel=2)

    def _stage_rows(self, table: Any, folder: str) -> str:
        """Bare arrays or images are the cells of the model's tensor column, if it has just one."""
        if not has_columns(table):
            columns = self.inspect()["schema"]["columns"]
            names = [column["name"] for column in columns if column["shape"]]
            table = tensors_to_arrow(table, names[0]) if len(names) == 1 else table
        return stage(table, Path(folder))

    def _stage(self, folder: str) -> str:
        path = Path(folder, "model.accrete")
        path.write_bytes(self.data)
        return str(path)
