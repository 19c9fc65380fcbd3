"""Sound HDF5 files that are unusual: user blocks, plugin compression, files that are open."""

import subprocess
import sys

import h5py
import hdf5plugin
import pytest

import imgmean
from imgmean.core import errors
from tests.support.databases import overwrite
from tests.support.datasets import write_hdf5, write_text
from tests.support.reference import assert_result

BLOCKS = {
    "zeros": b"",
    "text": b'name: "a net"\nphoto.jpg 1\n',
    "spaces": b" ",
    "npy": b"\x93NUMPY",
    "zip": b"PK\x03\x04",
    "png": b"\x89PNG\r\n\x1a\n",
}
FILTERS = ["LZ4", "Blosc", "Blosc2", "Zstd", "Bitshuffle", "BZip2"]


def run(code, *arguments):
    """In a new process, since this one has registered the filters."""
    command = [sys.executable, "-c", f"import sys, imgmean\n{code}", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("size", [512, 4096, 1 << 17, 1 << 22])
@pytest.mark.parametrize("block", BLOCKS)
def test_a_user_block_of_any_size_and_content(block, size, images, tmp_path):
    with h5py.File(path := tmp_path / "images.bin", "w", userblock_size=size) as file:
        file["data"] = images
    overwrite(path, 0, (BLOCKS[block] * size)[:size])
    assert_result(imgmean.compute(path, workers=0), images)
    listed = imgmean.compute(write_text(tmp_path / "files.txt", [path.name]), workers=0)
    assert_result(listed, images)


def test_a_linked_file_with_a_user_block_is_not_overwritten(images, tmp_path):
    with h5py.File(other := tmp_path / "other", "w", userblock_size=1 << 17) as file:
        file["data"] = images
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["data"] = h5py.ExternalLink("other", "data")
    with pytest.raises(errors.OutputError, match="part of the dataset"):
        imgmean.compute(tmp_path / "a.h5", workers=0).save(other, overwrite=True)


def test_hdf5plugin_is_imported_only_for_a_missing_filter(images, tmp_path):
    images = images.repeat(50, axis=0)  # or some filters would store the bytes as they are
    paths = [write_hdf5(tmp_path / "gzip.h5", images, compression="gzip")] + [
        write_hdf5(tmp_path / f"{name}.h5", images, **getattr(hdf5plugin, name)())
        for name in FILTERS
    ]
    code = """for path in sys.argv[1:]:
        print(imgmean.compute(path, workers=0).channel_mean, "hdf5plugin" in sys.modules)"""
    means = images.mean(axis=(0, 2, 3)).tolist()
    expected = [f"{means} False", *[f"{means} True"] * len(FILTERS)]
    assert run(code, *paths).stdout.splitlines() == expected


def test_a_missing_filter_is_named_with_the_way_to_install_it(images, tmp_path):
    path = write_hdf5(tmp_path / "a.h5", images, **hdf5plugin.Zstd())
    said = run('sys.modules["hdf5plugin"] = None; imgmean.compute(sys.argv[1], workers=0)', path)
    error = said.stderr.rpartition("imgmean.core.errors.")[2]
    assert error.startswith("UnknownFormatError")
    assert "zstd" in error.lower()
    assert "pip install '.[formats]' in imgmean's folder" in error


@pytest.mark.parametrize("locking", [None, True, False, "best-effort"])
@pytest.mark.parametrize("mode", ["r", "r+"])
def test_a_file_that_the_caller_has_open(mode, locking, images, tmp_path):
    with h5py.File(write_hdf5(tmp_path / "a.h5", images), mode, locking=locking) as file:
        array = file["data"]
        assert_result(imgmean.compute(tmp_path / "a.h5", workers=0), images)
        assert (array[...] == images).all()


@pytest.mark.parametrize("libver", ["earliest", "latest"])
@pytest.mark.parametrize("chunks", [None, True])
def test_a_file_that_the_caller_has_written_and_not_flushed(chunks, libver, images, tmp_path):
    with h5py.File(path := tmp_path / "a.h5", "w", libver=libver) as file:
        array = file.create_dataset("data", data=images, chunks=chunks)
        assert_result(imgmean.compute(path, workers=0), images)
        array[...] = images // 2
        assert_result(imgmean.compute(path, workers=0), images // 2)
    assert_result(imgmean.compute(path, workers=0), images // 2)


def test_a_file_is_closed_after_an_error_that_is_still_held(images, tmp_path):
    path = write_hdf5(tmp_path / "a.h5", images[:, 0, 0])
    with pytest.raises(errors.UnknownFormatError) as held:
        imgmean.compute(path, workers=0)
    write_hdf5(path, images)
    assert held.value
