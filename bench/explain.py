#!/usr/bin/env python3
"""Times `explain` on 1,000 rows beside the 60-second fit of its model.

  bench/explain.py PROGRAM TRAIN.csv ROWS.csv LABEL
"""

import csv
import itertools
import sys
import tempfile
import time
from pathlib import Path

from commands import run

ROWS = 1000


def seconds_of(*command: str | Path) -> float:
    start = time.monotonic()
    run(*command)
    return time.monotonic() - start


def copy_first_rows(source: str, target: Path) -> int:
    with open(source, newline="") as lines, open(target, "w", newline="") as out:
        records = list(itertools.islice(csv.reader(lines), ROWS + 1))
        csv.writer(out).writerows(records)
    return len(records) - 1


def main(program: str, train: str, test: str, label: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        model, rows = Path(folder, "model"), Path(folder, "rows.csv")
        count = copy_first_rows(test, rows)
        fit = seconds_of(program, "fit", train, "--label", label, "--time", "60s", "--out", model)
        explain = seconds_of(program, "explain", model, rows)
    print(f"fit {fit:.1f} s, explain of {count} rows {explain:.1f} s, ratio {explain / fit:.2f}")


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    main(*sys.argv[1:])
