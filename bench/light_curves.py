#!/usr/bin/env python3
"""Compares the default search on light curves as one sequence column and as flat columns.

  bench/light_curves.py PROGRAM
"""

import json
import math
import random
import sys
import tempfile
from pathlib import Path

from commands import run

STEPS = 256
NOISE = 0.002
SECONDS = 20


def make_curve(has_planet: bool, draw: random.Random) -> list[float]:
    """A star that varies slowly. A planet dims it by twice the noise, every 60 to 120 steps."""
    swing, cycle, turn = draw.uniform(0, NOISE), draw.uniform(80, 300), draw.uniform(0, math.tau)
    period, length = draw.randint(60, 120), draw.randint(4, 7)
    phase = draw.randrange(period)
    return [
        round(1 + swing * math.sin(math.tau * step / cycle + turn) + draw.gauss(0, NOISE)
              - 2 * NOISE * (has_planet and (step + phase) % period < length), 6)
        for step in range(STEPS)]


def write_tables(stem: Path, rows: int, seed: int) -> None:
    draw = random.Random(seed)
    curves = [(make_curve(row % 2 == 0, draw), row % 2 == 0) for row in range(rows)]
    stem.with_suffix(".jsonl").write_text(
        "".join(json.dumps({"flux": flux, "has_planet": has}) + "\n" for flux, has in curves))
    lines = [[f"flux{step}" for step in range(STEPS)] + ["has_planet"]]
    lines += [[str(cell) for cell in [*flux, has]] for flux, has in curves]
    stem.with_suffix(".csv").write_text("".join(",".join(line) + "\n" for line in lines))


def main(program: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_tables(folder / "train", 3000, seed=1)
        write_tables(folder / "test", 2000, seed=2)
        for form, suffix in (("flat columns", "csv"), ("one sequence", "jsonl")):
            run(program, "fit", folder / f"train.{suffix}", "--label", "has_planet",
                "--time", f"{SECONDS}s", "--out", folder / "model")
            scores = json.loads(
                run(program, "evaluate", folder / "model", folder / f"test.{suffix}", "--json"))
            print(f"{form}: test accuracy {scores['accuracy']:.3f}, AUC {scores['auc']:.3f}, "
                  f"log loss {scores['log_loss']:.3f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
