"""Answers a job's questions with the user's generator, metrics and members."""

import hashlib
import inspect
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import _safe_indexing

from accrete._classes import Array, Classes
from accrete._members import ForeignMember
from accrete._model import Model
from accrete._process import AccreteError, InputError, Process
from accrete._reports import to_frame
from accrete._tables import to_arrow

Builder = Mapping[str, Any]
Generator = Callable[[pd.DataFrame], Iterable[Builder]]
MetricFn = Callable[..., Mapping[str, float]]

_METRIC_ARGUMENTS = ("features", "labels", "predictions", "weights", "classes")
_OTHER_TABLE = "the table is not the job's; pass the same rows in the same order"


def to_json(value: object) -> bytes:
    def plain(other: Any) -> Any:
        if isinstance(other, np.generic | np.ndarray):
            return other.tolist()
        raise InputError(f"a spec holds numbers, strings, lists and dicts, unlike {other!r}")

    return json.dumps(value, ensure_ascii=False, default=plain).encode() + b"\n"


def _take_featurizer(spec: dict[str, Any], folder: Path) -> list[str]:
    """Gives flags for the options that may have a Model or a path, and takes those out."""
    flags = ["--fine-tune"] if spec.pop("fine_tune", False) else []
    if "featurizer_layer" in spec:
        flags.append(f"--featurizer-layer={spec.pop('featurizer_layer')}")
    source = spec.get("featurizer", {})
    if isinstance(source, Model):
        # The new model records the name, which must not depend on a temporary folder's.
        name = f"featurizer-{hashlib.sha256(source.data).hexdigest()[:12]}.accrete"
        (folder / name).write_bytes(spec.pop("featurizer").data)
        flags += [f"--featurizer={name}", f"--featurizer-copy={folder / name}"]
    elif isinstance(source, str | os.PathLike):
        flags.append(f"--featurizer={os.fspath(spec.pop('featurizer'))}")
    elif not isinstance(source, Mapping):
        raise InputError("a featurizer is a Model, such as an estimator's model_, or its path")
    return flags


def _arguments_of(metric_fn: MetricFn) -> list[str]:
    parameters = inspect.signature(metric_fn).parameters.values()
    for one in parameters:
        if one.kind == one.VAR_KEYWORD:
            return list(_METRIC_ARGUMENTS)
        if one.default is one.empty and one.name not in _METRIC_ARGUMENTS:
            raise InputError(f"metric_fn takes any of {_METRIC_ARGUMENTS}, not '{one.name}'")
    return [one.name for one in parameters if one.name in _METRIC_ARGUMENTS]


def _split_off_label(table: Any, event: Mapping[str, Any]) -> tuple[Any, Array]:
    """Gives the features and the labels of the table that a job was submitted with."""
    names = [name.strip() for name in to_arrow(table[:0]).column_names]
    if len(table) != event["rows"] or event["column"] not in names:
        raise InputError(_OTHER_TABLE)
    place = names.index(event["column"])
    others = [other for other in range(len(names)) if other != place]
    labels = np.asarray(_safe_indexing(table, place, axis=1))
    return _safe_indexing(table, others, axis=1), labels


def _find_classes(spellings: list[str], codes: Array, labels: Array) -> Array:
    """The user's own value for each of the job's classes. `labels` are of the rows of `codes`."""
    if (pd.Series(codes).groupby(labels).nunique() > 1).any():
        raise InputError(_OTHER_TABLE)
    values = dict(zip(codes, labels, strict=True))
    return np.array([values.get(code, spelling) for code, spelling in enumerate(spellings)])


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
    # An estimator's X, y and sample_weight, or else a job's whole table.
    data: dict[str, Any] = field(default_factory=dict)
    table: Any = None
    classes: Classes | None = None  # By default as the program spells and orders them.
    reports: list[dict[str, Any]] = field(default_factory=list)

    def write_search(self, options: Mapping[str, Any], folder: Path) -> list[str]:
        """Gives the flags of a search. `options` are a spec's and those of the estimators."""
        spec = {name: value for name, value in options.items() if value is not None}
        flags = [f"--metric={spec.pop('metric')}"] if isinstance(spec.get("metric"), str) else []
        flags += _take_featurizer(spec, folder)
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
        builders = list(builders) if isinstance(builders, Iterable) else [builders]
        if not all(isinstance(builder, Mapping) for builder in builders):
            raise InputError("the generator must return a list of builders, each a dict")
        return to_json({"recipe": [dict(builder) for builder in builders]})

    def _offer(self, event: Mapping[str, Any], values: Array) -> dict[str, Any]:
        """The arguments that a metric_fn may take."""
        values = values[np.argsort(values[:, 0])]
        places, weights, labels, predictions = (
            part[:, 0] if part.shape[1] == 1 else part
            for part in np.split(values, [1, 2, 2 + event["labels"]], axis=1)
        )
        rows = places.astype(int)
        features, own = self.data.get("X"), None
        if self.table is not None:
            features, own = _split_off_label(self.table, event)
        classes = np.array(event["classes"])
        if self.classes:
            predictions = self.classes.arrange(predictions, classes)
            labels, classes = self.data["y"][rows], self.classes.values
        elif len(classes) and labels.ndim == 1:
            if own is not None:
                classes = _find_classes(event["classes"], labels, own[rows])
            labels = classes[labels.astype(int)]
        elif own is not None and own.dtype.kind in "fiu" and not np.allclose(own[rows], labels):
            raise InputError(_OTHER_TABLE)
        offer = {
            "labels": labels,
            "predictions": predictions,
            "weights": weights,
            "classes": classes,
        }
        return offer if features is None else offer | {"features": _safe_indexing(features, rows)}

    def _score(self, event: Mapping[str, Any], values: Array) -> bytes:
        if self.metric_fn is None:
            raise InputError("the job needs its metric_fn; pass that to Client.job")
        offer, wanted = self._offer(event, values), _arguments_of(self.metric_fn)
        if not offer.keys() >= set(wanted):
            raise InputError("metric_fn takes features, so it needs the table as a data frame")
        metrics = self.metric_fn(**{name: offer[name] for name in wanted})
        if not isinstance(metrics, Mapping):
            raise InputError("metric_fn must return a dict from names to numbers")
        # As strings, NaN and Infinity are valid too.
        scores = [{"metric": str(k), "value": json.dumps(float(v))} for k, v in metrics.items()]
        return to_json({"scores": scores})
