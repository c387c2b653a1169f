"""Jobs on a coordinator."""

import json
import os
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from accrete._model import Model
from accrete._process import AccreteError, AccreteWarning, FilePath, Process, run
from accrete._progress import Progress
from accrete._reports import to_frame
from accrete._tables import is_frame, stage
from accrete._user_code import Generator, MetricFn, UserCode


def warn_of(process: Process) -> None:
    """Passes on the notes that should not go unseen where no progress shows."""
    for note in process.notes:
        if re.match(r"Warning: |Left out |.*: Skipped \d", note):
            warnings.warn(note.removeprefix("Warning: "), AccreteWarning, stacklevel=4)


class Job:
    """A search on a coordinator. Its user code runs only within `watch` and `wait`."""

    def __init__(self, id: str, connect: list[str], code: UserCode) -> None:
        self.id = id
        self._arguments = [*connect, "--", id]
        self._code = code

    def __repr__(self) -> str:
        return f"Job({self.id!r})"

    def status(self) -> dict[str, Any]:
        """The `job` of `accrete status JOB --json`."""
        return dict(json.loads(run("status", "--json", *self._arguments))["job"])

    def reports(self) -> pd.DataFrame:
        lines = run("python-reports", *self._arguments).splitlines()
        return to_frame(json.loads(line)["report"] for line in lines)

    def watch(self, on_note: Callable[[str], None] | None = None) -> Iterator[dict[str, Any]]:
        """Gives a status several times a second, until the job has ended."""
        with Process(["python-watch", *self._arguments], on_note) as process:
            for _, status in self._code.converse(process):
                yield status

    def wait(self, verbose: bool | None = None) -> dict[str, Any]:
        """Gives the last status, if the job ends with a model. An exception leaves the job be."""
        progress = Progress(verbose)
        try:
            for status in self.watch(progress.note):
                progress.show(status)
        finally:
            progress.close()
        if status["state"] == "FAILED" or not status["has_model"]:
            raise AccreteError(f"job {self.id} did not succeed: {status['reason']}")
        return status

    def download(self, path: FilePath | None = None) -> Model:
        """The best model so far, which is also saved if there is a `path`."""
        with TemporaryDirectory() as folder:
            out = os.path.abspath(path or Path(folder, "model.accrete"))
            run("download", "--out", out, *self._arguments)
            return Model(Path(out).read_bytes())

    def cancel(self) -> None:
        run("cancel", *self._arguments)

    def resume(
        self,
        time: float | str | None = None,
        iterations: int | None = None,
        max_steps: int | None = None,
    ) -> None:
        """Goes on with a job that has ended, for that much more, or up to that many steps."""
        limits = {"time": time, "iterations": iterations, "max-steps": max_steps}
        flags = [f"--{name}={value}" for name, value in limits.items() if value is not None]
        run("resume", *flags, *self._arguments)

    def delete(self) -> None:
        run("delete", *self._arguments)


class Client:
    """Reaches a coordinator through a connection file, by default $ACCRETE_CONNECT."""

    def __init__(self, connect: FilePath | None = None) -> None:
        self._connect = ["--connect", os.path.abspath(connect)] if connect else []

    def submit(
        self,
        table: Any,
        label: str | None = None,
        *,
        generator: Generator | Mapping[str, Any] | str | None = None,
        metric_fn: MetricFn | None = None,
        **options: Any,
    ) -> Job:
        """Starts a job on a data frame or a file. `options` are a spec's, such as time="10m"."""
        code = UserCode(metric_fn=metric_fn, table=table if is_frame(table) else None)
        if callable(generator):
            code.generator = generator
        else:
            options["generator"] = generator
        return self._submit(table, {**options, "label": label}, code)

    def job(
        self,
        id: str,
        *,
        generator: Generator | None = None,
        metric_fn: MetricFn | None = None,
        table: Any = None,
    ) -> Job:
        """An earlier job. Give it its user code again, and its table if metric_fn reads that."""
        return Job(id, self._connect, UserCode(generator, metric_fn, table=table))

    def jobs(self) -> pd.DataFrame:
        """The statuses of all your jobs, oldest first."""
        return pd.DataFrame(json.loads(run("status", "--json", "--all", *self._connect))["jobs"])

    def _submit(self, table: Any, options: Mapping[str, Any], code: UserCode) -> Job:
        with TemporaryDirectory() as name:
            folder = Path(name)
            search = [stage(table, folder), *code.write_search(options, folder)]
            with Process(["python-submit", *search, *self._connect]) as process:
                events = dict(code.converse(process))
        warn_of(process)
        return Job(events["job"], self._connect, code)
