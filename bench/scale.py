"""Fits a made-up table of a million rows with accrete and with XGBoost, in the same time."""

import sys

import numpy as np
import pandas as pd
import xgboost as xgb
from large_tables import Fit, make_columns, run_accrete, run_xgboost

ROWS = 1_000_000
TEST_ROWS = 200_000
NUMBERS = 44


def log_loss(test: pd.DataFrame, fit: Fit) -> float:
    return float(-np.mean(np.log(np.where(test["y"] == 1, fit.chances, 1 - fit.chances))))


def main() -> None:
    random = np.random.default_rng(0)
    table, logit = make_columns(random, ROWS + TEST_ROWS, NUMBERS)
    table["y"] = (random.logistic(size=len(table)) < logit - logit.mean()).astype(int)
    train, test = table[:ROWS], table[ROWS:]
    own = run_accrete(sys.argv[1], train, test)
    loss = log_loss(test, own)
    print(f"accrete: test loss {loss:.4f} after {own.seconds:.1f} s, "
          f"with a peak of {own.gigabytes:.2f} GB")
    peer = run_xgboost(train, test, 50_000, {"max_depth": 8, "min_child_weight": 20})
    print(f"XGBoost {xgb.__version__}: {log_loss(test, peer):.4f} after {peer.seconds:.0f} s; "
          f"ratio {loss / log_loss(test, peer):.3f}")


if __name__ == "__main__":
    main()
