"""Generators, metrics and members, here and on a coordinator with separate workers."""

import pickle

import numpy as np
import pandas as pd
import pytest
from conftest import FEATURES, QUICK, houses
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from accrete import AccreteClassifier, AccreteError, AccreteRegressor, Client, InputError

TABLE = houses(300)
X = TABLE[FEATURES]
JOB_TABLE = TABLE[[*FEATURES, "price"]]


def deepen(reports):
    """Offers the last winner again, and one that is a level deeper."""
    won = reports[(reports.kind == "subnetwork") & reports.included]
    same = won.builder.iloc[-1] if len(won) else {"boosted_trees": {"depth": 1, "rounds": 30}}
    deeper = same["boosted_trees"] | {"depth": same["boosted_trees"]["depth"] + 1}
    return [same | {"name": "same"}, {"name": "deeper", "boosted_trees": deeper}]


def error_in_big_houses(features, labels, predictions):
    np.testing.assert_array_equal(labels, TABLE.price[features.index])
    return {"big": np.abs(labels - predictions)[features.rooms > 3].mean()}


STEERED = {"iterations": 3, "folds": 2, "strategies": "solo", "force_grow": True}
CODE = {"generator": deepen, "metric_fn": error_in_big_houses}


def winners(reports):
    return list(reports.query("kind == 'subnetwork' and included").name)


def test_a_generator_and_a_metric_steer_a_job_on_a_cluster(cluster, tmp_path):
    client = Client(cluster.connection)
    best = client.submit(JOB_TABLE, "price", **CODE, **STEERED, minimize="big")
    worst = client.submit(JOB_TABLE, "price", **CODE, **STEERED, maximize="big")
    assert best.wait()["iterations"] == 3 and worst.wait()["state"] == "FINISHED"
    assert winners(worst.reports()) == ["t0_same", "t1_same", "t2_same"]
    reports = best.reports()
    assert winners(reports)[0] == "t0_deeper"
    for _, offered in reports.query("kind == 'subnetwork'").groupby("iteration"):
        assert offered.included[offered.big.idxmin()]
    depths = [builder["boosted_trees"]["depth"] for builder in reports.builder.dropna()]
    assert depths[:4] == [1, 2, 2, 3]

    model = best.download(tmp_path / "model")
    assert np.corrcoef(model.predict(X).prediction, TABLE.price)[0, 1] > 0.8
    worst.delete()
    assert list(client.jobs().id) == [best.id]


@pytest.mark.parametrize("failing", ["generator", "metric_fn"])
def test_a_job_waits_for_code_that_failed_and_loses_nothing(cluster, cli, failing):
    calls = []

    def generator(reports):
        if failing == "generator" and len(reports):
            raise ZeroDivisionError("mine")
        return deepen(reports)

    def metric_fn(features, labels, predictions):
        calls.append(1)
        if failing == "metric_fn" and len(calls) > 5:
            raise ZeroDivisionError("mine")
        return error_in_big_houses(features, labels, predictions)

    client = Client(cluster.connection)
    undisturbed = client.submit(JOB_TABLE, "price", **CODE, **STEERED, minimize="big")
    undisturbed.wait()
    job = client.submit(
        JOB_TABLE, "price", generator=generator, metric_fn=metric_fn, **STEERED, minimize="big"
    )
    with pytest.raises(ZeroDivisionError, match="mine"):
        job.wait()
    before = job.status()
    assert f"it needs its {failing}" in before["waiting"] and before["iterations"] == 1
    job.cancel()
    job.resume()
    cluster.crash_coordinator()
    with pytest.raises(InputError, match=f"needs its {failing}"):
        client.job(job.id).wait()
    assert job.status()["seconds"] == before["seconds"]

    client.job(job.id, **CODE, table=JOB_TABLE).wait()
    assert job.download().data == undisturbed.download().data


def test_a_wrong_answer_is_refused_and_the_question_stands(cluster):
    client = Client(cluster.connection)
    job = client.submit(
        JOB_TABLE,
        "price",
        generator=deepen,
        metric_fn=lambda labels: {},
        iterations=1,
        minimize="big",
    )
    twins = [{"name": "a", "net": {}}] * 2
    for builders, words in [
        (twins, "two builders are named 'a'"),
        ([{"net": {"hiden": [3]}}], "hiden"),
        ([{"net": {}, "columns": ["nope"]}], "no column 'nope'"),
        ({"net": {}}, "a list of builders"),
    ]:
        with pytest.raises(InputError, match=words):
            client.job(job.id, generator=lambda reports, given=builders: given).wait()
    with pytest.raises(InputError, match="selects by 'big'"):
        job.wait()
    assert client.job(job.id, **CODE, table=JOB_TABLE).wait()["has_model"]


def test_an_estimator_raises_its_users_exception_and_cancels_its_job(cluster):
    for connect in (None, cluster.connection):
        with pytest.raises(ZeroDivisionError):
            AccreteRegressor(generator=lambda reports: 1 / 0, connect=connect).fit(X, TABLE.price)
    assert list(Client(cluster.connection).jobs().state) == ["CANCELLED"]


def test_a_generator_ends_the_search_and_its_model_retrains_without_it(cli, tmp_path):
    def twice(reports):
        return deepen(reports) if reports.iteration.nunique() < 2 else []

    fitted = AccreteRegressor(
        time="10m",
        spec={"folds": 1},
        generator=twice,
        metric_fn=error_in_big_houses,
        minimize="big",
    )
    assert fitted.fit(X, TABLE.price).reports_.iteration.max() == 1
    fitted.model_.save(tmp_path / "old")
    JOB_TABLE.to_csv(tmp_path / "new.csv", index=False)
    cli("fit", "new.csv", "--like", "old")
    with pytest.raises(AccreteError, match="proposed nothing"):
        AccreteRegressor(generator=lambda reports: []).fit(X, TABLE.price)


def test_a_metric_sees_what_accrete_scores_and_can_replace_its_own():
    def metric_fn(labels, predictions):
        return {"mine": log_loss(labels, predictions), "accuracy": -1, "undefined": np.nan}

    y = TABLE.band.map({"low": "10", "mid": "9", "high": "x"})  # The program sorts these otherwise.
    reports = AccreteClassifier(iterations=2, spec=QUICK, metric_fn=metric_fn).fit(X, y).reports_
    np.testing.assert_allclose(reports.mine, reports.log_loss, rtol=1e-4)
    assert set(reports.accuracy) == {-1} and reports.undefined.isna().all()


def test_a_jobs_metric_gets_the_users_own_classes_and_the_right_table(cluster):
    def metric_fn(**given):
        assert list(given["classes"]) == [0, 1] and list(given["features"]) == FEATURES
        return {"mine": log_loss(given["labels"] == 1, given["predictions"])}

    table = X.assign(y=(TABLE.sold == "yes").astype(int))
    client = Client(cluster.connection)
    job = client.submit(table, "y", metric_fn=metric_fn, iterations=1, **QUICK)
    for other in (table[::-1], table[:200]):
        with pytest.raises(InputError, match="not the job's"):
            client.job(job.id, metric_fn=metric_fn, table=other).wait()
    job.wait()
    np.testing.assert_allclose(job.reports().mine, job.reports().log_loss, rtol=1e-4)


def test_a_foreign_member_alone_gets_weights_and_no_ignored_column():
    frame = X[["rooms"]].assign(leak=TABLE.price)
    members = [("line", make_pipeline(StandardScaler(), LinearRegression()))]
    fitted = AccreteRegressor(
        generator=lambda reports: [], members=members, spec={"ignore": "leak"}
    )
    weights = np.where(TABLE.price > 500, 100, 1)
    fitted.fit(frame, TABLE.price, sample_weight=weights)
    assert fitted.reports_.rmse.min() > 50 and fitted.predict(frame).min() > 300
    np.testing.assert_array_equal(fitted.predict(frame), fitted.predict(frame.assign(leak=0)))


def test_a_replaced_metric_selects():
    def backwards(labels, predictions):
        return {"mae": -np.abs(labels - predictions).mean()}

    options = {"iterations": 1, "spec": {"folds": 2}, "generator": deepen, "metric": "mae"}
    assert winners(AccreteRegressor(**options).fit(X, TABLE.price).reports_) == ["t0_deeper"]
    replaced = AccreteRegressor(**options, metric_fn=backwards).fit(X, TABLE.price)
    assert winners(replaced.reports_) == ["t0_same"]


def test_a_foreign_member_earns_weight_and_runs_only_in_python(cli, tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(400, 6))).add_prefix("c")
    y = frame.sum(axis=1) + 0.01 * random.normal(size=400)
    fitted = AccreteRegressor(iterations=2, spec={"folds": 2}, members={"line": LinearRegression()})
    fitted = pickle.loads(pickle.dumps(fitted.fit(frame[:300], y[:300])))
    assert np.abs(fitted.predict(frame[300:]) - y[300:]).mean() < 0.3
    assert fitted.reports_.set_index("name").rmse["t0_line"] < 0.02

    fitted.model_.save(tmp_path / "model")
    frame.assign(label=y).to_csv(tmp_path / "rows.csv", index=False)
    for command in [
        "predict model rows.csv",
        "evaluate model rows.csv",
        "export model --onnx o",
        "serve model --listen 127.0.0.1:0",
        "fit rows.csv --like model",
    ]:
        assert "'line' is a scikit-learn estimator" in cli(*command.split(), status=2).stderr
    with pytest.raises(InputError, match="'line' is a scikit-learn estimator"):
        fitted.model_.predict(frame)
    assert "t0_line" in cli("inspect", "model").stdout


def test_a_foreign_member_cannot_win_by_memory_of_rows_or_groups():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 5)
    features = np.c_[groups + 0.01 * random.random(300), random.random(300)]
    fitted = AccreteRegressor(iterations=1, spec=QUICK, members={"knn": KNeighborsRegressor(1)})
    fitted.fit(features, random.normal(size=60)[groups], groups=groups)
    assert fitted.reports_.set_index("name").r2["t0_knn"] < 0


@pytest.mark.parametrize("label", ["sold", "band"])
def test_a_foreign_classifier_on_a_cluster(cluster, label):
    logistic = make_pipeline(
        make_column_transformer(("passthrough", ["rooms"])), LogisticRegression()
    )
    weak = {
        "folds": 3,
        "generator": {"pool": {"builders": [{"net": {"epochs": 1}, "columns": "garden"}]}},
    }
    fitted = AccreteClassifier(
        iterations=1, spec=weak, members={"logistic": logistic}, connect=cluster.connection
    )
    expected = logistic.fit(X, TABLE[label]).predict_proba(X)
    np.testing.assert_allclose(fitted.fit(X, TABLE[label]).predict_proba(X), expected, atol=0.08)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"metric_fn": lambda y_true: {}}, "not 'y_true'"),
        ({"metric_fn": lambda: 3}, "a dict"),
        ({"generator": deepen, "spec": {"lookahead": 2}}, "lookahead"),
        (
            {"members": {"a": LinearRegression()}, "spec": {"task": "quantile"}},
            "one class or number",
        ),
        ({"members": {"a b": LinearRegression()}}, "a name of its own"),
        ({"members": {"a": LinearRegression()}, "families": ["linear"]}, "families"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(InputError, match=words):
        AccreteRegressor(iterations=1, **options).fit(X, TABLE.price)


def test_the_command_line_refuses_a_spec_that_would_wait_for_python(cli, tmp_path):
    JOB_TABLE.to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "spec").write_text("generator: user")
    assert "Python" in cli("fit", "t.csv", "--label=price", "--spec=spec", status=2).stderr
