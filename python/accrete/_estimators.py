"""accrete as scikit-learn estimators."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from accrete._classes import Array, Classes
from accrete._client import Client, warn_of
from accrete._members import ForeignMember
from accrete._model import Model
from accrete._process import AccreteError, AccreteWarning, FilePath, InputError, Process
from accrete._progress import Progress
from accrete._reports import to_frame
from accrete._tables import array_to_arrow, is_frame, stage, tensors_to_arrow, to_arrow
from accrete._tensors import holds_tensors
from accrete._user_code import Generator, MetricFn, UserCode

_Self = TypeVar("_Self", bound="_Estimator")


def _append(table: pa.Table, name: str, values: Any) -> tuple[pa.Table, str]:
    """Adds a column, under a name like this one that is not taken."""
    while name in map(str.strip, table.column_names):
        name += "_"
    return table.append_column(name, pa.array(values)), name


def _warn_of_interrupt() -> None:
    warnings.warn("interrupted; keeping the best model so far", AccreteWarning, stacklevel=4)


class _Estimator(BaseEstimator):  # type: ignore[misc]
    _takes_tensors = False  # X is one tensor column, even if some rows could pass for a flat table.

    def __init__(
        self,
        *,
        time: float | str | None = None,
        iterations: int | None = None,
        metric: str | None = None,
        families: Sequence[str] | None = None,
        spec: Mapping[str, Any] | None = None,
        generator: Generator | None = None,
        metric_fn: MetricFn | None = None,
        maximize: str | None = None,
        minimize: str | None = None,
        members: Mapping[str, Any] | None = None,
        featurizer: Model | FilePath | None = None,
        featurizer_layer: str | None = None,
        fine_tune: bool = False,
        connect: FilePath | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: bool | None = None,
    ) -> None:
        """
        time: A limit, in seconds or like "10m". It is a minute if there is no other limit.
        iterations: A limit on iterations. With this alone, a fit gives the same model every time.
        metric: What to fit for, such as "auc", "f1" or "mae".
        families: Those to allow, of "linear", "nets", "boosted_trees" and "extra_trees".
        spec: Any other options of a job spec, such as {"max_size": "5MB"}.
        generator: Takes the reports so far, and returns the next iteration's builders.
        metric_fn: Takes any of features, labels, predictions, weights, classes; returns a dict.
        maximize, minimize: The name of the metric that picks each iteration's winner.
        members: scikit-learn estimators to offer the ensemble, by name.
        featurizer: An earlier model, whose net's lower layers new nets start from.
        featurizer_layer: The last of those. By default the one that `embed` gives.
        fine_tune: Whether to train them too.
        connect: A connection file, to fit on that cluster.
        n_jobs: The threads of a local fit. By default one for each core.
        random_state: Seeds the folds and all training. By default 0.
        verbose: Whether to show progress. By default in a notebook or a terminal.
        """
        self.time = time
        self.iterations = iterations
        self.metric = metric
        self.families = families
        self.spec = spec
        self.generator = generator
        self.metric_fn = metric_fn
        self.maximize = maximize
        self.minimize = minimize
        self.members = members
        self.featurizer = featurizer
        self.featurizer_layer = featurizer_layer
        self.fine_tune = fine_tune
        self.connect = connect
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.non_deterministic = self.time is not None or self.iterations is None
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def fit(self: _Self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> _Self:
        """Rows of one of the `groups` stay in one fold. An interrupt keeps the best model."""
        self.__dict__.pop("model_", None)  # It would not go with the new columns and classes.
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None")
        X, table = self._read(X, reset=True)
        label = y.name if isinstance(getattr(y, "name", None), str) and y.name else "label"
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_consistent_length(X, y, groups)
        if len(y) < 2:
            raise InputError("1 sample is too few to learn from")
        labels, options, classes = self._read_labels(y)
        options |= self._options()
        code = UserCode(self.generator, self.metric_fn, data={"X": X, "y": y}, classes=classes)
        code.members = self._make_members(table.column_names, classes)
        table, options["label"] = _append(table, label.strip(), labels)
        if sample_weight is not None:
            code.data["sample_weight"] = _check_sample_weight(sample_weight, y)
            table, options["weight"] = _append(table, "weight", code.data["sample_weight"])
        if groups is not None:
            codes = pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
            table, options["group"] = _append(table, "group", codes)
        weighed = y if sample_weight is None else y[code.data["sample_weight"] > 0]
        present = len(np.unique(weighed)) if classes else 0
        if classes and present < 2:
            raise InputError("y has only 1 class with any weight, so there is nothing to learn")

        model = (self._fit_on_cluster if self.connect else self._fit_here)(table, options, code)
        manifest = model.inspect() if classes or code.members else {}
        if classes and len(manifest["heads"][0]["classes"]) < present:
            raise InputError("two classes are spelled alike, as 1 and 1.0 are; rename one")
        kept = {member["name"] for member in manifest.get("members", [])}
        self._members = {k: member for k, member in code.members.items() if f"t0_{k}" in kept}
        self.reports_ = to_frame(code.reports)
        self.model_ = model
        return self

    def embed(self, X: Any, layer: str | None = None, member: str | None = None) -> Array:
        """For each row, the values of a layer: by default the last convolved or hidden one."""
        check_is_fitted(self)
        return self.model_.embed(self._read(X, reset=False)[1], layer, member)

    def _read_labels(self, y: Array) -> tuple[Any, dict[str, Any], Classes | None]:
        """Gives the label column, the options that it implies and its classes."""
        raise NotImplementedError

    def _make_members(self, names: list[str], classes: Classes | None) -> dict[str, ForeignMember]:
        spec = self.spec or {}
        if self.members and "weight" in spec:
            raise InputError("members get their weights from fit's sample_weight, not the spec's")
        ignored = spec.get("ignore", [])
        hidden = {*([ignored] if isinstance(ignored, str) else ignored), spec.get("group")}
        columns = [place for place, name in enumerate(names) if name.strip() not in hidden]
        seen = columns if len(columns) < len(names) else None
        members = dict(self.members or {}).items()
        return {name: ForeignMember(name, member, classes, seen) for name, member in members}

    def _options(self) -> dict[str, Any]:
        names = ("time", "iterations", "metric", "families", "maximize", "minimize")
        transfer = ("featurizer", "featurizer_layer", "fine_tune")
        own = {name: getattr(self, name) for name in names + transfer}
        own["seed"] = self.random_state
        if not isinstance(self.random_state, int | np.integer | None):
            own["seed"] = check_random_state(self.random_state).randint(2**31)
        return {**(self.spec or {}), **{k: value for k, value in own.items() if value is not None}}

    def _read(self, X: Any, reset: bool) -> tuple[Any, pa.Table]:
        """Gives X as members and metric_fn get it, and as a table with the training columns."""
        if reset:
            self._takes_tensors = not is_frame(X) and holds_tensors(X)
        if is_frame(X):
            table = to_arrow(X)
            named = X if isinstance(X, pd.DataFrame) else pd.DataFrame(columns=table.column_names)
            validate_data(self, named, reset=reset, skip_check_array=True)
        elif self._takes_tensors or holds_tensors(X):
            table = tensors_to_arrow(X)
            validate_data(self, np.empty((1, 1)), reset=reset, skip_check_array=True)
        else:
            X = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)
            table = array_to_arrow(X)
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(table.num_columns)])
        return X, table.rename_columns(list(names))

    def _fit_here(self, table: pa.Table, options: Mapping[str, Any], code: UserCode) -> Model:
        progress = Progress(self.verbose)
        with TemporaryDirectory() as name:
            folder = Path(name)
            arguments = ["python-fit", stage(table, folder, "X"), "--out", f"{name}/model"]
            arguments += code.write_search(options, folder)
            if self.n_jobs is not None:
                arguments.append(f"--threads={effective_n_jobs(self.n_jobs)}")
            with Process(arguments, progress.note) as process:
                status = {"has_model": False}
                try:
                    for _, status in code.converse(process):
                        progress.show(status)
                except KeyboardInterrupt:
                    if not status["has_model"]:
                        raise
                    process.interrupt()
                    _warn_of_interrupt()
                finally:
                    progress.close()
            warn_of(process)
            return Model((folder / "model").read_bytes())

    def _fit_on_cluster(self, table: pa.Table, options: Mapping[str, Any], code: UserCode) -> Model:
        job = Client(self.connect)._submit(table, options, code)
        self.job_id_ = job.id
        try:
            job.wait(self.verbose)
        except BaseException as error:
            try:
                job.cancel()
            except AccreteError as failure:
                warnings.warn(f"job {job.id} goes on: {failure}", AccreteWarning, stacklevel=3)
                raise error from None
            if not isinstance(error, KeyboardInterrupt) or not job.status()["has_model"]:
                raise
            _warn_of_interrupt()
        return job.download()

    def _answer(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        X, table = self._read(X, reset=False)
        if table.num_rows == 0:
            raise InputError("X has no rows; a minimum of 1 is required")
        for name, member in self._members.items():
            for k, column in enumerate(member.predict(X).T):
                table = table.append_column(f"{name}[{k}]", pa.array(column))
        return self.model_.predict(table)


class AccreteClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """An ensemble of nets and trees for two classes or more.

    After `fit` it has `model_`, `reports_` and `classes_`, and on a cluster `job_id_`.
    """

    def _read_labels(self, y: Array) -> tuple[Any, dict[str, Any], Classes | None]:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        classes = Classes(self.classes_)
        options = {"task": "multiclass"}
        if len(self.classes_) == 2:
            options = {"task": "binary", "positive": classes.spellings[1]}
        return pa.DictionaryArray.from_arrays(codes, classes.spellings), options, classes

    def predict(self, X: Any) -> Array:
        """By the model's own decision, which a `metric` such as "f1" tunes."""
        answers = self._answer(X)["prediction"]
        return self.classes_[Classes(self.classes_).places(answers)]

    def predict_proba(self, X: Any) -> Array:
        chances = self._answer(X).drop(columns="prediction")
        names = [name.removeprefix("proba_") for name in chances.columns]
        return Classes(self.classes_).arrange(chances.to_numpy(), names)


class AccreteRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """An ensemble of nets and trees for a number.

    After `fit` it has `model_` and `reports_`, and on a cluster `job_id_`.
    """

    def _read_labels(self, y: Array) -> tuple[Any, dict[str, Any], Classes | None]:
        return y.astype(np.float64), {"task": "regression"}, None

    def predict(self, X: Any) -> Array:
        return np.array(self._answer(X)["prediction"], dtype=np.float64)
