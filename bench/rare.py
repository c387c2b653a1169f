"""Fits two million made-up rows with 0.2% events with accrete and with XGBoost, in the same time.

Arguments after the program's path go to `accrete fit`.
"""

import sys

import numpy as np
import pandas as pd
import xgboost as xgb
from large_tables import Fit, make_columns, run_accrete, run_xgboost

ROWS = 2_000_000
TEST_ROWS = 1_000_000
NUMBERS = 30
RATE = 0.002


def average_precision(test: pd.DataFrame, fit: Fit) -> float:
    is_event = test["y"].to_numpy()[np.argsort(-fit.chances)] == 1
    return float(np.mean(np.arange(1, is_event.sum() + 1) / (np.flatnonzero(is_event) + 1)))


def describe(test: pd.DataFrame, fit: Fit) -> str:
    return (f"average precision {average_precision(test, fit):.4f}, mean probability "
            f"{fit.chances.mean() / test['y'].mean():.3f} times the test rate, {fit.seconds:.1f} s")


def main() -> None:
    random = np.random.default_rng(0)
    table, logit = make_columns(random, ROWS + TEST_ROWS, NUMBERS)
    risk = 1.5 * logit + random.logistic(size=len(table))
    table["y"] = (risk > np.quantile(risk, 1 - RATE)).astype(int)
    train, test = table[:ROWS], table[ROWS:]
    own = run_accrete(sys.argv[1], train, test, "--metric", "average_precision", *sys.argv[2:])
    print(f"accrete: {describe(test, own)}, peak {own.gigabytes:.2f} GB")
    peer = run_xgboost(train, test, 200_000, {"max_depth": 5, "min_child_weight": 2})
    print(f"XGBoost {xgb.__version__}: {describe(test, peer)}")
    print(f"ratio {average_precision(test, own) / average_precision(test, peer):.3f}")


if __name__ == "__main__":
    main()
