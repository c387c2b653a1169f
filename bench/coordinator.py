"""Measures a coordinator under large transfers and under many short jobs.

Usage: coordinator.py ACCRETE transfer|load. It exits 1 if the coordinator misses a bound.
"""

import hashlib
import random
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from processes import Cluster, cluster_of, wait_until

MEGA = 1e6


def write_noise(path: Path, rows: int, columns: int, seed: int) -> None:
    source = random.Random(seed)
    cells = [f"{source.random():.5f}" for _ in range(100_000)]
    with open(path, "w") as out:
        print(*(f"x{i}" for i in range(columns)), "y", sep=",", file=out)
        for _ in range(rows):
            print(",".join(source.choices(cells, k=columns + 1)), file=out)


def finish(process: "subprocess.Popen[bytes]") -> str:
    out = process.communicate()[0]
    if process.returncode != 0:
        raise RuntimeError(f"{process.args!r} exited with {process.returncode}")
    return out.decode().strip()


def upload(cluster: Cluster) -> float:
    """Returns the share of the table that was not sent again after a kill."""
    write_noise(cluster.folder / "big.csv", 2_500_000, 50, seed=1)
    (cluster.folder / "big.yaml").write_text(
        "generator: {pool: {builders: {name: linear, net: {epochs: 1}, max_rows: 100000}}}")
    submit = cluster.start("submit", "big.csv", "--label", "y", "--iterations", "1",
                           "--spec", "big.yaml", "--connect", "state/client.json")
    drafts = cluster.folder / "state/drafts"
    wait_until(lambda: any(draft.stat().st_size > 500 * MEGA for draft in drafts.iterdir()))
    cluster.kill_and_restart()
    cluster.run("wait", finish(submit))
    size = max(blob.stat().st_size for blob in (cluster.folder / "state/blobs").iterdir())
    kept = cluster.events("upload_resumed")[0]["offset"]
    print(f"table: {(cluster.folder / 'big.csv').stat().st_size / MEGA:.0f} MB of CSV, "
          f"{size / MEGA:.0f} MB uploaded, resumed at {kept / MEGA:.0f} MB")
    return kept / size


def download(cluster: Cluster) -> float:
    """The same for a model, or 0 if it differs from one that came down undisturbed."""
    write_noise(cluster.folder / "forest.csv", 30_000, 4, seed=2)
    (cluster.folder / "forest.yaml").write_text(
        "{folds: 2, generator: {pool: {builders: {name: forest, extra_trees: "
        "{trees: 360, min_split_rows: 2}}}}}")
    job = cluster.run(
        "submit", "forest.csv", "--label", "y", "--iterations", "1", "--spec", "forest.yaml")
    cluster.run("wait", job)
    cluster.run("download", job, "--out", "whole")
    read = cluster.counter("io", "rchar")
    second = cluster.start("download", job, "--out", "resumed", "--connect", "state/client.json")
    wait_until(lambda: cluster.counter("io", "rchar") > read + 100 * MEGA)
    cluster.kill_and_restart()
    finish(second)
    models = [(cluster.folder / name).read_bytes() for name in ("whole", "resumed")]
    kept = cluster.events("download_resumed")[0]["offset"]
    print(f"model: {len(models[0]) / MEGA:.0f} MB, resumed at {kept / MEGA:.0f} MB, SHA-256",
          *(hashlib.sha256(model).hexdigest()[:12] for model in models))
    return kept / len(models[0]) if models[0] == models[1] else 0


def transfer(cluster: Cluster) -> bool:
    idle = cluster.peak_memory()
    kept = min(upload(cluster), download(cluster))
    peak = cluster.peak_memory()
    print(f"coordinator: {idle / MEGA:.0f} MB idle, {peak / MEGA:.0f} MB at its peak")
    return kept > 0.25 and peak < 4 * idle


def load(cluster: Cluster) -> bool:
    clients, jobs_per_round, rounds = 20, 100, 5
    (cluster.folder / "short.yaml").write_text(
        "{folds: 3, iterations: 2, generator: {simple_dnn: {}}}")
    for client in range(clients):
        cluster.run("token", "create", f"user{client}")

    def run_jobs(client: int, first: int) -> None:
        user = f"user{client}"
        for number in range(first + client, first + jobs_per_round, clients):
            write_noise(cluster.folder / f"{user}.csv", 300, 5, seed=number)
            job = cluster.run(
                "submit", f"{user}.csv", "--label", "y", "--spec", "short.yaml", user=user)
            cluster.run("wait", job, user=user)
            cluster.run("download", job, "--out", f"{user}.accrete", user=user)

    def time_status() -> float:
        start = time.perf_counter()
        cluster.run("status")
        return time.perf_counter() - start

    print("jobs  memory  descriptors  status")
    samples = []
    for first in range(0, rounds * jobs_per_round, jobs_per_round):
        with ThreadPoolExecutor(clients) as pool:
            list(pool.map(run_jobs, range(clients), [first] * clients))
        latency = statistics.median(time_status() for _ in range(41))
        time.sleep(1)
        memory = cluster.counter("status", "VmRSS") * 1024 / MEGA
        descriptors = len(list(Path(f"/proc/{cluster.coordinator.pid}/fd").iterdir()))
        samples.append((memory, descriptors, latency))
        print(f"{first + jobs_per_round:4} {memory:4.0f} MB {descriptors:12} "
              f"{1e3 * latency:4.0f} ms")
    ratios = [last / first for first, last in zip(samples[0], samples[-1])]
    print("last over first:", *(f"{ratio:.2f}" for ratio in ratios))
    return max(ratios) < 1.25


def main() -> int:
    with cluster_of(sys.argv[1]) as cluster:
        cluster.join("worker")
        return 0 if {"transfer": transfer, "load": load}[sys.argv[2]](cluster) else 1


if __name__ == "__main__":
    sys.exit(main())
