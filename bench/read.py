"""Compares reading a table of 50 columns with pandas.read_csv, at two sizes.

Each read is a process of its own, which times itself, so start-up and imports do not count.
Exits 1 unless accrete is at least as fast on the large table and scales about linearly.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

SIZES = (100_000, 1_000_000)
REPEATS = 3

# These run in other processes too, as a child inherits its parent's peak memory.
WRITE = """
import sys, numpy, pandas
rows, random = int(sys.argv[2]), numpy.random.default_rng(1)
table = {f"x{i}": random.normal(0, 100, rows).round(4) for i in range(35)}
table |= {f"n{i}": random.integers(0, 10_000, rows) for i in range(9)}
table |= {f"c{i}": random.choice([f"kind_{k}" for k in range(20)], rows) for i in range(5)}
table["x0"][::20] = numpy.nan
table["y"] = random.choice(["no", "yes"], rows)
pandas.DataFrame(table).to_csv(sys.argv[1], index=False)
"""
PANDAS = """
import sys, time, pandas
start = time.perf_counter()
table = pandas.read_csv(sys.argv[1])
print(time.perf_counter() - start, len(table))
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def measure(command: list[str], rows: int) -> Cost:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        seconds, rows_read = process.stdout.read().split()
        usage = os.wait4(process.pid, 0)[2]
    if int(rows_read) != rows:
        sys.exit(f"{command[0]} read {rows_read} rows of {rows}")
    return Cost(float(seconds), usage.ru_maxrss / 1000)


def median(costs: list[Cost]) -> Cost:
    return Cost(statistics.median(cost.seconds for cost in costs),
                statistics.median(cost.megabytes for cost in costs))


def compare(program: str, rows: int) -> tuple[Cost, Cost]:
    """Returns accrete's cost and pandas's."""
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "table.csv"))
        subprocess.check_call([sys.executable, "-c", WRITE, path, str(rows)])
        commands = ([program, path], [sys.executable, "-c", PANDAS, path])
        turns = [[measure(command, rows) for command in commands] for _ in range(REPEATS)]
    return median([turn[0] for turn in turns]), median([turn[1] for turn in turns])


def main(program: str) -> int:
    print(f"Median of {REPEATS} turns each")
    print(f"{'rows':>10}{'accrete s':>11}{'MB':>7}{'pandas s':>10}{'MB':>7}{'speed ratio':>13}")
    costs = []
    for rows in SIZES:
        ours, theirs = compare(program, rows)
        costs.append(ours)
        print(f"{rows:10}{ours.seconds:11.2f}{ours.megabytes:7.0f}{theirs.seconds:10.2f}"
              f"{theirs.megabytes:7.0f}{theirs.seconds / ours.seconds:13.2f}", flush=True)
    time, memory = (large / small for small, large in zip(*costs))
    print(f"Ten times the rows: {time:.1f} times the time, {memory:.1f} times the memory")
    return int(ours.seconds > theirs.seconds or max(time, memory) > 13)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
