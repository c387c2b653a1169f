"""Compares accrete's training speed with PyTorch's on two convolutional nets.

Both train on shuffled batches of 64 images of 28 x 28 bytes, with momentum on cross-entropy, and
both time the steps alone. PyTorch gets the faster of its two memory layouts. On two cores it has
two threads, and accrete trains two nets at once, as a search does. Exits 1 unless accrete is at
least as fast everywhere. GFLOP/s count three products for each multiplication of the forward pass.
"""

import ctypes
import json
import os
import statistics
import subprocess
import sys
import time
from typing import NamedTuple

import torch
from torch import nn

ROWS = 4096
BATCH = 64
WARM_UP_STEPS = 5
RATE = 0.01
REPEATS = 3


class Net(NamedTuple):
    name: str
    stages: tuple[tuple[int, ...], ...]  # The filters of the convolutions before each pool.
    normalises: bool
    hidden: int
    steps: int


NETS = (
    Net("tutorial: 16, dense 64", ((16,),), False, 64, 200),
    Net("32, 64-64, norms, dense 128", ((32,), (64, 64)), True, 128, 15),
)


def accrete_options(net: Net) -> str:
    kinds: list[dict[str, object]] = [{"input": {}}]
    for stage in net.stages:
        for filters in stage:
            kinds.append({"convolution": {"filters": filters}})
            if net.normalises:
                kinds.append({"batch_norm": {}})
            kinds.append({"activation": "relu"})
        kinds.append({"pool": {"size": 2}})
    kinds += [
        {"flatten": {}},
        {"dense": {"units": net.hidden, "activation": "relu"}},
        {"dense": {}},
    ]
    layers: list[dict[str, object]] = [
        {"name": f"layer_{place}", "inputs": [f"layer_{place - 1}"] if place else [], **kind}
        for place, kind in enumerate(kinds)
    ]
    optimizer = {"kind": "momentum", "learning_rate": RATE}
    return json.dumps({"layers": layers, "batch_size": BATCH, "optimizer": optimizer})


def pytorch_model(net: Net) -> nn.Module:
    model, channels, side = nn.Sequential(), 1, 28
    for stage in net.stages:
        for filters in stage:
            model.append(nn.Conv2d(channels, filters, 3, padding=1))
            if net.normalises:
                model.append(nn.BatchNorm2d(filters))
            model.append(nn.ReLU(inplace=True))
            channels = filters
        model.append(nn.MaxPool2d(2))
        side //= 2
    model.extend([nn.Flatten(), nn.Linear(side * side * channels, net.hidden)])
    return model.extend([nn.ReLU(inplace=True), nn.Linear(net.hidden, 10)])


def accrete_rate(program: str, net: Net, cores: int) -> tuple[float, int, str]:
    """Returns the examples per second, the multiplications of one, and the kernels that ran."""
    command = [program, accrete_options(net), str(net.steps)]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(cores)]
    reports = [run.communicate()[0].split() for run in runs]
    if any(run.returncode for run in runs):
        sys.exit(f"{program} failed")
    _, parameters, multiplications, kernels = reports[0]
    tensors = pytorch_model(net).state_dict().values()
    if int(parameters) != sum(each.numel() for each in tensors if each.is_floating_point()):
        sys.exit(f"The two sides of '{net.name}' are not the same net")
    return sum(float(report[0]) for report in reports), int(multiplications), kernels


def pytorch_rate(net: Net, layout: torch.memory_format) -> float:
    """Returns the examples per second."""
    model = pytorch_model(net).to(memory_format=layout)
    optimizer = torch.optim.SGD(model.parameters(), lr=RATE, momentum=0.9, fused=True)
    images = torch.randint(256, (ROWS, 1, 28, 28), dtype=torch.uint8)
    labels = torch.randint(10, (ROWS,))
    for step, rows in enumerate(torch.randint(ROWS, (WARM_UP_STEPS + net.steps, BATCH))):
        if step == WARM_UP_STEPS:
            start = time.perf_counter()
        optimizer.zero_grad()
        batch = (images[rows] / 255).to(memory_format=layout)
        nn.functional.cross_entropy(model(batch), labels[rows]).backward()
        optimizer.step()
    return net.steps * BATCH / (time.perf_counter() - start)


def keep_freed_memory() -> None:
    """Otherwise glibc hands PyTorch's buffers back after each step, and it pays in page faults."""
    trim_threshold, most_mappings = -1, -4  # From malloc.h.
    libc = ctypes.CDLL(None)
    libc.mallopt(trim_threshold, 1 << 30)
    libc.mallopt(most_mappings, 0)


def compare(program: str, net: Net, cores: int) -> float:
    """Prints a row, and returns its ratio."""
    torch.set_num_threads(cores)
    ours, first, last = [], [], []
    for _ in range(REPEATS):
        rate, multiplications, kernels = accrete_rate(program, net, cores)
        ours.append(rate)
        first.append(pytorch_rate(net, torch.contiguous_format))
        last.append(pytorch_rate(net, torch.channels_last))
    rates = [statistics.median(turns) for turns in (ours, first, last)]
    ratio = rates[0] / max(rates[1:])
    figures = "".join(f"{rate:15.0f}" for rate in rates)
    gigaflops = rates[0] * 6 * multiplications / 1e9
    print(f"{net.name:30}{cores:6}{figures}{ratio:7.1f}{gigaflops:9.0f}  {kernels}", flush=True)
    return ratio


def main(program: str) -> int:
    torch.set_flush_denormal(True)
    keep_freed_memory()
    print(f"Examples per second, median of {REPEATS} turns each; PyTorch {torch.__version__}")
    sides = "".join(f"{side:>15}" for side in ("accrete", "PyTorch", "channels_last"))
    print(f"{'net':30}{'cores':>6}{sides}{'ratio':>7}{'GFLOP/s':>9}  kernels")
    core_counts = (1, 2)[: len(os.sched_getaffinity(0))]
    return int(min(compare(program, net, cores) for net in NETS for cores in core_counts) < 1)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
