"""Loads `accrete serve` with wrk, also while its model's file is replaced and damaged."""

import itertools
import json
import math
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from processes import wait_until

SECONDS = 4
NUMBERS = [f"x{i}" for i in range(16)]
CATEGORIES = [f"c{i}" for i in range(4)]
# Without a time limit, so that every machine serves the same ensemble.
SPEC = """
iterations: 1
folds: 5
strategies: all
generator: {pool: {builders: {net: {net: {hidden: [64, 64], epochs: 20}},
                              trees: {boosted_trees: {depth: 6, rounds: 200}}}}}
"""


def make_rows(count: int) -> list[dict[str, object]]:
    draw = random.Random(count)
    rows: list[dict[str, object]] = []
    for _ in range(count):
        x = [round(draw.gauss(0, 1), 4) for _ in NUMBERS]
        codes = [draw.randrange(12) for _ in CATEGORIES]
        score = x[0] * x[1] + math.sin(2 * x[2]) + (x[3] > 0.5) + codes[0] % 2 - 0.8
        rows.append({**dict(zip(NUMBERS, x)),
                     **{name: f"v{code}" for name, code in zip(CATEGORIES, codes)},
                     "y": "yes" if score + draw.gauss(0, 0.5) > 0 else "no"})
    return rows


def fit(program: Path, folder: Path, seed: int) -> bytes:
    subprocess.run([program, "fit", "train.jsonl", "--label", "y", "--spec", "spec.yaml", "--seed",
                    str(seed), "--out", "m.accrete"], cwd=folder, check=True, capture_output=True)
    return (folder / "m.accrete").read_bytes()


def load(folder: Path, address: str, rows: int, connections: int,
         meanwhile: Callable[[], None] | None = None) -> int:
    """Prints a line of figures, and gives the number of requests that failed."""
    table = make_rows(rows)
    (folder / "body.json").write_text(json.dumps({"inputs": [
        {"name": name, "shape": [rows], "datatype": "FP64" if name in NUMBERS else "BYTES",
         "data": [row[name] for row in table]} for name in NUMBERS + CATEGORIES]}))
    token = (folder / "token").read_text().strip()
    with subprocess.Popen(
            ["wrk", "-t1", f"-c{connections}", f"-d{SECONDS * (2 if meanwhile else 1)}s", "-s",
             Path(__file__).with_suffix(".lua"), "-H", f"Authorization: Bearer {token}",
             f"http://{address}/v2/models/m/infer", "--", folder / "body.json"],
            stdout=subprocess.PIPE, text=True) as wrk:
        while meanwhile and wrk.poll() is None:
            meanwhile()
        figures = json.loads(wrk.communicate()[0].splitlines()[-1])
    rate = figures["requests"] / figures["seconds"]
    print(f"{rows:5} {connections:12} {rate:11,.0f} {rate * rows:9,.0f} "
          f"{figures['median_ms']:10.2f} {figures['p99_ms']:7.2f} {figures['failed']:7}"
          + (" while reloading" if meanwhile else ""), flush=True)
    return int(figures["failed"])


def measure(folder: Path, models: list[bytes]) -> int:
    def events(name: str) -> list[str]:
        return [line for line in (folder / "log").read_text().split("\n")[:-1] if name in line]

    # In place, as `cp` does it, and with a file that is cut short before each sound one.
    files = itertools.cycle([part for model in models for part in (model[:len(model) // 2], model)])

    def replace() -> None:
        (folder / "m.accrete").write_bytes(next(files))
        time.sleep(0.3)

    wait_until(lambda: bool(events('"listening"')))
    address = json.loads(events('"listening"')[0])["http"]
    print(f"A model of {len(models[0]) / 1e6:.1f} MB on {len(NUMBERS + CATEGORIES)} columns")
    print(" rows  connections  requests/s    rows/s  median ms  p99 ms  failed")
    failed = sum(load(folder, address, rows, connections)
                 for rows, connections in [(1, 1), (1, 16), (1, 128), (100, 16)])
    failed += load(folder, address, 1, 16, replace)
    reloads = len(events("model_loaded")) - 1
    print(f"{reloads} files were loaded, and {len(events('model_refused'))} refused")
    return 1 if failed or not reloads else 0


def main(program: Path) -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "spec.yaml").write_text(SPEC)
        (folder / "train.jsonl").write_text("\n".join(map(json.dumps, make_rows(5000))) + "\n")
        models = [fit(program, folder, seed) for seed in (1, 2)]
        with open(folder / "log", "wb") as log, subprocess.Popen(
                [program, "serve", "m.accrete", "--listen", "127.0.0.1:0", "--token-file", "token"],
                cwd=folder, stderr=log) as server:
            try:
                return measure(folder, models)
            finally:
                server.terminate()


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
