"""Measures what --tensorboard and --trace add to the time of a fit.

Usage: recording.py PROGRAM [TURNS]. It exits 1 if they add 3% or more, or change the model.
"""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cluster import write_table

TURNS = 7
BOUND = 1.03
# Rows and iterations. The small table's tasks are short, so it has the most events a second.
SEARCHES = [(1_000, 10), (20_000, 2)]


def time_fit(program: Path, folder: Path, *flags: str) -> tuple[float, float]:
    """Seconds on the clock, and on the processors."""
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start, used_before = time.perf_counter(), used()
    subprocess.run([program, "fit", "table.csv", "--label", "y", *flags],
                   cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start, used() - used_before


def compare(program: Path, folder: Path, rows: int, iterations: int, turns: int) -> bool:
    write_table(folder / "table.csv", rows, columns=12)
    plain: list[tuple[float, float]] = []
    recorded: list[tuple[float, float]] = []
    for turn in range(turns):
        # Neither always comes second, when the caches are warm.
        for records in (turn % 2 == 0, turn % 2 != 0):
            flags = ["--iterations", str(iterations), "--out", f"{records}.accrete"]
            if records:
                flags += ["--tensorboard", f"logs/{turn}", "--trace", "trace.json"]
            (recorded if records else plain).append(time_fit(program, folder, *flags))
    clock, processor = ([on[kind] / off[kind] for on, off in zip(recorded, plain)]
                        for kind in (0, 1))
    is_same = (folder / "True.accrete").read_bytes() == (folder / "False.accrete").read_bytes()
    events = sum(file.stat().st_size for file in (folder / "logs/0").rglob("*tfevents*"))
    print(f"{rows} rows, {statistics.median(run[0] for run in plain):.1f} s without: "
          f"ratio {statistics.median(clock):.3f} ({min(clock):.3f} to {max(clock):.3f} in "
          f"{turns} turns), processor time {statistics.median(processor):.3f}, "
          f"{'the same' if is_same else 'ANOTHER'} model, {events / 1e6:.1f} MB of events, "
          f"{(folder / 'trace.json').stat().st_size / 1e6:.1f} MB of trace")
    return is_same and statistics.median(clock) < BOUND


def main() -> int:
    program = Path(sys.argv[1]).resolve()
    turns = int(sys.argv[2]) if len(sys.argv) > 2 else TURNS
    passed = True
    for rows, iterations in SEARCHES:
        with tempfile.TemporaryDirectory() as folder:
            passed &= compare(program, Path(folder), rows, iterations, turns)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
