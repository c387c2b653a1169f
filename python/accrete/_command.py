"""The wheel's `accrete` command: the program itself, which here reads Parquet too."""

import os
import signal
import sys
import tempfile

from accrete._process import AccreteError, InputError, find_program
from accrete._tables import is_parquet, read_parquet, write_table

_OUTPUT_FLAGS = ("--out", "--held-out", "--onnx")


def _translate(path: str) -> str:
    """Gives a file that lasts just as long as the program does."""
    with tempfile.TemporaryFile() as file:
        write_table(read_parquet(path), path, file)
        descriptor = os.dup(file.fileno())
    os.set_inheritable(descriptor, True)
    return f"/dev/fd/{descriptor}"


def _translate_all(words: list[str]) -> list[str]:
    translated = []
    for before, word in zip(["", *words], words, strict=False):
        is_joined = word.startswith("--") and "=" in word
        flag, value = word.split("=", 1) if is_joined else (before, word)
        if flag in _OUTPUT_FLAGS and (is_parquet(value) or value.endswith(".parquet")):
            raise InputError(f"{flag}: accrete writes no Parquet; choose another name than {value}")
        if is_parquet(value):
            word = word.removesuffix(value) + _translate(value)
        translated.append(word)
    return translated


def main() -> int:
    try:
        program, environment = find_program()
        words = _translate_all(sys.argv[1:])
    except AccreteError as error:
        print(f"accrete: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it.
    os.execve(program, [program, *words], environment)
