"""A format that imgmean does not read is named, with the way to its images."""

import gzip
import pickle
import struct

import numpy as np
import pytest

import imgmean
from imgmean.core import errors
from imgmean.sources.table import open_source
from imgmean.storage.roots import Roots
from tests.support.records import blob, noise

EXAMPLE = blob(1, blob(1, blob(1, b"image") + blob(2, blob(1, blob(1, bytes(300))))))
TFRECORD = struct.pack("<QI", len(EXAMPLE), 0x12345678) + EXAMPLE + bytes(4)
NIFTI = struct.pack("<i", 348).ljust(344, b"\0") + b"n+1\0" + bytes(500)
FILES = [
    ("TFRecord", TFRECORD),
    ("TFRecord", gzip.compress(TFRECORD, mtime=0)),
    ("MXNet's RecordIO", struct.pack("<II", 0xCED7230A, 24) + bytes(24)),
    ("DICOM", bytes(128) + b"DICM\2\0\0\0UL"),
    ("DICOM", b"II*\0".ljust(128, b"\0") + b"DICM\2\0\0\0UL"),
    ("PyTorch's pickle", b"PK\3\4".ljust(30, b"\0") + b"train/data.pklFB"),
    ("NIfTI", NIFTI),
    ("NIfTI", gzip.compress(NIFTI, mtime=0)),
    ("MATLAB's .mat", b"MATLAB 5.0 MAT-file, Platform: GLNXA64".ljust(124) + b"\0\1IM"),
    *(
        ("a pickle", pickle.dumps({"data": noise(3, 9), "names": ["a.png"]}, n))
        for n in range(2, 6)
    ),
]


@pytest.mark.parametrize(("name", "content"), FILES, ids=[name for name, _ in FILES])
def test_a_file_and_its_folder(name, content, tmp_path):
    (file := tmp_path / "train" / "1" / "data").parent.mkdir(parents=True)
    file.write_bytes(content)
    (tmp_path / "README").write_text("These are scans.")
    for source, what in (file, "this"), (tmp_path, "train/1/data"):
        with pytest.raises(errors.UnknownFormatError) as raised:
            imgmean.compute(source, workers=0)
        cause, remedy = str(raised.value).splitlines()
        assert cause == f"{source}: {what} is {name}, which imgmean does not read."
        assert "imgmean.compute()" in remedy


@pytest.mark.parametrize("marker", [".zarray", ".zgroup", "zarr.json"])
def test_zarr(marker, tmp_path):
    (tmp_path / marker).write_text("{}")
    with pytest.raises(errors.UnknownFormatError, match="this is Zarr"):
        imgmean.compute(tmp_path, workers=0)


@pytest.mark.parametrize("line", ["0\t1.000000\tcat/a.jpg\n", "12\t4\t5\t0.1\t-1\ta b.png\r\n"])
def test_a_recordio_list(line, tmp_path):
    (tmp_path / "train.lst").write_text(3 * line)
    with pytest.raises(errors.UnknownFormatError, match="lst of MXNet's RecordIO"):
        imgmean.compute(tmp_path / "train.lst", workers=0)


def test_a_folder_that_is_too_large_for_a_glance(tmp_path):
    for index in range(300):
        (tmp_path / f"{index}.dcm").write_bytes(bytes(128) + b"DICM")
    with pytest.raises(errors.UnknownFormatError, match="dcm is DICOM"):
        imgmean.compute(tmp_path, workers=0)


def test_pixels_are_not_taken_for_a_mark(tmp_path):
    np.save(tmp_path / "a.npy", np.frombuffer(b"DICM" * 108, np.uint8).reshape(4, 3, 6, 6))
    assert imgmean.compute(tmp_path / "a.npy", workers=0).count == 4


def test_nothing_is_told_about_a_folder_outside_the_roots(tmp_path):
    (root := tmp_path / "root").mkdir()
    (tmp_path / ".zarray").write_text("{}")
    (root / ".link").symlink_to(tmp_path)
    with pytest.raises(errors.UnknownFormatError, match="no dataset that we read"):
        open_source(root, Roots((root,)))
