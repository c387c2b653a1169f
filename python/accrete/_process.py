"""Runs the accrete program, which does all the work."""

import contextlib
import json
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import TracebackType
from typing import IO, Any, cast

FilePath = str | os.PathLike[str]

_BUNDLE = Path(__file__).parent / "_program"
_WRONG_INPUT = 2


class AccreteError(RuntimeError):
    """accrete could not do what was asked. The message has the cause and the way out."""


class InputError(AccreteError, ValueError):
    """The data or an option is wrong."""


class AccreteWarning(UserWarning):
    """Something about the data or the fit that is worth a look."""


def find_program() -> tuple[str, dict[str, str]]:
    """Gives its path, and the environment to run it in."""
    if named := os.environ.get("ACCRETE_PROGRAM"):
        return named, dict(os.environ)
    if not _BUNDLE.is_dir():
        raise AccreteError("the program is missing; install the wheel, or set ACCRETE_PROGRAM")
    return str(_BUNDLE / "bin/accrete"), {**os.environ, "MAGIC": str(_BUNDLE / "share/magic.mgc")}


class Process:
    """One run of the program. client/cli/relay.h describes what the two say to each other.

    Leaving the `with` block waits for it and raises its error. An exception kills it.
    """

    def __init__(
        self, arguments: Sequence[FilePath], on_note: Callable[[str], None] | None = None
    ) -> None:
        program, environment = find_program()
        # In a session of its own, it leaves Ctrl-C for Python to handle.
        self._child = subprocess.Popen(
            [program, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
            start_new_session=True,
        )
        self._input = cast(IO[bytes], self._child.stdin)
        self.output = cast(IO[bytes], self._child.stdout)
        self.notes: list[str] = []
        self._note_taker = threading.Thread(target=self._take_notes, args=[on_note], daemon=True)
        self._note_taker.start()

    def _take_notes(self, on_note: Callable[[str], None] | None) -> None:
        with cast(IO[bytes], self._child.stderr) as lines:
            for line in lines:
                self.notes.append(line.decode(errors="replace").rstrip("\n"))
                if on_note and not line.startswith((b"accrete: ", b"Warning: ")):
                    on_note(self.notes[-1])

    def events(self) -> Iterator[tuple[str, Any]]:
        for line in self.output:
            yield from json.loads(line).items()

    def send(self, answer: bytes) -> None:
        # If it has died, its exit status will say why.
        with contextlib.suppress(BrokenPipeError):
            self._input.write(answer)
            self._input.flush()

    def interrupt(self) -> None:
        """Closing the pipes would not do, as a forked process of the user's may hold them too."""
        self._child.send_signal(signal.SIGINT)
        self.send(b"\n")
        self.output.read()

    def __enter__(self) -> "Process":
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if kind is not None:
            self._child.kill()
        self.output.close()
        with contextlib.suppress(BrokenPipeError):
            self._input.close()
        status = self._child.wait()
        self._note_taker.join()
        if kind is None and status != 0:
            _, found, message = "\n".join(["", *self.notes]).rpartition("\naccrete: ")
            failure = InputError if status == _WRONG_INPUT else AccreteError
            raise failure(message if found else f"accrete ended with status {status}{message}")


def run(*arguments: FilePath) -> bytes:
    """Gives the program's output."""
    with Process(arguments) as process:
        return process.output.read()
