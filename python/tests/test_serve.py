"""`accrete serve` against NVIDIA's tritonclient, a client of the protocol written elsewhere."""

import dataclasses
import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import tritonclient.grpc
import tritonclient.http
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

Columns = dict[str, Any]
LABELS = ["kind", "price"]


def make_columns(rows: int, seed: int) -> Columns:
    random = np.random.default_rng(seed)
    area = random.uniform(20, 200, rows)
    columns = {
        "area": np.where(random.random(rows) < 0.1, np.nan, area),
        "ratio": random.random(rows).astype(np.float32),
        "rooms": random.integers(1, 7, rows).astype(np.int32),
        "zone": random.choice([100000.0, 2000000.0, 30000000.0], rows),
        "garden": random.random(rows) < 0.5,
        "town": random.choice(["Köln", "Liège", "Zürich", ""], rows).astype(object),
        "day": (np.datetime64("2021-01-01") + random.integers(0, 600, rows))
        .astype(str)
        .astype(object),
    }
    price = (
        area
        + 90 * columns["ratio"]
        + 9 * columns["rooms"]
        + 40 * columns["garden"]
        + 60 * (columns["town"] == "Köln")
        + 50 * (columns["zone"] == 2e6)
    )
    kind = np.array(["petit", "moyen", "élevé"])[np.digitize(price, [200, 280])]
    return {**columns, "price": price, "kind": kind}


def write_csv(path: Path, columns: Columns) -> None:
    def spell(value: object) -> str:
        return "" if str(value) == "nan" else str(value).removesuffix(".0")

    lines = [",".join(map(spell, row)) for row in zip(*columns.values(), strict=True)]
    path.write_text("\n".join([",".join(columns), *lines]) + "\n", encoding="utf-8")


@dataclasses.dataclass
class Served:
    addresses: dict[str, str]
    token: str
    rows: Columns
    predicted: dict[str, list[dict[str, object]]]  # By model.

    @property
    def headers(self) -> dict[str, str]:
        """Fresh ones, since the HTTP client writes into those that it is given."""
        return {"authorization": f"Bearer {self.token}"}


@pytest.fixture(scope="module")
def served(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Served]:
    program = Path(os.environ["ACCRETE_PROGRAM"]).resolve()
    folder = tmp_path_factory.mktemp("serve")
    rows = {name: cells for name, cells in make_columns(200, 2).items() if name not in LABELS}
    write_csv(folder / "train.csv", make_columns(400, 1))
    write_csv(folder / "rows.csv", rows)
    predicted = {}
    for label, other in (LABELS, LABELS[::-1]):
        for words in (
            f"fit train.csv --label {label} --ignore {other} --iterations 1 --out {label}.accrete",
            f"predict {label}.accrete rows.csv --out p.jsonl",
        ):
            subprocess.run([program, *words.split()], cwd=folder, check=True)
        lines = (folder / "p.jsonl").read_text(encoding="utf-8").splitlines()
        predicted[label] = [json.loads(line) for line in lines]
    with subprocess.Popen(
        [program, "serve", "kind.accrete", "price.accrete", "--listen", "127.0.0.1:0"],
        cwd=folder,
        env={**os.environ, "XDG_STATE_HOME": str(folder)},
        stderr=subprocess.PIPE,
        encoding="utf-8",
    ) as server:
        try:
            assert server.stderr
            listening = json.loads(next(line for line in server.stderr if '"listening"' in line))
            token = (folder / "accrete/serve.token").read_text().strip()
            yield Served(listening, token, rows, predicted)
        finally:
            server.terminate()
    assert server.returncode == 0


@dataclasses.dataclass
class Caller:
    """One of tritonclient's ways to send tensors."""

    module: Any
    client: Any
    encoding: dict[str, bool]

    def inputs(self, rows: Columns) -> list[Any]:
        inputs = []
        for name, cells in rows.items():
            tensor = self.module.InferInput(name, [len(cells)], np_to_triton_dtype(cells.dtype))
            tensor.set_data_from_numpy(cells, **self.encoding)
            inputs.append(tensor)
        return inputs


@pytest.fixture(params=["grpc", "http", "http-json"])
def caller(request: pytest.FixtureRequest, served: Served) -> Iterator[Caller]:
    module = tritonclient.grpc if request.param == "grpc" else tritonclient.http
    with module.InferenceServerClient(served.addresses[request.param[:4]]) as client:
        yield Caller(module, client, {"binary_data": False} if "json" in request.param else {})


def values(result: Any, name: str) -> list[object]:
    return [
        cell.decode() if isinstance(cell, bytes) else cell
        for cell in result.as_numpy(name).tolist()
    ]


@pytest.mark.parametrize("model", LABELS)
def test_answers_equal_those_of_predict(served: Served, caller: Caller, model: str) -> None:
    result = caller.client.infer(model, caller.inputs(served.rows), headers=served.headers)
    expected = served.predicted[model]
    assert len({row["prediction"] for row in expected}) > 2
    for name in expected[0]:
        assert values(result, name) == [row[name] for row in expected]


def test_gives_only_the_requested_outputs(served: Served, caller: Caller) -> None:
    wanted = caller.module.InferRequestedOutput("proba_élevé", **caller.encoding)
    result = caller.client.infer(
        "kind", caller.inputs(served.rows), outputs=[wanted], headers=served.headers
    )
    assert values(result, "proba_élevé") == [row["proba_élevé"] for row in served.predicted["kind"]]
    assert result.as_numpy("prediction") is None


def test_health_and_metadata(served: Served, caller: Caller) -> None:
    client = caller.client
    assert client.is_server_live() and client.is_server_ready() and client.is_model_ready("kind")
    assert not client.is_model_ready("other")
    as_json = {"as_json": True} if caller.module is tritonclient.grpc else {}
    assert client.get_server_metadata(headers=served.headers, **as_json)["name"] == "accrete"
    metadata = client.get_model_metadata("kind", headers=served.headers, **as_json)
    assert [tensor["name"] for tensor in metadata["inputs"]] == list(served.rows)
    assert [tensor["name"] for tensor in metadata["outputs"]] == list(served.predicted["kind"][0])


def test_errors_reach_the_client(served: Served, caller: Caller) -> None:
    with pytest.raises(InferenceServerException, match="token is missing"):
        caller.client.infer("kind", caller.inputs(served.rows))
    with pytest.raises(InferenceServerException, match="no column 'area'"):
        caller.client.infer("kind", caller.inputs(served.rows)[1:], headers=served.headers)
