"""Compares accrete's training speed with single-threaded PyTorch's on three MLPs.

Both train SiLU layers with AdamW on squared error, over shuffled batches of the same size.
Exits 1 unless accrete is faster on all three. GFLOP/s count the matrix products alone.
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import torch

ROWS = 16384
REPEATS = 5


class Shape(NamedTuple):
    inputs: int
    layers: int
    width: int
    batch: int
    epochs: int


SHAPES = (Shape(32, 2, 32, 32, 8), Shape(64, 2, 64, 256, 24), Shape(64, 3, 256, 256, 8))


def operations(shape: Shape) -> int:
    """For one example. The first layer has no gradient to pass back."""
    later_weights = (shape.layers - 1) * shape.width**2 + shape.width
    return 4 * shape.inputs * shape.width + 6 * later_weights


def accrete_rate(program: str, shape: Shape) -> tuple[float, str]:
    """Returns the examples per second, and the kernels that ran."""
    command = [program, *map(str, (ROWS, *shape))]
    rate, kernels = subprocess.check_output(command, text=True).split()
    return float(rate), kernels


def pytorch_rate(shape: Shape) -> float:
    """Returns the examples per second."""
    widths = [shape.inputs] + [shape.width] * shape.layers
    net = torch.nn.Sequential()
    for inputs, units in zip(widths, widths[1:]):
        net.extend([torch.nn.Linear(inputs, units), torch.nn.SiLU()])
    net.append(torch.nn.Linear(shape.width, 1))
    optimizer = torch.optim.AdamW(net.parameters(), lr=1e-3, weight_decay=0.01, fused=True)
    features = torch.randn(ROWS, shape.inputs)
    labels = features[:, :1] * features[:, 1:2]

    start = time.perf_counter()
    for _ in range(shape.epochs):
        for rows in torch.randperm(ROWS).split(shape.batch):
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(net(features[rows]), labels[rows]).backward()
            optimizer.step()
    return ROWS * shape.epochs / (time.perf_counter() - start)


def main(program: str) -> int:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    print(f"Examples per second, median of {REPEATS} turns each; PyTorch {torch.__version__}")
    peak = float(subprocess.check_output([Path(program).with_name("bench_peak")]))
    print(f"One core's peak is {peak:.0f} GFLOP/s")
    print(f"{'net':32}{'accrete':>12}{'PyTorch':>12}{'ratio':>8}{'GFLOP/s':>9}  kernels")
    ratios = []
    for shape in SHAPES:
        turns = [(*accrete_rate(program, shape), pytorch_rate(shape)) for _ in range(REPEATS)]
        ours = statistics.median(turn[0] for turn in turns)
        theirs = statistics.median(turn[2] for turn in turns)
        ratios.append(ours / theirs)
        name = f"{shape.inputs} inputs, {shape.layers} x {shape.width}, batch {shape.batch}"
        gigaflops = ours * operations(shape) / 1e9
        figures = f"{ours:12.0f}{theirs:12.0f}{ratios[-1]:8.1f}{gigaflops:9.0f}"
        print(f"{name:32}{figures}  {turns[0][1]}", flush=True)
    return int(min(ratios) <= 1)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
