"""scikit-learn estimators as members of the ensemble."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import has_fit_parameter

from accrete._classes import Array, Classes
from accrete._process import AccreteWarning, InputError

_UNUSED = -2  # The fold of a row that is neither trained on nor scored.


def _weight_parameter(estimator: Any) -> str | None:
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = _weight_parameter(last)
        return inner and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


class ForeignMember:
    """A copy of an estimator for each of the job's folds, as with any other member."""

    def __init__(
        self, name: str, estimator: Any, classes: Classes | None, columns: list[int] | None
    ) -> None:
        """`columns` are the places of those that it may see, unless that is all."""
        self._name = name
        self._estimator = estimator
        self._classes = classes
        self._columns = columns
        self._logit_classes: list[str] = []
        self._copies: list[Any] = []

    def train(self, event: Mapping[str, Any], folds: Array, data: Mapping[str, Any]) -> Array:
        """Gives each row's predictions by the copy that did not see it.

        `data` has the arguments of `fit`: X, y and perhaps sample_weight.
        """
        spellings = event["classes"]
        self._logit_classes = spellings[1:] if len(spellings) == 2 else spellings
        features = self._visible(data["X"])
        weighs = _weight_parameter(self._estimator) if "sample_weight" in data else None
        if "sample_weight" in data and not weighs:
            message = f"the member '{self._name}' takes no sample_weight, so it is fitted without"
            warnings.warn(message, AccreteWarning, stacklevel=5)
        predictions = np.full((len(folds), max(len(self._logit_classes), 1)), np.nan)
        for fold in np.unique(folds[folds >= 0]):
            rows = np.flatnonzero((folds != _UNUSED) & ((folds != fold) | event["on_all"]))
            weights = {weighs: data["sample_weight"][rows]} if weighs else {}
            copy = clone(self._estimator).fit(
                _safe_indexing(features, rows), data["y"][rows], **weights
            )
            self._copies.append(copy)
            held_out = np.flatnonzero(folds == fold)
            predictions[held_out] = self._run(copy, _safe_indexing(features, held_out))
        return predictions

    def predict(self, features: Any) -> Array:
        """A column for each logit."""
        features = self._visible(features)
        return np.asarray(np.mean([self._run(copy, features) for copy in self._copies], axis=0))

    def _visible(self, features: Any) -> Any:
        return (
            features if self._columns is None else _safe_indexing(features, self._columns, axis=1)
        )

    def _run(self, copy: Any, features: Any) -> Array:
        if self._classes is None:
            values = np.reshape(copy.predict(features), (-1, 1))
        else:
            chances = self._classes.arrange(copy.predict_proba(features), copy.classes_)
            values = chances[:, self._classes.places(self._logit_classes)]
        if not np.isfinite(values).all():
            raise InputError(f"the member '{self._name}' predicted NaN or an infinity; mend it")
        return values
