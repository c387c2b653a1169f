"""Files that NumPy, Pillow, protobuf and TensorBoard wrote must give back their cells.

A net's answers depend on every value, so two files have the same cells if it answers alike.
"""

import base64
import gzip
import io
import json
import subprocess

import numpy as np
import pandas as pd
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format
from PIL import Image, ImageOps
from tensorboard.summary.writer.record_writer import RecordWriter

from accrete._process import find_program

EXAMPLE = """
name: "example.proto" package: "tensorflow" syntax: "proto3"
message_type { name: "BytesList" field { name: "value" number: 1 label: 3 type: TYPE_BYTES } }
message_type { name: "FloatList" field { name: "value" number: 1 label: 3 type: TYPE_FLOAT } }
message_type { name: "Int64List" field { name: "value" number: 1 label: 3 type: TYPE_INT64 } }
message_type {
  name: "Feature" oneof_decl { name: "kind" }
  field { name: "bytes_list" number: 1 type_name: "BytesList" oneof_index: 0 }
  field { name: "float_list" number: 2 type_name: "FloatList" oneof_index: 0 }
  field { name: "int64_list" number: 3 type_name: "Int64List" oneof_index: 0 }
}
message_type {
  name: "Features" field { name: "feature" number: 1 label: 3 type_name: "FeatureEntry" }
  nested_type {
    name: "FeatureEntry" options { map_entry: true }
    field { name: "key" number: 1 type: TYPE_STRING }
    field { name: "value" number: 2 type_name: "Feature" }
  }
}
message_type { name: "Example" field { name: "features" number: 1 type_name: "Features" } }
"""
POOL = descriptor_pool.DescriptorPool()
POOL.Add(text_format.Parse(EXAMPLE, descriptor_pb2.FileDescriptorProto()))
Example = message_factory.GetMessageClass(POOL.FindMessageTypeByName("tensorflow.Example"))

SPEC = {"folds": 1, "generator": {"pool": {"builders": {"net": {"net": {"hidden": [8]}}}}}}


def example(**features):
    message = Example()
    for name, values in features.items():
        kind = {bytes: "bytes_list", float: "float_list", int: "int64_list"}[type(values[0])]
        getattr(message.features.feature[name], kind).value.extend(values)
    return message.SerializeToString()


def records(examples):
    file = io.BytesIO()
    writer = RecordWriter(file)
    for one in examples:
        writer.write(one)
    return file.getvalue()


def encoded(picture, form="PNG", **options):
    file = io.BytesIO()
    picture.save(file, form, **options)
    return file.getvalue()


def pictures(rows, seed):
    """Noise of 12 by 16 pixels, with a label that its top left corner's red gives."""
    random = np.random.default_rng(seed)
    images = random.integers(0, 256, (rows, 12, 16, 3), dtype=np.uint8)
    images[:, :6, :8, 0] = random.integers(0, 256, (rows, 1, 1))
    return images, images[:, 0, 0, 0] / 255


IMAGES = pictures(6, seed=1)[0]


class Judge:
    """A model of those pictures."""

    def __init__(self, folder):
        self.folder = folder
        for name, array in zip(["X", "y"], pictures(400, seed=0), strict=True):
            np.save(folder / name, array)
        (folder / "spec.json").write_text(json.dumps(SPEC))
        self.run("fit", "X.npy", "y.npy", "--label=label", "--spec=spec.json", "--iterations=1")

    def run(self, *arguments):
        command = [find_program()[0], *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def of_file(self, content):
        (self.folder / "rows").write_bytes(content)
        answers = self.run("predict", "model.accrete", "rows")
        return pd.read_csv(io.StringIO(answers))["prediction"].tolist()

    def of_array(self, array):
        file = io.BytesIO()
        np.save(file, array)
        return self.of_file(file.getvalue())

    def of_picture(self, picture):
        return self.of_array(np.asarray(picture.convert("RGB"))[None])


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    return Judge(tmp_path_factory.mktemp("judge"))


@pytest.fixture(scope="module")
def answers(judge):
    given = judge.of_array(IMAGES)
    assert np.corrcoef(given, IMAGES[:, 0, 0, 0])[0, 1] > 0.8
    return given


@pytest.mark.parametrize("dtype", ["<u2", ">i2", "<i4", ">u4", "<i8", "<f2", ">f4", "<f8", ">f8"])
def test_reads_every_dtype_in_both_orders(judge, answers, dtype):
    assert judge.of_array(IMAGES.astype(dtype)) == answers
    assert judge.of_array(np.asfortranarray(IMAGES.astype(dtype))) == answers


def test_reads_other_layouts_of_arrays(judge, answers):
    assert judge.of_array(IMAGES.transpose(0, 3, 1, 2)) == answers
    structured = np.zeros(len(IMAGES), [("größe", ">f8"), ("image", "u1", IMAGES.shape[1:])])
    structured["image"] = IMAGES
    assert judge.of_array(structured) == answers
    for save in [np.savez, np.savez_compressed]:
        file = io.BytesIO()
        save(file, other=np.arange(len(IMAGES)), image=IMAGES.reshape(len(IMAGES), -1))
        assert judge.of_file(file.getvalue()) == answers


def test_reads_pictures_spelled_as_text(judge, answers):
    files = [base64.b64encode(encoded(Image.fromarray(image))).decode() for image in IMAGES]
    for cells in [IMAGES.tolist(), IMAGES.reshape(len(IMAGES), -1).tolist(), files]:
        frame = pd.DataFrame({"row": range(len(cells)), "image": cells})
        assert judge.of_file(frame.to_csv().encode()) == answers
        assert judge.of_file(frame.to_json(orient="records", lines=True).encode()) == answers


@pytest.mark.parametrize(
    "values",
    [
        lambda image: [encoded(Image.fromarray(image))],
        lambda image: [image.tobytes()],
        lambda image: image.ravel().tolist(),
        lambda image: image.ravel().astype(float).tolist(),
    ],
    ids=["png", "raw", "integers", "floats"],
)
def test_reads_tfrecord_files(judge, answers, values):
    file = records(example(image=values(image), name=["é".encode()]) for image in IMAGES)
    assert judge.of_file(file) == answers
    assert judge.of_file(gzip.compress(file)) == answers


def test_refuses_a_damaged_record_by_its_position(cli, tmp_path):
    examples = [example(curve=[0.5] * (40 + i), y=[i % 2]) for i in range(9)]
    start, file = len(records(examples[:6])), records(examples)
    for place in [start, start + 9, start + 30, len(records(examples[:7])) - 1]:
        damaged = bytearray(file)
        damaged[place] ^= 4
        (tmp_path / "rows").write_bytes(damaged)
        refusal = cli("fit", "rows", "--label=y", status=2).stderr
        assert f"rows: record 7, at byte {start}, is damaged" in refusal
    (tmp_path / "rows").write_bytes(file[: start + 50])
    assert f"record 7, at byte {start}, is cut" in cli("fit", "rows", "--label=y", status=2).stderr


def test_fits_ragged_records_and_tags(cli, tmp_path):
    random = np.random.default_rng(0)
    rows = [
        example(curve=random.random(5 + i % 9).tolist(), tags=[7, 2**40][: 1 + i % 2], age=[-i])
        for i in range(60)
    ]
    (tmp_path / "rows").write_bytes(records(rows))
    (tmp_path / "spec.json").write_text(json.dumps(SPEC))
    cli("fit", "rows", "--label=tags", "--task=multilabel", "--spec=spec.json", "--iterations=1")
    answers = pd.read_csv(io.StringIO(cli("predict", "model.accrete", "rows", "--keep=age").stdout))
    assert f"proba_{2**40}" in answers
    assert answers["age"].tolist() == [-i for i in range(60)]


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGBA"])
def test_reads_each_kind_of_png(judge, mode):
    picture = Image.fromarray(IMAGES[0]).convert(mode)
    assert judge.of_file(encoded(picture)) == judge.of_picture(picture)


def test_reads_16_bits_as_8_and_transparency_as_white(judge):
    grey = IMAGES[0, :, :, 0]
    deep = Image.fromarray(grey.astype(np.uint16) * 257)
    assert judge.of_file(encoded(deep)) == judge.of_picture(Image.fromarray(grey))
    shows = grey[..., None] > 127
    clear = Image.fromarray(np.dstack([IMAGES[0], 255 * shows]).astype(np.uint8))
    assert judge.of_file(encoded(clear)) == judge.of_array(np.where(shows, IMAGES[:1], 255))


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
@pytest.mark.parametrize("progressive", [False, True])
def test_reads_each_kind_of_jpeg(judge, mode, progressive):
    file = encoded(Image.fromarray(IMAGES[0]).convert(mode), "JPEG", progressive=progressive)
    expected = judge.of_picture(Image.open(io.BytesIO(file)))
    assert judge.of_file(file) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_turns_photos_upright(judge, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    file = encoded(Image.fromarray(IMAGES[0]), "JPEG", exif=exif)
    expected = judge.of_picture(ImageOps.exif_transpose(Image.open(io.BytesIO(file))))
    assert judge.of_file(file) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("form", ["PNG", "JPEG"])
def test_shrinks_large_photos(judge, form):
    large = Image.fromarray(IMAGES[0]).resize((1601, 1203), Image.Resampling.BICUBIC)
    expected = judge.of_picture(large.resize((160, 120), Image.Resampling.BOX))
    assert judge.of_file(encoded(large, form)) == pytest.approx(expected, abs=0.01)


def test_refuses_pickled_objects(cli, tmp_path):
    np.save(tmp_path / "ragged", np.array([[1.0], [1.0, 2.0]], object))
    assert "pad sequences with NaN" in cli("fit", "ragged.npy", "--label=y", status=2).stderr
