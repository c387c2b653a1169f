"""One line that shows how a search is going, in a terminal or a notebook."""

import sys
from typing import Any

_BAR_WIDTH = 20
_STATUSES_BEFORE_HINT = 20  # About two seconds.


class Progress:
    def __init__(self, verbose: bool | None) -> None:
        in_notebook = "ipykernel" in sys.modules
        self._is_shown = in_notebook or sys.stderr.isatty() if verbose is None else verbose
        # Notebooks paint standard error red.
        self._stream = sys.stdout if in_notebook else sys.stderr
        self._line = ""
        self._waits = 0

    def note(self, text: str) -> None:
        self._draw(text)
        self.close()

    def show(self, status: dict[str, Any]) -> None:
        bar = "#" * int(status["progress"] * _BAR_WIDTH)
        line = f"[{bar:{_BAR_WIDTH}}] {status['seconds']:.0f}s  iterations {status['iterations']}"
        for score in status.get("evaluation", {}).get("scores", [])[:1]:
            line += f"  {score['metric']} {float(score['value']):.5g}"
        self._waits = self._waits + 1 if status["waiting"] else 0
        if self._waits > _STATUSES_BEFORE_HINT:
            line += f"  waiting: {status['waiting']}"
        if line != self._line:
            self._draw(line)

    def close(self) -> None:
        if self._is_shown and self._line:
            print(file=self._stream, flush=True)
        self._line = ""

    def _draw(self, line: str) -> None:
        if self._is_shown:
            print(f"\r{line:{len(self._line)}}", end="", file=self._stream, flush=True)
        self._line = line
