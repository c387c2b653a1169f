"""scikit-learn estimators as members of the ensemble."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import _safe_indexing

from accrete._classes import Array, Classes

_UNUSED = -2  # The fold of a row that is neither trained on nor scored.


class ForeignMember:
    """A copy of an estimator for each of the job's folds, as with any other member."""

    def __init__(self, estimator: Any, classes: Classes | None) -> None:
        self._estimator = estimator
        self._classes = classes
        self._logit_classes: list[str] = []
        self._copies: list[Any] = []

    def train(self, event: Mapping[str, Any], folds: Array, data: Mapping[str, Any]) -> Array:
        """Gives each row's predictions by the copy that did not see it.

        `data` has the arguments of `fit`: X, y and perhaps sample_weight.
        """
        spellings = event["classes"]
        self._logit_classes = spellings[1:] if len(spellings) == 2 else spellings
        predictions = np.full((len(folds), max(len(self._logit_classes), 1)), np.nan)
        for fold in np.unique(folds[folds >= 0]):
            rows = np.flatnonzero((folds != _UNUSED) & ((folds != fold) | event["on_all"]))
            own = {name: _safe_indexing(values, rows) for name, values in data.items()}
            self._copies.append(clone(self._estimator).fit(own.pop("X"), own.pop("y"), **own))
            held_out = np.flatnonzero(folds == fold)
            predictions[held_out] = self._run(self._copies[-1], _safe_indexing(data["X"], held_out))
        return predictions

    def predict(self, features: Any) -> Array:
        """A column for each logit."""
        return np.asarray(np.mean([self._run(copy, features) for copy in self._copies], axis=0))

    def _run(self, copy: Any, features: Any) -> Array:
        if self._classes is None:
            return np.reshape(copy.predict(features), (-1, 1))
        chances = self._classes.arrange(copy.predict_proba(features), copy.classes_)
        return chances[:, self._classes.places(self._logit_classes)]
