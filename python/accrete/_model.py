"""A model file, in memory."""

import json
import os
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from accrete._process import AccreteWarning, FilePath, Process, run
from accrete._tables import stage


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
            arguments = ["python-predict", self._stage(folder), stage(table, Path(folder))]
            with Process(arguments) as process:
                rows = [json.loads(line, parse_int=float) for line in process.output]
        if process.notes:
            warnings.warn("\n".join(process.notes), AccreteWarning, stacklevel=2)
        return pd.DataFrame(rows, index=table.index if isinstance(table, pd.DataFrame) else None)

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

    def _stage(self, folder: str) -> str:
        path = Path(folder, "model.accrete")
        path.write_bytes(self.data)
        return str(path)
