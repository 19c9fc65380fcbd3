import io
import json

import cv2
import numpy as np
import pytest

import imgmean
from tests.support.programs import run
from tests.support.records import blob, noise, number
from tests.support.reference import mean_file

MEAN = np.float32(noise(3, 6, 7))
LEGACY = number(1, 1) + number(2, 3) + number(3, 6) + number(4, 7)


def shape(*dims):
    return blob(7, blob(1, bytes(dims)))


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


FLOATS = blob(5, MEAN.tobytes())
VARIANTS = {
    "legacy": LEGACY + FLOATS,
    "shape": FLOATS + shape(1, 3, 6, 7),
    "3-D shape": FLOATS + shape(3, 6, 7),
    "legacy wins": LEGACY + FLOATS + shape(1, 7, 6, 3),
    "doubles win": LEGACY + blob(5, bytes(MEAN.nbytes)) + blob(8, np.float64(MEAN).tobytes()),
    "with a diff": LEGACY + FLOATS + blob(6, bytes(MEAN.nbytes)),
    **{
        f"NVCaffe {dtype}": shape(1, 3, 6, 7)
        + number(10, code)
        + blob(12, MEAN.astype(dtype).tobytes())
        for code, dtype in enumerate(["<f8", "<f4", "<f2"])
    },
    "vector": blob(1, LEGACY + FLOATS),
    "npy": npy(np.float64(MEAN)[np.newaxis]),
    "npy, channels last": npy(MEAN.transpose(1, 2, 0)),
}


@pytest.mark.parametrize("content", VARIANTS.values(), ids=VARIANTS)
def test_every_variant_is_read(content, tmp_path):
    (tmp_path / "mean").write_bytes(content)
    np.testing.assert_array_equal(imgmean.read_mean(tmp_path / "mean"), MEAN, strict=True)


def test_c3ds_mean_is_recognised(tmp_path):
    dims = b"".join(number(field, size) for field, size in enumerate([1, 3, 2, 3, 7], 1))
    (tmp_path / "mean").write_bytes(dims + blob(6, MEAN.tobytes()))
    done = run("imgmean", "show", tmp_path / "mean")
    assert (done.returncode, "C3D's mean of a video, with 2 frames of 3x7" in done.stderr) == (
        1,
        True,
    )


def test_show(tmp_path):
    (tmp_path / "mean").write_bytes(VARIANTS["vector"])
    assert run("imgmean", "show", "mean", cwd=tmp_path).stdout.startswith("mean: 3x6x7\n")
    shown = json.loads(run("imgmean", "show", "mean", "--json", cwd=tmp_path).stdout)
    assert (shown["shape"], shown["stored_as"]) == ([3, 6, 7], "BlobProtoVector of one BlobProto")
    assert shown["channel_mean"] == pytest.approx(MEAN.mean(axis=(1, 2)))


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], MEAN),
        (["--crop", "3x4"], MEAN[:, 1:4, 1:5]),
        (["--resize", "9x2"], np.stack([cv2.resize(plane, (2, 9)) for plane in MEAN])),
    ],
    ids=["plain", "crop", "resize"],
)
def test_convert(flags, expected, tmp_path):
    (tmp_path / "mean").write_bytes(VARIANTS["3-D shape"])
    run("imgmean", "convert", "mean", "out", *flags, cwd=tmp_path, check=True)
    assert (tmp_path / "out").read_bytes() == mean_file([expected])


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("out --crop 9x9", 1),
        ("notes", 1),
        ("mean --crop 2x2", 1),
        ("out --crop 2x2 --resize 2x2", 2),
        ("out --crop 2x", 2),
    ],
)
def test_what_convert_refuses(words, status, tmp_path):
    (tmp_path / "mean").write_bytes(VARIANTS["legacy"])
    (tmp_path / "notes").write_text("mine")
    done = run("imgmean", "convert", "mean", *words.split(), cwd=tmp_path)
    assert (done.returncode, done.stderr[:9]) == (status, "imgmean: ")
    assert ((tmp_path / "notes").read_text(), (tmp_path / "out").exists()) == ("mine", False)
