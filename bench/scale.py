"""Fits a made-up table of a million rows with accrete and with XGBoost, in the same time.

The label depends on steps, on smooth curves, on products and on categories, so that neither trees
nor nets are at home in all of it. XGBoost's time starts when the table is in memory.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import xgboost as xgb

ROWS = 1_000_000
TEST_ROWS = 200_000
NUMBERS = 44
CATEGORIES = (3, 5, 12, 30, 100, 1000)
SECONDS = 120
DEPTH = 8


def make_table() -> pd.DataFrame:
    random = np.random.default_rng(0)
    rows = ROWS + TEST_ROWS
    x = random.standard_normal((rows, NUMBERS)).round(4)
    table = pd.DataFrame(x, columns=[f"x{i}" for i in range(NUMBERS)])
    logit = np.zeros(rows)
    for _ in range(40):
        a, b, c = random.choice(30, 3, replace=False)
        low, middle, high = random.normal(0, 0.7, 3)
        logit += random.normal(0, 0.7) * ((x[:, a] > low) & (x[:, b] < middle) & (x[:, c] < high))
    for _ in range(8):
        a, b, c = random.choice(30, 3, replace=False)
        logit += 0.3 * np.sin(2 * x[:, a]) + random.normal(0, 0.25) * x[:, b] * x[:, c]
    for count in CATEGORIES:
        codes = random.integers(count, size=rows)
        logit += random.normal(0, 0.3, count)[codes]
        table[f"of{count}"] = pd.Categorical.from_codes(codes, [f"k{i}" for i in range(count)])
    table["y"] = (random.logistic(size=rows) < logit - logit.mean()).astype(int)
    return table


def run_accrete(program: str, table: pd.DataFrame) -> tuple[float, float, float]:
    """Returns the test loss, the seconds and the peak gigabytes."""
    with tempfile.TemporaryDirectory() as folder:
        train, test, model = (str(Path(folder, name)) for name in ("train.csv", "test.csv", "m"))
        table[:ROWS].to_csv(train, index=False)
        table[ROWS:].to_csv(test, index=False)
        start = time.monotonic()
        fit = subprocess.Popen(
            [program, "fit", train, "--label", "y", "--time", f"{SECONDS}s", "--out", model]
        )
        _, status, usage = os.wait4(fit.pid, 0)
        seconds = time.monotonic() - start
        if status != 0:
            sys.exit("fit failed")
        scores = json.loads(subprocess.check_output([program, "evaluate", model, test, "--json"]))
    return scores["log_loss"], seconds, usage.ru_maxrss * 1024 / 1e9


def run_xgboost(table: pd.DataFrame) -> float:
    """Returns the test loss of the round that did best on 50,000 of the training rows."""
    deadline = time.monotonic() + SECONDS

    class StopOnTime(xgb.callback.TrainingCallback):  # type: ignore[misc]
        def after_iteration(self, model: object, epoch: int, evals_log: object) -> bool:
            return time.monotonic() > deadline

    def matrix(rows: pd.DataFrame) -> xgb.DMatrix:
        return xgb.DMatrix(rows.drop(columns="y"), rows["y"], enable_categorical=True)

    booster = xgb.train(
        {"objective": "binary:logistic", "max_depth": DEPTH, "eta": 0.1, "min_child_weight": 20,
         "max_cat_threshold": 16, "nthread": len(os.sched_getaffinity(0))},
        matrix(table[: ROWS - 50_000]),
        num_boost_round=100_000,
        evals=[(matrix(table[ROWS - 50_000: ROWS]), "held_out")],
        callbacks=[xgb.callback.EarlyStopping(50), StopOnTime()],
        verbose_eval=False,
    )
    test = table[ROWS:]
    chances = booster.predict(matrix(test), iteration_range=(0, booster.best_iteration + 1))
    return float(-np.mean(np.log(np.where(test["y"] == 1, chances, 1 - chances))))


def main() -> None:
    table = make_table()
    loss, seconds, gigabytes = run_accrete(sys.argv[1], table)
    print(f"accrete: test loss {loss:.4f} after {seconds:.1f} s, with a peak of {gigabytes:.2f} GB")
    start = time.monotonic()
    peer = run_xgboost(table)
    seconds = time.monotonic() - start
    print(f"XGBoost {xgb.__version__}: {peer:.4f} after {seconds:.0f} s; ratio {loss / peer:.3f}")


if __name__ == "__main__":
    main()
