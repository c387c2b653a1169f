import os
import subprocess
import time

import numpy as np
import pandas as pd
import pytest

from accrete._process import find_program

QUICK = {
    "folds": 2,
    "generator": {
        "pool": {
            "builders": {
                "trees": {"boosted_trees": {"depth": 3, "rounds": 60, "learning_rate": 0.3}}
            }
        }
    },
}


def houses(rows, seed=0):
    """Numbers with gaps, a numeric code and categories, and a label of each kind."""
    random = np.random.default_rng(seed)
    area = random.uniform(40, 200, rows)
    rooms = 1 + (area / 40 + random.random(rows)).astype(int)
    district = random.integers(0, 4, rows)
    street = random.integers(0, 25, rows)
    price = area * (2 + district + street % 2) * random.lognormal(0, 0.1, rows)
    return pd.DataFrame(
        {
            "area": np.where(random.random(rows) < 0.05, np.nan, area),
            "rooms": rooms,
            "district": [["north", "Süd", "east", ""][d] for d in district],
            "street": [f"s{s}" for s in street],
            "zip": 1000 + 7 * street,
            "garden": random.random(rows) < 0.3,
            "price": price,
            "sold": np.where(price * random.lognormal(0, 0.2, rows) < 400, "yes", "no"),
            "band": np.array(["low", "mid", "high"])[np.digitize(price, [350, 550])],
            "visits": random.poisson(1 + 2 * district),
            "amenities": [
                "|".join(["lift"] * int(a > 130) + ["metro"] * int(d < 2))
                for a, d in zip(area, district, strict=True)
            ],
        }
    )


FEATURES = ["area", "rooms", "district", "street", "zip", "garden"]


@pytest.fixture
def cli(tmp_path):
    """Runs the program in the test's folder."""

    def run(*arguments, status=0):
        done = subprocess.run(
            [find_program()[0], *map(str, arguments)], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == status, done.stderr
        return done

    return run


class Cluster:
    """A coordinator and two workers, each a process."""

    def __init__(self, state):
        self.state = state
        self.connection = state / "client.json"
        self.coordinator = self._start("coordinator", "--state", state, "--listen", "127.0.0.1:0")
        while not all((state / f"{role}.json").exists() for role in ("client", "worker")):
            assert self.coordinator.poll() is None
            time.sleep(0.02)
        worker = ("worker", "--connect", state / "worker.json", "--slots", "1")
        self.workers = [self._start(*worker) for _ in range(2)]

    def crash_coordinator(self):
        address = pd.read_json(self.connection, typ="series")["address"]
        self.coordinator.kill()
        self.coordinator.wait()
        self.coordinator = self._start("coordinator", "--state", self.state, "--listen", address)

    def stop(self):
        for process in [*self.workers, self.coordinator]:
            process.terminate()
            process.wait()

    def _start(self, *arguments):
        return subprocess.Popen(
            [find_program()[0], *map(os.fspath, arguments)], stderr=subprocess.DEVNULL
        )


@pytest.fixture
def cluster(tmp_path):
    started = Cluster(tmp_path / "state")
    yield started
    started.stop()
