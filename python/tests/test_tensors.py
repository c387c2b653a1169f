"""Vectors, sequences and images in the Python package, the report and `accrete serve`."""

import base64
import contextlib
import io
import json
import pickle
import re
import subprocess
import urllib.error
import urllib.request

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tritonclient.grpc
import tritonclient.http
from PIL import Image
from sklearn.base import clone
from tritonclient.utils import np_to_triton_dtype

from accrete import AccreteClassifier, AccreteWarning, Client, InputError, Model
from accrete._process import find_program


def one_net(**net):
    recipe = {"epochs": 15, "batch_size": 16, "optimizer": {"learning_rate": 0.01}, **net}
    return {"folds": 1, "generator": {"pool": {"builders": {"own": {"net": recipe}}}}}


CNN = one_net(convolutions={"filters": [4], "ending": "pool"}, hidden=[8])


def pictures(rows, seed=0):
    """RGB images of 6 by 8 with a red row or column, and which of those it is."""
    random = np.random.default_rng(seed)
    images = random.integers(0, 60, (rows, 6, 8, 3), np.uint8)
    across = np.arange(rows) % 2 == 0
    for image, is_row, line in zip(images, across, random.integers(0, 6, rows), strict=True):
        (image[line] if is_row else image[:, line])[:, 0] += 190
    return images, across


def curves(rows, seed=0):
    """Sequences of 6 to 12 steps, and whether each has a dip."""
    random = np.random.default_rng(seed)
    dips = np.arange(rows) % 2 == 0
    values = [random.normal(0, 0.1, 12 - row % 7).astype(np.float32) for row in range(rows)]
    for curve, dip in zip(values, dips, strict=True):
        curve[random.integers(len(curve))] -= 2 * dip
    return values, dips


def png(image):
    file = io.BytesIO()
    Image.fromarray(image).save(file, "PNG")
    return file.getvalue()


@pytest.fixture(scope="module")
def on_pictures():
    return AccreteClassifier(iterations=1, spec=CNN).fit(*pictures(160))


@pytest.fixture(scope="module")
def on_curves():
    return AccreteClassifier(iterations=1, spec=CNN).fit(*curves(160))


def test_an_array_of_images_is_one_column(on_pictures):
    (column,) = on_pictures.model_.inspect()["schema"]["columns"]
    assert (column["type"], column["shape"]) == ("IMAGE", [6, 8, 3])
    assert pickle.loads(pickle.dumps(on_pictures)).score(*pictures(60, 1)) > 0.9


IMAGE_FORMS = {
    "array": lambda images: images,
    "floats": lambda images: np.asfortranarray(images, np.float64),
    "list": list,
    "nested lists": np.ndarray.tolist,
    "PIL": lambda images: [Image.fromarray(image) for image in images],
    "PIL with alpha": lambda images: [Image.fromarray(one).convert("RGBA") for one in images],
    "dict": lambda images: {"x0": images},
    "pandas of arrays": lambda images: pd.DataFrame({"x0": list(images)}),
    "pandas of PIL": lambda images: pd.DataFrame({"x0": [Image.fromarray(i) for i in images]}),
    "pandas of files": lambda images: pd.DataFrame({"x0": [png(image) for image in images]}),
    "Arrow lists": lambda images: pa.table({"x0": images.tolist()}),
    "Arrow tensors": lambda images: pa.table(
        {"x0": pa.FixedShapeTensorArray.from_numpy_ndarray(images)}
    ),
    "Polars arrays": lambda images: pl.DataFrame({"x0": images}),
}


@pytest.mark.parametrize("form", IMAGE_FORMS)
def test_every_form_of_images_gives_what_a_file_does(on_pictures, form, tmp_path):
    images, _ = pictures(10, 1)
    np.savez(tmp_path / "rows.npz", x0=images)
    expected = on_pictures.model_.predict(tmp_path / "rows.npz")
    assert expected["proba_True"].nunique() == len(images)
    pd.testing.assert_frame_equal(on_pictures.model_.predict(IMAGE_FORMS[form](images)), expected)


def test_sequences_may_be_ragged_or_equally_long(on_curves):
    values, dips = curves(42, 1)
    assert on_curves.score(values, dips) > 0.9
    chances = on_curves.predict_proba(values)
    # These alone would pass for a flat table.
    assert (on_curves.predict_proba(values[:1]) == chances[:1]).all()
    assert (on_curves.predict_proba(np.stack(values[::7])) == chances[::7]).all()
    for frame in (pd.DataFrame({"x0": values}), pl.DataFrame({"x0": values})):
        assert (on_curves.model_.predict(frame)["proba_True"] == chances[:, 1]).all()


def test_a_frame_has_tensors_beside_other_columns_and_gaps():
    images, across = pictures(60)
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "picture": [None, *images[1:]],
            "curve": [*curves(59)[0], None],
            "vector": list(random.normal(size=(60, 3))),
            "age": random.normal(size=60),
        }
    )
    model = AccreteClassifier(iterations=1, spec=CNN).fit(frame, across)
    columns = model.model_.inspect()["schema"]["columns"]
    assert [column["shape"] for column in columns] == [[6, 8, 3], [12, 1], [3], []]
    assert np.isfinite(model.predict_proba(frame)).all()


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (np.zeros((2, 2, 2, 2, 2)), "3 dimensions"),
        ([np.zeros((6, 8, 3)), [[1, 2], [3]]], "row 2 of column 'x0' is no even array"),
        (np.full((2, 6, 8), "a"), "no even array of numbers"),
        (np.zeros((2, 6, 8, 5)), "x0"),
    ],
)
def test_wrong_cells_are_refused(on_pictures, rows, words):
    with pytest.raises(InputError, match=words):
        on_pictures.predict(rows)


def test_a_featurizer_may_be_a_model_or_its_file(on_pictures, tmp_path):
    images, across = pictures(40, 2)
    embedding = on_pictures.embed(images)
    assert embedding.shape == (40, 8) and embedding.dtype == np.float32
    estimator = AccreteClassifier(
        iterations=1, spec=one_net(hidden=[]), featurizer=on_pictures.model_
    )
    on_pictures.model_.save(tmp_path / "source")
    frame = pd.DataFrame({"photo": list(images)})  # Under another name.
    with pytest.warns(AccreteWarning, match="flatter"):
        frozen, again = (clone(estimator).fit(images, across) for _ in range(2))
        tuned = estimator.set_params(featurizer=tmp_path / "source", fine_tune=True)
        tuned.fit(frame, across)
    assert frozen.model_.data == again.model_.data
    assert (frozen.embed(images, "featurizer/summary") == embedding).all()
    assert (tuned.embed(frame, "featurizer/summary") != embedding).any()
    with pytest.raises(InputError, match="model_"):
        AccreteClassifier(featurizer=on_pictures).fit(images, across)
    with pytest.raises(InputError, match="no layer 'top'"):
        on_pictures.model_.embed(images, "top")


def test_a_job_takes_a_dict_with_images(cluster, on_pictures):
    images, across = pictures(160)
    job = Client(cluster.connection).submit(
        {"x0": images, "label": across}, "label", iterations=1, **CNN
    )
    job.wait()
    assert (job.download().predict(images)["prediction"] == np.where(across, "true", "false")).all()


@pytest.fixture
def next_steps(cli, tmp_path):
    """A model without labels."""
    lines = [json.dumps({"x0": curve.tolist()}) for curve in curves(60)[0]]
    (tmp_path / "curves.jsonl").write_text("\n".join(lines))
    flags = ["--label", "x0", "--task", "next_step", "--iterations", "1"]
    cli("fit", "curves.jsonl", *flags, "--out", "steps.accrete")
    return Model.load(tmp_path / "steps.accrete")


def test_lists_among_the_answers_reach_python_and_clients(next_steps, tmp_path):
    values = curves(3, 1)[0]
    answers = next_steps.predict(values)
    assert [len(means) for means in answers["means"]] == [len(curve) for curve in values]
    with serve(tmp_path, steps=next_steps) as addresses:
        texts = [json.dumps(curve.tolist()) for curve in values]
        served = post(addresses, "steps", "BYTES", [3], texts)
    assert served["loss"] == list(answers["loss"])
    assert [json.loads(text) for text in served["means"]] == list(answers["means"])
    with pytest.raises(InputError, match="next-step heads; run this model with"):
        next_steps.export_onnx(tmp_path / "steps.onnx")


def test_the_report_shows_shapes_and_heads_without_labels(cli, browser, next_steps, tmp_path):
    cli("report", "steps.accrete", "--out", "report.html")
    browser.open((tmp_path / "report.html").as_uri())
    browser.wait_for("sequence of up to 12 steps")
    assert "each step of" in browser.text("header")
    assert browser.errors() == []


@contextlib.contextmanager
def serve(folder, **models):
    for name, model in models.items():
        model.save(folder / name)
    with subprocess.Popen(
        [find_program()[0], "serve", *models, "--listen", "127.0.0.1:0", "--insecure"],
        cwd=folder,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    ) as server:
        try:
            yield json.loads(next(line for line in server.stderr if '"listening"' in line))
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def served(on_pictures, on_curves, tmp_path_factory):
    folder = tmp_path_factory.mktemp("serve")
    with serve(folder, pictures=on_pictures.model_, curves=on_curves.model_) as addresses:
        yield addresses


def post(addresses, model, datatype, shape, data):
    """Gives the outputs by name, or the status and the message of a refusal."""
    tensor = {"name": "x0", "data": data, "datatype": datatype, "shape": shape}
    url = f"http://{addresses['http']}/v2/models/{model}/infer"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(url, json.dumps({"inputs": [tensor]}).encode()) as reply:
            return {output["name"]: output["data"] for output in json.load(reply)["outputs"]}
    except urllib.error.HTTPError as refusal:
        with refusal:
            return f"{refusal.code} {json.load(refusal)['error']}"


def infer(addresses, way, model, cells):
    module = tritonclient.grpc if way == "grpc" else tritonclient.http
    tensor = module.InferInput("x0", list(cells.shape), np_to_triton_dtype(cells.dtype))
    tensor.set_data_from_numpy(cells, **({"binary_data": False} if way == "http-json" else {}))
    with module.InferenceServerClient(addresses[way[:4]]) as client:
        return list(client.infer(model, [tensor]).as_numpy("proba_True"))


@pytest.mark.parametrize("way", ["grpc", "http", "http-json"])
def test_served_arrays_get_the_answers_of_predict(served, on_pictures, on_curves, way):
    images, _ = pictures(10, 1)
    expected = list(on_pictures.predict_proba(images)[:, 1])
    for kind in (np.uint8, np.int32, np.float32, np.float64):
        assert infer(served, way, "pictures", images.astype(kind)) == expected
    if way != "http-json":
        files = np.array([png(image) for image in images], object)
        assert infer(served, way, "pictures", files) == expected

    values, _ = curves(21, 1)
    expected = list(on_curves.predict_proba(values)[:, 1])
    texts = np.array([json.dumps(curve.tolist()) for curve in values], object)
    assert infer(served, way, "curves", texts) == expected
    assert infer(served, way, "curves", np.stack(values[3::7])) == expected[3::7]
    assert infer(served, way, "curves", np.stack(values[3::7])[..., None]) == expected[3::7]


def test_json_takes_nested_data_and_base64(served, on_pictures):
    images, _ = pictures(2, 1)
    expected = list(on_pictures.predict_proba(images)[:, 1])
    nested = post(served, "pictures", "UINT8", images.shape, images.tolist())
    files = [base64.b64encode(png(image)).decode() for image in images]
    encoded = post(served, "pictures", "BYTES", [2], files)
    assert nested["proba_True"] == encoded["proba_True"] == expected


def test_small_cells_cannot_ask_for_too_many_values(tmp_path):
    images, labels = pictures(40, 1)
    spec = {**one_net(epochs=1), "columns": {"x0": {"type": "image", "shape": [64, 64, 3]}}}
    model = AccreteClassifier(iterations=1, spec=spec).fit(images, labels).model_
    file = base64.b64encode(png(images[0])).decode()
    most_rows = 32_000_000 // (64 * 64 * 3)
    with serve(tmp_path, large=model) as addresses:
        answers = post(addresses, "large", "BYTES", [most_rows], [file] * most_rows)
        refusal = post(addresses, "large", "BYTES", [most_rows + 1], [file] * (most_rows + 1))
    assert len(answers["proba_True"]) == most_rows
    assert re.match(f"413 .* may have {most_rows} rows", refusal)


def test_metadata_has_the_shapes(served):
    for module, way in ((tritonclient.grpc, "grpc"), (tritonclient.http, "http")):
        as_json = {"as_json": True} if way == "grpc" else {}
        with module.InferenceServerClient(served[way]) as client:
            for model, shape in (("pictures", [-1, 6, 8, 3]), ("curves", [-1, -1, 1])):
                (tensor,) = client.get_model_metadata(model, **as_json)["inputs"]
                assert (tensor["datatype"], list(map(int, tensor["shape"]))) == ("FP32", shape)


@pytest.mark.parametrize(
    ("datatype", "shape", "data", "refusal"),
    [
        ("FP32", [1, 6, 8, 3], [0] * 143, "400 .* its shape says 144"),
        ("FP32", [1, 2], [1, "two"], "400 .* 'two' among its data"),
        ("FP32", [1, 1, 1, 1, 2], [1, 2], "400 the input .* dimensions"),
        ("FP32", [1, 2**63, 2**32, 4], [], "400 the input .* limit"),
        ("FP32", [2**40, 0], [], "413 .* --max-rows"),
        ("BYTES", [1, 2], ["a", "b"], "400 .* a file for each row"),
        ("FP32", [1, 5], [0] * 5, "400 the request: row 1"),
    ],
)
def test_wrong_tensors_are_refused(served, datatype, shape, data, refusal):
    assert re.match(refusal, post(served, "pictures", datatype, shape, data))
