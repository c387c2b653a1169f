"""A search's reports as a data frame."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

_COLUMNS = [
    *("iteration", "kind", "name", "included", "loss", "objective", "weight", "builder"),
    *("members", "failure"),
]


def _describe(entry: dict[str, Any], iteration: int, kind: str) -> dict[str, Any]:
    # The JSON leaves out zeros, and quotes numbers that are not finite.
    row = {"iteration": iteration, "kind": kind, "name": entry["name"]}
    row |= {"included": entry.get("included", False), "failure": entry.get("failure", "")}
    if kind == "subnetwork":
        row |= {"weight": float(entry.get("weight", 0)), "builder": entry["builder"]}
    else:
        row["objective"] = float(entry.get("objective", 0))
        row["members"] = {m["name"]: float(m.get("weight", 0)) for m in entry.get("members", [])}
    if "evaluation" not in entry:
        return row
    scores = entry["evaluation"].get("scores", [])
    has_heads = len({score["head"] for score in scores}) > 1
    metrics = {"loss": float(entry["evaluation"].get("loss", 0))}
    for score in scores:
        name = f"{score['head']}_{score['metric']}" if has_heads else score["metric"]
        metrics[name] = float(score.get("value", 0))
    return metrics | row


def to_frame(reports: Iterable[dict[str, Any]]) -> pd.DataFrame:
    """A row for each subnetwork and candidate of each iteration, and a column for each metric."""
    rows = [
        _describe(entry, report.get("iteration", 0), kind)
        for report in reports
        for kind in ("subnetwork", "candidate")
        for entry in report.get(f"{kind}s", [])
    ]
    columns = dict.fromkeys([*_COLUMNS, *(name for row in rows for name in row)])
    return pd.DataFrame(rows, columns=list(columns)).astype({"included": bool, "loss": float})
