"""Jobs on 500 labelled images that start from a featurizer, against jobs that start from nothing.

The jobs learn five of Fashion-MNIST's classes, and are scored on those classes' test images. One
featurizer is trained on the other five classes, and one on other images of all ten.
"""

import argparse
import gzip
import json
import random
import statistics
import struct
import tempfile
import zipfile
from pathlib import Path

from commands import run

SIDE = 28
JOB_CLASSES = {1, 4, 6, 7, 9}  # Trouser, coat, shirt, sneaker and boot.
LABELLED = 500
SEEDS = range(5)
SOURCES = ["other classes", "other images"]

Example = tuple[bytes, int]


def read_examples(folder: Path, part: str) -> list[Example]:
    pixels = gzip.decompress((folder / f"{part}-images-idx3-ubyte.gz").read_bytes())[16:]
    labels = gzip.decompress((folder / f"{part}-labels-idx1-ubyte.gz").read_bytes())[8:]
    size = SIDE * SIDE
    return [(pixels[row * size:(row + 1) * size], label) for row, label in enumerate(labels)]


def to_npy(shape: tuple[int, ...], values: bytes) -> bytes:
    header = repr({"descr": "|u1", "fortran_order": False, "shape": shape}).ljust(117) + "\n"
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode() + values


def write_npz(path: Path, examples: list[Example]) -> None:
    images, labels = zip(*examples)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("image.npy", to_npy((len(images), SIDE, SIDE, 1), b"".join(images)))
        archive.writestr("label.npy", to_npy((len(labels),), bytes(labels)))


class Bench:
    def __init__(self, program: Path, folder: Path) -> None:
        self.program = program.resolve()
        self.folder = folder

    def run(self, *words: str) -> str:
        return run(self.program, *words, folder=self.folder)

    def fit(self, examples: list[Example], out: str, *flags: str) -> None:
        write_npz(self.folder / "train.npz", examples)
        self.run("fit", "train.npz", "--label", "label", "--task", "multiclass", "--out", out,
                 *flags)

    def accuracy(self, model: str) -> float:
        """In percent."""
        scores = json.loads(self.run("evaluate", model, "test.npz", "--json"))
        return 100 * float(scores["accuracy"])


def list_starts() -> dict[str, list[str]]:
    starts: dict[str, list[str]] = {"nothing": []}
    for source in SOURCES:
        starts[f"{source}, frozen"] = ["--featurizer", source]
        starts[f"{source}, fine-tuned"] = ["--featurizer", source, "--fine-tune"]
    return starts


def describe_gains(accuracies: list[float], baseline: list[float]) -> str:
    gains = [one - other for one, other in zip(accuracies, baseline)]
    error = statistics.stdev(gains) / len(gains) ** 0.5
    return (f"{statistics.mean(gains):+.2f} ± {error:.2f} points, "
            f"better with {sum(gain > 0 for gain in gains)} of {len(gains)} seeds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--source-time", default="30s")
    parser.add_argument("--time", default="4s", help="of each job")
    options = parser.parse_args()

    training = read_examples(options.data, "train")
    half = len(training) // 2
    sources = {
        "other classes": [one for one in training if one[1] not in JOB_CLASSES],
        "other images": training[:half],
    }
    unseen = [one for one in training[half:] if one[1] in JOB_CLASSES]
    test = [one for one in read_examples(options.data, "t10k") if one[1] in JOB_CLASSES]
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.program, Path(folder))
        write_npz(bench.folder / "test.npz", test)
        for source, examples in sources.items():
            bench.fit(examples, source, "--time", options.source_time)
            print(f"'{source}' had {options.source_time} on {len(examples)} images of "
                  f"{len({label for _, label in examples})} classes.")
        print(f"Accuracy on {len(test)} test images after {options.time} on {LABELLED}, by seed:")
        baseline: list[float] = []
        for start, flags in list_starts().items():
            accuracies = []
            for seed in SEEDS:
                examples = random.Random(seed).sample(unseen, LABELLED)
                bench.fit(examples, "new", "--time", options.time, f"--seed={seed}", *flags)
                accuracies.append(bench.accuracy("new"))
            print(f"{start:26}", *(f"{one:.2f}" for one in accuracies),
                  f" mean {statistics.mean(accuracies):.2f}% ",
                  describe_gains(accuracies, baseline) if baseline else "", flush=True)
            baseline = baseline or accuracies


if __name__ == "__main__":
    main()
