import decimal
import multiprocessing
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import FEATURES, QUICK, houses
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from accrete import AccreteClassifier, AccreteRegressor, AccreteWarning, InputError, Model
from accrete._progress import Progress

TABLE = houses(300)
X = TABLE[FEATURES]


def quick(kind=AccreteRegressor, **options):
    return kind(**{"iterations": 1, "spec": QUICK} | options)


def types_of(estimator):
    return {c["name"]: c["type"] for c in estimator.model_.inspect()["schema"]["columns"]}


@pytest.mark.parametrize("kind", [AccreteClassifier, AccreteRegressor])
def test_scikit_learns_checks(kind):
    expected = {
        "check_sample_weight_equivalence_on_dense_data": (
            "the folds and the random batches depend on the number of rows"
        )
    }
    results = check_estimator(kind(iterations=1), expected_failed_checks=expected, on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
    assert sum(r["status"] == "passed" for r in results) > 45


def test_in_a_pipeline_under_cross_validation():
    pipeline = make_pipeline(SimpleImputer(), quick(AccreteClassifier))
    scores = cross_val_score(pipeline, X[["area", "zip"]], TABLE.sold, cv=3, scoring="roc_auc")
    assert scores.min() > 0.75
    assert cross_val_score(quick(), X, TABLE.price, cv=3).min() > 0.75


def test_pandas_polars_arrow_and_a_file_give_the_same_model(cli, tmp_path):
    frames = [X.set_index(X.index[::-1]), pl.from_pandas(X), pa.table(X)]
    fitted = [quick().fit(frame, TABLE.price) for frame in frames]
    assert len({estimator.model_.data for estimator in fitted}) == 1
    expected = fitted[0].predict(X)
    for frame in frames:
        np.testing.assert_array_equal(
            pickle.loads(pickle.dumps(fitted[1])).predict(frame), expected
        )

    fitted[0].model_.save(tmp_path / "model")
    X.to_csv(tmp_path / "rows.csv", index=False)
    assert [float(v) for v in cli("predict", "model", "rows.csv").stdout.split()[1:]] == list(
        expected
    )
    assert list(Model.load(tmp_path / "model").predict(tmp_path / "rows.csv").prediction) == list(
        expected
    )


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas])
def test_types_stay_intact(convert):
    rows = np.arange(120)
    frame = pd.DataFrame(
        {
            "digits": (rows % 4).astype(str),
            "coded": pd.Categorical((rows % 5).astype(str)),
            "like_a_date": 20200101 + rows % 28,
            "nullable": pd.array([None, *rows[1:] % 9], dtype="Int64"),
            "single": (rows / 7).astype(np.float32),
            "flag": rows % 2 == 0,
            "when": pd.date_range("2020-01-01", periods=120, freq="13h", tz="Europe/Paris"),
            "day": pd.date_range("2020-01-01", periods=120).date,
            "wait": pd.to_timedelta(rows % 11, unit="h"),
            "money": [decimal.Decimal(int(row)) / 8 for row in rows],
            "remark": [f'line one,\n"line" {row % 50} =2' for row in rows],
        }
    )
    fitted = quick().fit(convert(frame), rows % 4 + rows % 5)
    assert types_of(fitted) == {
        **dict.fromkeys(["digits", "coded", "flag"], "CATEGORY"),
        **dict.fromkeys(["like_a_date", "nullable", "single", "wait", "money"], "NUMBER"),
        **dict.fromkeys(["when", "day"], "DATE"),
        "remark": "TEXT",
    }
    assert fitted.score(convert(frame), rows % 4 + rows % 5) > 0.9


def test_mixed_objects_bins_and_columns_named_like_the_label():
    frame = pd.DataFrame(
        {
            "mixed": [["a", 1, None][row % 3] for row in range(300)],
            "bins": pd.cut(X.area, 4),
            "numbered": pd.Categorical(X.zip),
            "label": X.rooms,
            "weight": X.area,
        }
    )
    fitted = quick().fit(frame, TABLE.price.to_numpy(), sample_weight=np.ones(300))
    assert list(types_of(fitted).values()) == ["CATEGORY"] * 3 + ["NUMBER"] * 2
    with pytest.raises(InputError, match="column 'blob' holds binary"):
        quick().fit(frame.assign(blob=b"\xff"), TABLE.price)


@pytest.mark.parametrize("convert", [lambda frame: frame, pa.Table.from_pandas])
def test_lists_and_periods_are_read_and_an_index_is_not(convert):
    frame = pd.DataFrame(
        {
            "tags": [["a", "b"][: row % 3] for row in range(300)],
            "day": pd.period_range("2000-01", periods=300, freq="D"),
        }
    ).set_index(TABLE.price.to_numpy())
    fitted = quick().fit(convert(frame), TABLE.price)
    assert types_of(fitted) == {"tags": "CATEGORY", "day": "DATE"}
    assert fitted.model_.inspect()["schema"]["columns"][0]["categories"] == ["[]", "[a, b]", "[a]"]


@pytest.mark.parametrize("classes", [[9, 10], [False, True], ["=a", "NA"], ["10", "9"], [1.0, 2.0]])
def test_classes_come_back_as_they_were_given(classes):
    y = np.array(classes)[(TABLE.sold == "yes").astype(int)]
    fitted = quick(AccreteClassifier).fit(X, y)
    assert fitted.predict(X).dtype == y.dtype and fitted.score(X, y) > 0.8
    assert list(fitted.classes_[fitted.predict_proba(X).argmax(axis=1)]) == list(fitted.predict(X))
    assert fitted.model_.inspect()["heads"][0]["classes"][1] == str(fitted.classes_[1])


@pytest.mark.parametrize("classes", [["1", "1.0", "2"], ["a", "a ", "b"], ["", "a", "b"]])
def test_refuses_classes_that_the_program_would_merge_or_skip(classes):
    with pytest.raises(InputError, match="rename"):
        quick(AccreteClassifier).fit(X, np.tile(classes, 100))


def test_options_errors_and_warnings_come_from_the_program():
    fitted = quick(metric="mae").fit(X, TABLE.price, groups=X.street)
    assert fitted.model_.inspect()["split"]["kind"] == "GROUPS"
    assert fitted.reports_.query("kind == 'candidate' and included").mae.item() < 100
    with pytest.warns(AccreteWarning, match="'area'"):
        fitted.predict(X.assign(area=X.area * 100))
    with pytest.raises(InputError, match="row 2, column 'area': 'big' is not a number"):
        fitted.predict(X[:2].assign(area=[1.0, "big"]))
    with pytest.raises(InputError, match="folsd"):
        quick(spec={"folsd": 3}).fit(X, TABLE.price)
    with pytest.warns(AccreteWarning, match="Left out 'same'"):
        quick().fit(X.assign(same=1), TABLE.price)
    with pytest.warns(AccreteWarning, match="'leak' alone"):
        quick().fit(X.assign(leak=TABLE.price), TABLE.price)


@pytest.mark.parametrize("on_cluster", [False, True])
def test_an_interrupt_keeps_the_best_model(monkeypatch, request, on_cluster):
    def interrupt(self, status):
        if status["has_model"]:
            raise KeyboardInterrupt

    monkeypatch.setattr(Progress, "show", interrupt)
    connect = request.getfixturevalue("cluster").connection if on_cluster else None
    with pytest.warns(AccreteWarning, match="interrupted"):
        fitted = quick(iterations=100_000, connect=connect).fit(X, TABLE.price)
    assert fitted.score(X, TABLE.price) > 0.8


def test_an_interrupt_within_user_code_that_has_forked():
    pools = []

    def generator(reports):
        if len(reports):
            pools.append(multiprocessing.get_context("fork").Pool(1))
            raise KeyboardInterrupt
        return [{"boosted_trees": {"rounds": 5}}]

    with pytest.warns(Warning) as caught:
        fitted = AccreteRegressor(generator=generator).fit(X, TABLE.price)
    pools[0].terminate()
    assert caught.pop(AccreteWarning) and len(fitted.predict(X)) == 300


def test_progress_shows_in_a_notebook_alone(monkeypatch, capsys):
    quick().fit(X, TABLE.price)
    assert capsys.readouterr() == ("", "")
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    quick().fit(X, TABLE.price)
    shown = capsys.readouterr().out
    assert "Read 300 rows" in shown and "iterations 1  rmse" in shown


def test_the_command_reads_parquet_and_never_replaces_it(cli, tmp_path):
    def command(*words):
        script = "import sys, accrete._command; sys.exit(accrete._command.main())"
        return subprocess.run(
            [sys.executable, "-c", script, *words], cwd=tmp_path, capture_output=True, text=True
        )

    table = TABLE[[*FEATURES, "price"]]
    table[::-1].sample(frac=1, random_state=0).sort_index().to_parquet(
        tmp_path / "t.parquet", index=True
    )
    table.to_csv(tmp_path / "t.csv", index=False)
    assert command("fit", "t.parquet", "--label=price", "--iterations=1").returncode == 0
    assert (
        command("predict", "model.accrete", "t.parquet").stdout
        == cli("predict", "model.accrete", "t.csv").stdout
    )
    assert "t.parquet has no column 'prize'" in command("fit", "t.parquet", "--label=prize").stderr
    assert command("predict", "model.accrete", "t.parquet", "--out=t.parquet").returncode == 2
    (tmp_path / "cut.parquet").write_bytes((tmp_path / "t.parquet").read_bytes()[:-20])
    assert (
        "cut.parquet cannot be read as Parquet"
        in command("predict", "model.accrete", "cut.parquet").stderr
    )
    assert "Parquet" in cli("predict", "model.accrete", "t.parquet", status=2).stderr
