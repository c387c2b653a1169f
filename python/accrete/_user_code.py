"""Answers a job's questions with the user's generator, metrics and members."""

import inspect
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import _safe_indexing

from accrete._classes import Array, Classes
from accrete._members import ForeignMember
from accrete._process import AccreteError, InputError, Process
from accrete._reports import to_frame

Builder = Mapping[str, Any]
Generator = Callable[[pd.DataFrame], Iterable[Builder]]
MetricFn = Callable[..., Mapping[str, float]]

_METRIC_ARGUMENTS = ("features", "labels", "predictions", "weights")


def to_json(value: object) -> bytes:
    def plain(other: Any) -> Any:
        if isinstance(other, np.generic | np.ndarray):
            return other.tolist()
        raise InputError(f"a spec holds numbers, strings, lists and dicts, unlike {other!r}")

    return json.dumps(value, ensure_ascii=False, default=plain).encode() + b"\n"


def _arguments_of(metric_fn: MetricFn) -> list[str]:
    parameters = inspect.signature(metric_fn).parameters.values()
    for one in parameters:
        is_needed = one.default is one.empty and one.kind not in (
            one.VAR_KEYWORD,
            one.VAR_POSITIONAL,
        )
        if is_needed and one.name not in _METRIC_ARGUMENTS:
            raise InputError(f"metric_fn takes any of {_METRIC_ARGUMENTS}, not '{one.name}'")
    return [one.name for one in parameters if one.name in _METRIC_ARGUMENTS]


def _receive(process: Process, event: Mapping[str, Any]) -> Array:
    values = np.empty(event["shape"])
    data = process.output.read(values.nbytes)
    if len(data) < values.nbytes:
        raise AccreteError("accrete ended in the middle of a question")
    values.flat = np.frombuffer(data)
    return values


@dataclass
class UserCode:
    generator: Generator | None = None
    metric_fn: MetricFn | None = None
    members: dict[str, ForeignMember] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)  # X, and for members y and sample_weight.
    classes: Classes | None = None  # By default as the program spells and orders them.
    reports: list[dict[str, Any]] = field(default_factory=list)

    def write_search(self, options: Mapping[str, Any], folder: Path) -> list[str]:
        """Gives the flags of a search. `options` are a spec's, `maximize` and `minimize`."""
        spec = {name: value for name, value in options.items() if value is not None}
        flags = [f"--metric={spec.pop('metric')}"] if isinstance(spec.get("metric"), str) else []
        for goal in ("maximize", "minimize"):
            if goal in spec and "selection" in spec:
                raise InputError("maximize, minimize and selection each pick the winner; keep one")
            if goal in spec:
                spec["selection"] = {"evaluator": {"metric": spec.pop(goal), "goal": goal}}
        if self.generator:
            if "generator" in spec:
                raise InputError("the spec has a generator too; keep one")
            spec["generator"] = "user"
        if self.metric_fn:
            _arguments_of(self.metric_fn)
            spec["user_metrics"] = True
        if self.members:
            spec["foreign_members"] = list(self.members)
        (folder / "spec").write_bytes(to_json(spec))
        return [*flags, "--spec", str(folder / "spec")]

    def converse(self, process: Process) -> Iterator[tuple[str, Any]]:
        """Answers the process until it ends, and passes on the events that are no questions."""
        self.reports = []
        for event, details in process.events():
            if event == "report":
                self.reports.append(details)
            elif event == "builders":
                process.send(self._propose())
            elif event == "score":
                process.send(self._score(details, _receive(process, details)))
            elif event == "train":
                folds = _receive(process, details)[:, 0]
                process.send(
                    self.members[details["member"]].train(details, folds, self.data).tobytes()
                )
            else:
                yield event, details

    def _propose(self) -> bytes:
        if self.generator is None:
            raise InputError("the job needs its generator; pass that to Client.job")
        builders = self.generator(to_frame(self.reports))
        if isinstance(builders, Mapping) or not isinstance(builders, Iterable):
            raise InputError(
                "the generator must return a list of builders, or [] to end the search"
            )
        return to_json({"recipe": [dict(builder) for builder in builders]})

    def _score(self, event: Mapping[str, Any], values: Array) -> bytes:
        if self.metric_fn is None:
            raise InputError("the job needs its metric_fn; pass that to Client.job")
        values = values[np.argsort(values[:, 0])]
        rows, weights, labels, predictions = (
            part[:, 0] if part.shape[1] == 1 else part
            for part in np.split(values, [1, 2, 2 + event["labels"]], axis=1)
        )
        if event["classes"] and labels.ndim == 1:
            classes = self.classes or Classes(np.array(event["classes"]))
            labels = classes.values[classes.places(event["classes"])][labels.astype(int)]
            predictions = classes.arrange(predictions, event["classes"])
        given = {"labels": labels, "predictions": predictions, "weights": weights}
        wanted = _arguments_of(self.metric_fn)
        if "features" in wanted:
            if self.data.get("X") is None:
                raise InputError("metric_fn takes features, so it needs the table as a data frame")
            given["features"] = _safe_indexing(self.data["X"], rows.astype(int))
        metrics = self.metric_fn(**{name: given[name] for name in wanted})
        if not isinstance(metrics, Mapping):
            raise InputError("metric_fn must return a dict from names to numbers")
        # As strings, NaN and Infinity are valid too.
        scores = [{"metric": str(k), "value": json.dumps(float(v))} for k, v in metrics.items()]
        return to_json({"scores": scores})
