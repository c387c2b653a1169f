"""Made-up tables too large for folds of all their rows, and two ways to fit them in the same time.

The label depends on steps, on smooth curves, on products and on categories, so that neither trees
nor nets are at home in all of it. XGBoost's time starts when the table is in memory.
"""

import io
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import xgboost as xgb
from numpy.typing import NDArray

CATEGORIES = (3, 5, 12, 30, 100, 1000)
TELLING_NUMBERS = 30
SECONDS = 120


@dataclass
class Fit:
    chances: NDArray[np.float64]  # Of the event, for each test row.
    seconds: float
    gigabytes: float = 0


def make_columns(
    random: np.random.Generator, rows: int, numbers: int
) -> tuple[pd.DataFrame, NDArray[np.float64]]:
    """Returns the inputs, and a logit for each row."""
    x = random.standard_normal((rows, numbers)).round(4)
    table = pd.DataFrame(x, columns=[f"x{i}" for i in range(numbers)])
    logit = np.zeros(rows)
    for _ in range(40):
        a, b, c = random.choice(TELLING_NUMBERS, 3, replace=False)
        low, middle, high = random.normal(0, 0.7, 3)
        logit += random.normal(0, 0.7) * ((x[:, a] > low) & (x[:, b] < middle) & (x[:, c] < high))
    for _ in range(8):
        a, b, c = random.choice(TELLING_NUMBERS, 3, replace=False)
        logit += 0.3 * np.sin(2 * x[:, a]) + random.normal(0, 0.25) * x[:, b] * x[:, c]
    for count in CATEGORIES:
        codes = random.integers(count, size=rows)
        logit += random.normal(0, 0.3, count)[codes]
        table[f"of{count}"] = pd.Categorical.from_codes(codes, [f"k{i}" for i in range(count)])
    return table, logit


def run_accrete(program: str, train: pd.DataFrame, test: pd.DataFrame, *flags: str) -> Fit:
    with tempfile.TemporaryDirectory() as folder:
        table, rows, model, peak = (str(Path(folder, n)) for n in ("a.csv", "b.csv", "m", "peak"))
        train.to_csv(table, index=False)
        test.to_csv(rows, index=False)
        # A child of this large process would be charged with its memory.
        measured = ["/usr/bin/time", "--format", "%M", "--output", peak, program]
        start = time.monotonic()
        fit = ["fit", table, "--label", "y", "--time", f"{SECONDS}s", "--out", model, *flags]
        if subprocess.run(measured + fit).returncode != 0:
            sys.exit("fit failed")
        seconds = time.monotonic() - start
        predicted = subprocess.check_output([program, "predict", model, rows])
        chances = pd.read_csv(io.BytesIO(predicted))["proba_1"].to_numpy()
        return Fit(chances, seconds, int(Path(peak).read_text()) * 1024 / 1e9)


def run_xgboost(
    train: pd.DataFrame, test: pd.DataFrame, held_out: int, options: dict[str, float]
) -> Fit:
    """Predicts by the round that did best on the last `held_out` of the training rows."""
    start = time.monotonic()

    class StopOnTime(xgb.callback.TrainingCallback):  # type: ignore[misc]
        def after_iteration(self, model: object, epoch: int, evals_log: object) -> bool:
            return time.monotonic() > start + SECONDS

    def matrix(rows: pd.DataFrame) -> xgb.DMatrix:
        return xgb.DMatrix(rows.drop(columns="y"), rows["y"], enable_categorical=True)

    booster = xgb.train(
        {"objective": "binary:logistic", "eta": 0.1, "max_cat_threshold": 16,
         "nthread": len(os.sched_getaffinity(0)), **options},
        matrix(train[:-held_out]),
        num_boost_round=100_000,
        evals=[(matrix(train[-held_out:]), "held_out")],
        callbacks=[xgb.callback.EarlyStopping(50), StopOnTime()],
        verbose_eval=False,
    )
    seconds = time.monotonic() - start
    chances = booster.predict(matrix(test), iteration_range=(0, booster.best_iteration + 1))
    return Fit(chances.astype(np.float64), seconds)
