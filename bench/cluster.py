"""Measures how a job scales with workers, and a coordinator with very many of them.

Usage: cluster.py BUILD round-robin|replication|fleet|replay. It exits 1 if a bound is missed.
"""

import math
import os
import random
import statistics
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

from processes import Cluster, cluster_of, wait_until

TURNS = 3
WORKERS_PER_PROCESS = 50


def write_table(path: Path, rows: int, columns: int) -> None:
    """A binary label that depends on sums, products and a wave of the columns."""
    source = random.Random(1)
    with open(path, "w") as out:
        print(*(f"x{i}" for i in range(columns)), "y", sep=",", file=out)
        for _ in range(rows):
            x = [source.gauss(0, 1) for _ in range(columns)]
            score = x[0] * x[1] + math.sin(2 * x[2]) + sum(x[3:8]) / 3 + source.gauss(0, 0.7)
            print(*(f"{value:.3f}" for value in x), int(score > 0), sep=",", file=out)


def submit(cluster: Cluster, spec: str) -> str:
    (cluster.folder / "spec.yaml").write_text(spec)
    return cluster.run("submit", "table.csv", "--label", "y", "--spec", "spec.yaml")


def time_job(cluster: Cluster, spec: str, workers: int) -> float:
    """From the submit to the end of the wait, on new workers that are each held to one core."""
    cores = sorted(os.sched_getaffinity(0))
    started = []
    for core in cores[:workers]:
        os.sched_setaffinity(0, {core})
        started.append(cluster.join("worker"))
    os.sched_setaffinity(0, cores)
    start = time.perf_counter()
    cluster.run("wait", submit(cluster, spec))
    seconds = time.perf_counter() - start
    for worker in started:
        worker.terminate()
        worker.wait()
    return seconds


def compare(cluster: Cluster, alone: str, pairs: dict[str, str], bound: float) -> bool:
    """Times the spec `alone` on one worker and each of `pairs` on two, in alternating turns."""
    runs = {"one worker": (alone, 1)} | {name: (spec, 2) for name, spec in pairs.items()}
    turns = [[time_job(cluster, *run) for run in runs.values()] for _ in range(TURNS)]
    medians: list[float] = [statistics.median(times) for times in zip(*turns)]
    for name, seconds in zip(runs, medians):
        print(f"{name:28} {seconds:5.1f} s  {medians[0] / seconds:.2f}x")
    return medians[0] / max(medians[1:]) >= bound


def round_robin(cluster: Cluster) -> bool:
    write_table(cluster.folder / "table.csv", 10_000, 12)
    spec = "iterations: 4"
    return compare(cluster, spec, {"two workers": spec}, 1.8)


def replication(cluster: Cluster) -> bool:
    """The one worker has no server to talk to. Each run takes the same batches."""
    write_table(cluster.folder / "table.csv", 82_000, 32)
    cluster.join("ps")
    alone = ("iterations: 1\nfolds: 1\ngenerator: {pool: {builders: {name: net, net: "
             "{hidden: [512, 512, 512], batch_size: 4096, epochs: 8}}}}\n")
    placement = "placement: {replication: {replicas: 2, staleness: %d}}"
    pairs = {"two, synchronous": alone + placement % 0, "two, asynchronous": alone + placement % 2}
    return compare(cluster, alone, pairs, 1.5)


def fleet(cluster: Cluster) -> bool:
    workers, task_seconds, settling, span = 1000, 1.25, 10, 30
    write_table(cluster.folder / "table.csv", 1000, 8)
    program = Path(cluster.program).with_name("bench_fleet")
    # The threads of one process would spend longer waking each other than calling the coordinator.
    for _ in range(workers // WORKERS_PER_PROCESS):
        cluster.processes.append(subprocess.Popen(
            [program, cluster.folder / "state", str(WORKERS_PER_PROCESS), str(task_seconds)]))
    wait_until(lambda: len(cluster.events("worker_joined")) >= workers)
    builders = ", ".join(f"b{number}: {{net: {{}}}}" for number in range(100))
    submit(cluster, "{iterations: 1000, folds: 10, lookahead: 3, generator: {pool: {builders: {"
           + builders + "}}}}")
    time.sleep(settling)
    start, used = time.time(), cluster.processor_seconds()
    time.sleep(span)
    used = cluster.processor_seconds() - used
    asked = time.perf_counter()
    cluster.run("status")
    latency = time.perf_counter() - asked
    ends = [datetime.fromisoformat(str(done["time"])).timestamp()
            for done in cluster.events("task_done")]
    rate = sum(start <= end < start + span for end in ends) / span
    lost = len(cluster.events("lease_expired")) + len(cluster.events("worker_left"))
    print(f"{workers} workers could do {workers / task_seconds:.0f} tasks a second and did "
          f"{rate:.0f}; {lost} leases or workers lost")
    print(f"coordinator: {used / span:.2f} cores, {cluster.peak_memory() / 1e6:.0f} MB, "
          f"{cluster.counter('status', 'Threads')} threads, status in {latency:.2f} s")
    return rate >= 500 and lost == 0


def replay(cluster: Cluster) -> bool:
    write_table(cluster.folder / "table.csv", 7000, 12)
    program = str(Path(cluster.program).with_name("bench_replay"))
    command = [program, "state", "table.csv", "y", "{iterations: 200, lookahead: 48}", "64"]
    return subprocess.run(command, cwd=cluster.folder).returncode == 0


def main() -> int:
    benchmarks = {
        "round-robin": round_robin, "replication": replication, "fleet": fleet, "replay": replay}
    with cluster_of(sys.argv[1] + "/accrete") as cluster:
        return 0 if benchmarks[sys.argv[2]](cluster) else 1


if __name__ == "__main__":
    sys.exit(main())
