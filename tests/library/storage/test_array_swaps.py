"""An array file that is swapped for a link during a job is not read from outside the roots."""

import h5py
import numpy as np
import pytest

from imgmean.core import errors
from imgmean.sources.table import open_source
from imgmean.storage.roots import Roots
from tests.support.datasets import write_hdf5, write_text

INSIDE, OUTSIDE, SHAPE = 1, 99, (4, 3, 6, 5)


def virtual(path, target, is_unlimited=False):
    maxshape, rows = ((None, *SHAPE[1:]), h5py.h5s.UNLIMITED) if is_unlimited else (None, None)
    layout = h5py.VirtualLayout(SHAPE, "u1", maxshape)
    layout[:rows] = h5py.VirtualSource(target, "data", SHAPE, maxshape=maxshape)[:rows]
    with h5py.File(path, "a") as file:
        file.create_virtual_dataset("data", layout)
    return path


def linked(path, target):
    with h5py.File(path, "w") as file:
        file["data"] = h5py.ExternalLink(target, "data")
    return path


# Each makes a source, and names the file in the folder `sub` that has its pixels.
SOURCES = {
    "npy": lambda root: (root / "sub/a.npy", "a.npy"),
    "npz": lambda root: (root / "sub/a.npz", "a.npz"),
    "hdf5": lambda root: (root / "sub/a.h5", "a.h5"),
    "list": lambda root: (write_text(root / "list.txt", ["sub/a.h5"]), "a.h5"),
    "link": lambda root: (linked(root / "top.h5", "sub/a.h5"), "a.h5"),
    "virtual": lambda root: (virtual(root / "top.h5", "sub/a.h5"), "a.h5"),
    "unlimited": lambda root: (virtual(root / "top.h5", "sub/a.h5", is_unlimited=True), "a.h5"),
    "nested": lambda root: (
        virtual(root / "top.h5", virtual(root / "middle.h5", "sub/a.h5").name),
        "a.h5",
    ),
    "virtual of a link": lambda root: (
        virtual(root / "top.h5", linked(root / "middle.h5", "sub/a.h5").name),
        "a.h5",
    ),
}


@pytest.fixture
def root(tmp_path):
    for folder, value in (("root/sub", INSIDE), ("outside", OUTSIDE)):
        (tmp_path / folder).mkdir(parents=True)
        images = np.full(SHAPE, value, "u1")
        np.save(tmp_path / folder / "a.npy", images)
        np.savez(tmp_path / folder / "a.npz", images)
        write_hdf5(tmp_path / folder / "a.h5", images)
    return tmp_path / "root"


def swap(root, name):
    """Of the folder `sub` itself if the name is empty."""
    if not (path := root / "sub" / name).is_symlink():
        path.rename(root / "away")
        path.symlink_to(root.parent / "outside" / name)


def values(source, shard):
    return {int(value) for rows in source.read(shard) for value in np.unique(rows.pixels)}


@pytest.mark.parametrize("swaps_folder", [True, False], ids=["folder", "file"])
@pytest.mark.parametrize("kind", SOURCES)
class TestASwap:
    @pytest.fixture
    def planned(self, kind, swaps_folder, root, tmp_path):
        path, file = SOURCES[kind](root)
        source = open_source(path, Roots((root,)))
        [shard] = source.snapshot(tmp_path).split(1)
        assert values(source, shard) == {INSIDE}
        return source, shard, file, lambda: swap(root, "" if swaps_folder else file)

    def test_after_the_plan_is_refused(self, planned, tmp_path):
        source, shard, _, do_swap = planned
        do_swap()
        with pytest.raises(errors.ForbiddenPathError):
            values(source, shard)
        with pytest.raises(errors.ForbiddenPathError):
            source.snapshot(tmp_path)

    def test_just_before_the_open_is_refused(self, planned, monkeypatch):
        source, shard, file, do_swap = planned
        open_raw = Roots.open_raw

        def swap_and_open(roots, path):
            if str(path).endswith(file):
                do_swap()
            return open_raw(roots, path)

        monkeypatch.setattr(Roots, "open_raw", swap_and_open)
        with pytest.raises(errors.ForbiddenPathError):
            values(source, shard)

    def test_just_after_the_open_changes_nothing(self, planned, root, monkeypatch):
        source, shard, file, do_swap = planned
        open_raw = Roots.open_raw

        def open_and_swap(roots, path):
            opened = open_raw(roots, path)
            if str(path).endswith(file):
                do_swap()
            return opened

        monkeypatch.setattr(Roots, "open_raw", open_and_swap)
        assert values(source, shard) == {INSIDE}
        assert (root / "away").exists()


def test_an_output_outside_the_roots_is_not_looked_into(root):
    source = open_source(root / "sub/a.h5", Roots((root,)))
    with pytest.raises(errors.ForbiddenPathError):
        source.owns(root.parent / "outside/a.h5")


def test_a_npy_that_is_replaced_by_pickles_is_not_mapped(root, tmp_path):
    source = open_source(root / "sub/a.npy", Roots((root,)))
    [shard] = source.snapshot(tmp_path).split(1)
    np.save(root / "sub/a.npy", np.empty(SHAPE, object))
    with pytest.raises(errors.UnknownFormatError, match="holds object"):
        values(source, shard)
