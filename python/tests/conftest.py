import json
import os
import subprocess
import time
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from browser import Browser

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
    """A coordinator and some workers, each a process."""

    def __init__(self, state, workers=2, live=None):
        self.state = state
        self.connection = state / "client.json"
        self.log = state.with_suffix(".log")
        self.live = live
        self.start_coordinator("127.0.0.1:0")
        self.workers = []
        for _ in range(workers):
            self.start_worker()

    def start_coordinator(self, address=None):
        """By default where it was before."""
        flags = ["--listen", address or self.logged("listening")["address"]]
        flags += ["--live", self.live] if self.live else []
        with self.log.open("w") as log:
            self.coordinator = self._start("coordinator", "--state", self.state, *flags, log=log)
        while not self.logged("live_page" if self.live else "listening"):
            assert self.coordinator.poll() is None, self.log.read_text()
            time.sleep(0.02)
        if self.live:
            self.url = self.logged("live_page")["url"]
            self.live = f"{self.live.rpartition(':')[0]}:{urlsplit(self.url).port}"

    def start_worker(self):
        connection = self.state / "worker.json"
        self.workers.append(self._start("worker", "--connect", connection, "--slots", "1"))

    def kill_coordinator(self):
        self.coordinator.kill()
        self.coordinator.wait()

    def crash_coordinator(self):
        self.kill_coordinator()
        self.start_coordinator()

    def logged(self, event):
        """The coordinator's first line on that event, or None."""
        whole_lines = self.log.read_text().split("\n")[:-1]
        entries = (json.loads(line) for line in whole_lines if line.startswith("{"))
        return next((entry for entry in entries if entry["event"] == event), None)

    def stop(self):
        for process in [*self.workers, self.coordinator]:
            process.terminate()
            process.wait()

    def _start(self, *arguments, log=subprocess.DEVNULL):
        return subprocess.Popen([find_program()[0], *map(os.fspath, arguments)], stderr=log)


@pytest.fixture
def cluster(tmp_path):
    started = Cluster(tmp_path / "state")
    yield started
    started.stop()


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    started = Browser(tmp_path_factory.mktemp("chromium"))
    yield started
    started.driver.quit()


@pytest.fixture
def browser(chromium):
    """Headless Chromium, with a fresh tab."""
    chromium.reset()
    return chromium
