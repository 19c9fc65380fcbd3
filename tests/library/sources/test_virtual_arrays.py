"""HDF5's virtual arrays. HDF5's own reading of each is the expected value."""

import resource
from pathlib import Path

import h5py
import numpy as np
import pytest
from h5py import MultiBlockSlice
from numpy import s_

import imgmean
from imgmean.core import errors
from imgmean.sources.table import open_source
from tests.support.datasets import write_hdf5
from tests.support.records import noise
from tests.support.reference import assert_result

SHAPE, ALL, ON = (12, 3, 6, 5), s_[...], h5py.h5s.UNLIMITED

# For each part: where it goes, the shape of its own array, and what is taken of that.
MAPPINGS = {
    "in a row": [(s_[:5], (5, 3, 6, 5), ALL), (s_[5:], (7, 3, 6, 5), ALL)],
    "an image each": [(row, (3, 6, 5), ALL) for row in range(12)],
    "interleaved": [(s_[first::3], (4, 3, 6, 5), ALL) for first in range(3)],
    "a channel each": [(s_[:, channel], (12, 6, 5), ALL) for channel in range(3)],
    "tiles": [
        (s_[:7, :, :2], (7, 3, 2, 5), ALL),
        (s_[:7, :, 2:], (7, 3, 4, 5), ALL),
        (s_[7:], (5, 3, 6, 5), ALL),
    ],
    "cropped": [(ALL, (30, 4, 9, 11), s_[3:27:2, 1:, 2:8, 1::2])],
    "one of many": [(ALL, (2, 12, 3, 6, 5), 1)],
    "flat": [(ALL, (1080,), ALL)],
    "other rows": [(ALL, (8, 135), ALL)],
    "blocks": [
        (MultiBlockSlice(first, 4, 3, 2), (9, 3, 6, 5), MultiBlockSlice(0, 5, 2, 3))
        for first in (0, 2)
    ],
    "overlapping": [(ALL, SHAPE, ALL), (s_[4:6], (2, 3, 6, 5), ALL)],
    "unlimited": [(s_[first:ON:2], (9, 3, 6, 5), s_[:ON]) for first in range(2)],
}


def write_virtual(folder, mappings, shape=SHAPE, dtype="u1"):
    layout = h5py.VirtualLayout(shape, "u1", (None, *shape[1:]))
    for number, (target, its_shape, taken) in enumerate(mappings):
        with h5py.File(folder / f"{number}.h5", "w") as file:
            file["data"] = np.random.default_rng(number).integers(1, 300, its_shape).astype(dtype)
        maxshape = (None, *its_shape[1:])
        source = h5py.VirtualSource(f"{number}.h5", "data", its_shape, maxshape=maxshape)
        layout[target] = source if taken is ALL else source[taken]
    return write_layout(folder / "top.h5", layout)


def write_layout(path, layout):
    with h5py.File(path, "w") as file:
        file.create_virtual_dataset("data", layout)
    return path


def over(path, shape, taken=ALL):
    source = h5py.VirtualSource(path.name, "data", shape)[taken]
    layout = h5py.VirtualLayout(source.shape, "u1")
    layout[...] = source
    return write_layout(path.with_name(f"over-{path.name}"), layout)


def assert_reads_as_hdf5_does(path):
    with h5py.File(path) as file:
        expected = file["data"][...]
    source = open_source(path)
    for parts in (1, 5):
        shards = source.snapshot(path.parent).split(parts)
        read = [rows.pixels for shard in shards for rows in source.read(shard)]
        np.testing.assert_array_equal(np.concatenate(read), expected)


@pytest.mark.parametrize("kind", MAPPINGS)
def test_any_mapping(kind, tmp_path):
    assert_reads_as_hdf5_does(write_virtual(tmp_path, MAPPINGS[kind]))


def test_parts_of_another_type_are_converted(tmp_path):
    assert_reads_as_hdf5_does(write_virtual(tmp_path, MAPPINGS["in a row"], dtype=">i2"))


@pytest.mark.parametrize("taken", [ALL, s_[1::2, :, 1:]], ids=["whole", "strided"])
def test_a_virtual_array_of_virtual_arrays(taken, tmp_path):
    path = over(write_virtual(tmp_path, MAPPINGS["tiles"]), SHAPE, taken)
    assert_reads_as_hdf5_does(path)
    names = {Path(file).name for file in open_source(path).files()}
    assert names == {"over-top.h5", "top.h5", "0.h5", "1.h5", "2.h5"}


def test_a_part_in_the_same_file_and_a_loop(images, tmp_path):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file["real"] = images
        for name, target in (("data", "real"), ("loop", "loop")):
            layout = h5py.VirtualLayout(images.shape, "u1")
            layout[...] = h5py.VirtualSource(".", target, images.shape)
            file.create_virtual_dataset(name, layout)
    assert_result(imgmean.compute(path, workers=0), images)
    with pytest.raises(errors.DamagedDatabaseError, match="form a loop"):
        imgmean.compute(path, key="loop", workers=0)


@pytest.mark.parametrize("blank", [None, "keep", "skip"])
@pytest.mark.parametrize("kind", ["in a row", "interleaved", "a channel each", "tiles"])
def test_an_unmapped_part_is_refused(kind, blank, tmp_path):
    rest = MAPPINGS[kind][1:]
    path = write_virtual(tmp_path, rest * 3)  # so that counting the values would not tell
    for each in (path, over(path, SHAPE)):
        with pytest.raises(errors.DamagedDatabaseError, match=r"mapped to no|never been written"):
            imgmean.compute(each, blank=blank, workers=0)


@pytest.mark.parametrize("chunks", [None, (2, 3, 6, 5)])
def test_an_unwritten_part_is_refused(chunks, tmp_path):
    with h5py.File(part := tmp_path / "a.h5", "w") as file:
        array = file.create_dataset("data", SHAPE, "u1", chunks=chunks)
        if chunks:
            array[:6] = 7
    with pytest.raises(errors.DamagedDatabaseError, match=r"a\.h5 that have never been written"):
        imgmean.compute(over(part, SHAPE), workers=0)
    if chunks:
        assert imgmean.compute(over(part, SHAPE, s_[:6]), workers=0).channel_mean == [7] * 3


@pytest.mark.parametrize("taken", [ALL, s_[:7]], ids=["all", "rows"])
def test_a_part_that_is_shorter_than_its_mapping_is_refused(taken, tmp_path):
    path = write_virtual(tmp_path, [(s_[:5], (5, 3, 6, 5), ALL), (s_[5:], (7, 3, 6, 5), taken)])
    write_hdf5(tmp_path / "1.h5", noise(6, 3, 6, 5))
    with pytest.raises(errors.DamagedDatabaseError, match="not of the size"):
        imgmean.compute(path, workers=0)


@pytest.mark.parametrize("written", [10, 0])
def test_a_half_written_part_before_the_end_needs_blank(written, tmp_path):
    shape = (20, 3, 6, 5)
    path = write_virtual(tmp_path, [(s_[:20], shape, ALL), (s_[20:], shape, ALL)], (40, 3, 6, 5))
    with h5py.File(tmp_path / "0.h5", "w") as file:
        file.create_dataset("data", data=np.full(shape, 9, "u1"), fillvalue=9)[:written] = 200
    with h5py.File(path) as file:
        stored = file["data"][...]
    with pytest.raises(errors.UndeclaredError, match=rf"blank images \(rows {written} to 19\)"):
        imgmean.compute(path, workers=0)
    assert_result(imgmean.compute(path, blank="keep", workers=0), stored)
    skipped = imgmean.compute(path, blank="skip", workers=0)
    assert_result(skipped, np.delete(stored, s_[written:20], 0))


def test_a_part_that_is_a_union_of_rows(tmp_path):
    write_hdf5(tmp_path / "a.h5", noise(20, 3, 6, 5))
    taken, target = h5py.h5s.create_simple((20, 3, 6, 5)), h5py.h5s.create_simple(SHAPE)
    taken.select_hyperslab((1, 0, 0, 0), (5, 3, 6, 5))
    taken.select_hyperslab((9, 0, 0, 0), (7, 3, 6, 5), op=h5py.h5s.SELECT_OR)
    settings = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    settings.set_virtual(target, b"a.h5", b"data", taken)
    with h5py.File(tmp_path / "top.h5", "w") as file:
        h5py.h5d.create(file.id, b"data", h5py.h5t.STD_U8LE, target, settings)
    assert_reads_as_hdf5_does(tmp_path / "top.h5")


def test_there_may_be_more_parts_than_descriptors(tmp_path):
    path = write_virtual(tmp_path, [(row, (3, 6, 5), ALL) for row in range(250)], (250, 3, 6, 5))
    with h5py.File(path) as file:
        expected = file["data"][...]
    imgmean.compute(expected)  # for its imports
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    in_use = len(list(Path("/dev/fd").iterdir()))
    resource.setrlimit(resource.RLIMIT_NOFILE, (in_use + 200, limits[1]))
    try:
        assert_result(imgmean.compute(path, workers=0), expected)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
