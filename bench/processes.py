"""Real coordinators, workers and parameter servers for the benchmarks."""

import contextlib
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from commands import run


class Cluster:
    """A coordinator in a folder, and whatever else is started there."""

    def __init__(self, program: str, folder: Path) -> None:
        self.program = program
        self.folder = folder
        self.log = folder / "log"
        self.processes: list[subprocess.Popen[bytes]] = []
        self.peak = 0.0
        self.start_coordinator()

    def join(self, role: str, *flags: str) -> "subprocess.Popen[bytes]":
        """Starts a worker or a ps, and waits until the coordinator has heard of it."""
        event = "worker_joined" if role == "worker" else "server_joined"
        before = len(self.events(event))
        process = self.start(role, "--connect", f"state/{role}.json", *flags, log=f"{role}.log")
        wait_until(lambda: len(self.events(event)) > before)
        return process

    def start(self, *words: str, log: str = "client.log") -> "subprocess.Popen[bytes]":
        with open(self.folder / log, "ab") as errors:
            process = subprocess.Popen(
                [self.program, *words], cwd=self.folder, stdout=subprocess.PIPE, stderr=errors)
        self.processes.append(process)
        return process

    def run(self, *words: str, user: str = "state/client") -> str:
        return run(self.program, *words, "--connect", f"{user}.json", folder=self.folder).strip()

    def start_coordinator(self) -> None:
        starts = len(self.events("listening"))
        self.coordinator = self.start(
            "coordinator", "--state", "state", "--listen", "127.0.0.1:0", log="log")
        wait_until(lambda: len(self.events("listening")) > starts)

    def kill_and_restart(self) -> None:
        self.peak_memory()
        self.coordinator.kill()
        self.coordinator.wait()
        self.start_coordinator()

    def events(self, name: str) -> list[dict[str, float]]:
        # The last line may be half written.
        lines = self.log.read_text().split("\n")[:-1] if self.log.exists() else []
        return [json.loads(line) for line in lines if f'"event":"{name}"' in line]

    def counter(self, file: str, name: str) -> int:
        lines = Path(f"/proc/{self.coordinator.pid}/{file}").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(name + ":"))

    def processor_seconds(self) -> float:
        fields = Path(f"/proc/{self.coordinator.pid}/stat").read_text().rsplit(")", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_memory(self) -> float:
        """The most that any of the coordinators has had resident, mapped files included."""
        self.peak = max(self.peak, self.counter("status", "VmHWM") * 1024)
        return self.peak


@contextlib.contextmanager
def cluster_of(program: str) -> Iterator[Cluster]:
    with tempfile.TemporaryDirectory() as folder:
        cluster = Cluster(str(Path(program).resolve()), Path(folder))
        try:
            yield cluster
        finally:
            for process in cluster.processes:
                process.kill()
                process.wait()


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 300
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the cluster is stuck")
        time.sleep(0.002)
