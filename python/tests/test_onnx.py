"""ONNX Runtime against `accrete predict`."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from conftest import FEATURES, houses

EXAMPLES = Path(__file__).parents[2] / "examples"
DERIVED = {"arithmetic": 4, "crosses": 3}
NET = {"hidden": [8, 8], "epochs": 4, "batch_size": 32}
# With the mean, every builder is a member.
EVERYTHING = {
    "iterations": 1,
    "folds": 2,
    "strategies": "all",
    "ensemblers": "mean",
    "generator": {
        "pool": {
            "builders": [
                {"net": NET | {"periodic": {}, "arithmetic": 3, "residual": True}},
                {"net": NET | {"ranks": True, "activation": "tanh", "input_scale": 2}},
                {"net": NET | {"raw": True, "activation": "sigmoid"}},
                {"boosted_trees": {"rounds": 20, "features": DERIVED}},
                {"extra_trees": {"trees": 5, "features": DERIVED}},
            ]
        }
    },
}


def pool(*builders, **options):
    return EVERYTHING | {"generator": {"pool": {"builders": builders}}} | options


def awkward_rows():
    rows = houses(120, seed=1).astype({"rooms": float, "zip": float})
    rows.loc[0:9, ["district", "street"]] = "unseen"
    rows.loc[10:19, ["rooms", "zip"]] = np.nan
    rows.loc[20:29, ["district", "street"]] = ""
    rows.loc[40:49, ["district", "street"]] = [" north", "S3"]
    rows.loc[30:33, "zip"] = [1, 1001, 9999, 1000.5]
    rows.loc[34:37, "area"] = [0, -1e4, np.inf, -np.inf]
    return rows


def compare(cli, folder):
    """Gives the session, once all its outputs have agreed with `predict`."""
    rows = awkward_rows()
    rows.to_csv(folder / "new.csv", index=False)
    cli("export", "model.accrete", "--onnx", "model.onnx")
    cli("predict", "model.accrete", "new.csv", "--out", "p.jsonl")
    expected = pd.DataFrame(map(json.loads, (folder / "p.jsonl").read_text().splitlines()))
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    feed = {
        one.name: rows[one.name].astype(str).to_numpy(object)
        if one.type == "tensor(string)"
        else rows[one.name].to_numpy(float)
        for one in session.get_inputs()
    }
    metadata = session.get_modelmeta().custom_metadata_map
    for output, values in zip(session.get_outputs(), session.run(None, feed), strict=True):
        prefix, _, kind = output.name.rpartition("_")
        prefix += "_" if prefix else ""
        if kind == "probabilities":
            names = [f"{prefix}proba_{name}" for name in json.loads(metadata[prefix + "classes"])]
            np.testing.assert_allclose(values, expected[names], atol=2e-5)
        elif kind == "quantiles":
            names = [
                f"{prefix}quantile_{level}" for level in json.loads(metadata[prefix + "levels"])
            ]
            np.testing.assert_allclose(values, expected[names], rtol=2e-5, atol=2e-3)
        elif values.dtype == bool:
            tags = np.array(json.loads(metadata[prefix + "classes"]))
            assert ["|".join(tags[row]) for row in values] == list(expected[output.name])
        elif values.dtype == object:
            assert list(values) == list(expected[output.name])
        else:
            np.testing.assert_allclose(
                values, expected[output.name], rtol=2e-5, atol=2e-5 * expected[output.name].std()
            )
    return session


def fit(cli, folder, spec, label, *flags):
    houses(400)[[*FEATURES, label]].to_csv(folder / "train.csv", index=False)
    (folder / "spec.json").write_text(json.dumps(spec))
    cli("fit", "train.csv", "--spec", "spec.json", "--label", label, *flags)


@pytest.mark.parametrize("label", ["sold", "band", "price"])
def test_every_family_and_feature(cli, tmp_path, label):
    fit(cli, tmp_path, EVERYTHING, label)
    session = compare(cli, tmp_path)
    assert [one.name for one in session.get_inputs()] == FEATURES
    outputs = [one.name for one in session.get_outputs()]
    assert outputs == (["prediction"] if label == "price" else ["prediction", "probabilities"])


@pytest.mark.parametrize(
    ("label", "flags"),
    [
        ("sold", ["--metric=f1"]),
        ("band", ["--metric=balanced_accuracy"]),
        ("price", ["--metric=rmsle", "--monotone=area:+"]),
    ],
)
def test_default_search_with_its_decision(cli, tmp_path, label, flags):
    fit(cli, tmp_path, {"iterations": 2, "folds": 2}, label, *flags)
    compare(cli, tmp_path)


def test_cost_matrix(cli, tmp_path):
    costs = {"name": "cost", "costs": [{"actual": "high", "predicted": "mid", "cost": 9}]}
    fit(cli, tmp_path, pool({"net": NET}, metric=costs), "band")
    compare(cli, tmp_path)


def test_log_link_and_given_predictions(cli, tmp_path):
    given = {"predictions": {"columns": "rooms", "rows_are_new": True}}
    fit(cli, tmp_path, pool({"boosted_trees": {"rounds": 9}, "log_link": True}, given), "price")
    compare(cli, tmp_path)


@pytest.mark.parametrize("weights", ["vector", "matrix"])
def test_mixture_weights(cli, tmp_path, weights):
    ensembler = {"complexity_regularized": {"weights": weights, "bias": True}}
    trees = {"boosted_trees": {"rounds": 5}}
    fit(cli, tmp_path, pool({"net": NET}, trees, ensemblers=[ensembler], folds=1), "band")
    compare(cli, tmp_path)


@pytest.mark.parametrize("example", ["heads", "graph"])
def test_several_heads_and_described_nets(cli, tmp_path, example):
    houses(200).to_csv(tmp_path / "train.csv", index=False)
    cli("fit", "train.csv", "--spec", EXAMPLES / f"{example}.yaml")
    compare(cli, tmp_path)


def test_a_model_without_trees_to_speak_of_and_columns_named_like_its_values(cli, tmp_path):
    table = pd.DataFrame({"prediction": [1, 2, 3, 4], "t0": [2, 1, 2, 1], "y": [1, 5, 5, 1.5]})
    table.to_csv(tmp_path / "train.csv", index=False)
    cli("fit", "train.csv", "--label=y", "--iterations=2")
    cli("export", "model.accrete", "--onnx", "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    (values,) = session.run(
        ["prediction_"], {n: table[n].to_numpy(float) for n in ["prediction", "t0"]}
    )
    expected = cli("predict", "model.accrete", "train.csv").stdout.split()[1:]
    np.testing.assert_allclose(values, np.array(expected, float), atol=1e-5)


def test_refuses_dates_text_and_earlier_models_by_name(cli, tmp_path):
    table = houses(100)[["area", "price"]]
    table["listed"] = pd.date_range("2020-01-01", periods=100)
    table["remark"] = [f"a fine house with {i % 40} windows" for i in range(100)]
    table.to_csv(tmp_path / "train.csv", index=False)
    cli("fit", "train.csv", "--label=price", "--iterations=1", "--out=old")
    error = cli("export", "old", "--onnx", "model.onnx", status=2).stderr
    assert "'listed' (dates), 'remark' (text)" in error and "--ignore" in error

    earlier = {"name": "last_year", "predictions": {"model": "old", "rows_are_new": True}}
    (tmp_path / "spec.json").write_text(json.dumps(pool(earlier)))
    cli("fit", "train.csv", "--label=price", "--spec=spec.json", "--out=new")
    assert "member 'last_year'" in cli("export", "new", "--onnx", "model.onnx", status=2).stderr
    assert not (tmp_path / "model.onnx").exists()
