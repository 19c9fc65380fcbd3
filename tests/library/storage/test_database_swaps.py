"""A database's folder or file may be swapped for a link at any moment, and nothing may leak."""

import os
import resource
from contextlib import suppress
from itertools import count

import pytest

from imgmean.core import errors
from imgmean.sources.leveldb import tables as leveldb_tables
from imgmean.sources.table import open_source
from imgmean.storage.roots import Roots
from tests.support.databases import open_leveldb, write_leveldb, write_lmdb

INSIDE, OUTSIDE = ([b"%d" % n + word * 500 for n in range(40)] for word in (b"public", b"secret"))
WRITERS = {
    "lmdb": write_lmdb,
    "log": lambda path, values: write_leveldb(path, values, write_buffer_size=1 << 22),
    "tables": lambda path, values: write_leveldb(path, values, compact=True, compression=None),
}


@pytest.fixture
def roots(tmp_path):
    for name in ("root", "state"):
        (tmp_path / name).mkdir()
    return Roots((tmp_path / "root",), private=tmp_path / "state")


class Swap:
    """Replaces a database's folder, or each of its files, with a link to its twin."""

    def __init__(self, inside, outside, what):
        names = sorted(os.listdir(inside)) if what == "files" else [""]
        self.pairs = [(inside / name, outside / name) for name in names]

    def make(self):
        for inside, outside in self.pairs:
            inside.rename(f"{inside}.aside")
            inside.symlink_to(outside)

    def undo(self):
        for inside, _ in self.pairs:
            inside.unlink()
            os.rename(f"{inside}.aside", inside)


@pytest.fixture(params=[(kind, what) for kind in WRITERS for what in ("folder", "files")], ids=str)
def swap(request, roots, tmp_path):
    kind, what = request.param
    inside = WRITERS[kind](tmp_path / "root" / "train", INSIDE)
    return Swap(inside, WRITERS[kind](tmp_path / "other", OUTSIDE), what)


def values_of(source, shards):
    for shard in shards:
        for batch in source.read(shard):
            yield from map(bytes, batch.values)


def test_every_step_refuses_a_database_that_was_swapped_after_it_was_opened(swap, roots):
    source = open_source(roots.allowed[0] / "train", roots)
    shards = source.snapshot(roots.private).split(2)
    swap.make()
    for step in (source.size_hint, source.fingerprint, lambda: source.snapshot(roots.private)):
        with pytest.raises(errors.ForbiddenPathError):
            step()
    with suppress(errors.ForbiddenPathError):  # a log has been copied, and is not read again
        assert list(values_of(source, shards)) == INSIDE


def test_a_swap_just_after_any_check_leaks_nothing(swap, roots, monkeypatch):
    readlink, checks = os.readlink, count()

    def check_and_swap(path):
        real = readlink(path)
        if "/fd/" in str(path) and next(checks) == moment:
            swap.make()
        return real

    monkeypatch.setattr(os, "readlink", check_and_swap)
    for moment in count():
        checks, values = count(), []
        with suppress(errors.ForbiddenPathError):
            source = open_source(roots.allowed[0] / "train", roots)
            for value in values_of(source, source.snapshot(roots.private).split(2)):
                values.append(value)  # noqa: PERF402
        assert values == INSIDE[: len(values)]
        if next(checks) <= moment:
            break
        swap.undo()
    assert moment > 3
    assert values == INSIDE


def many_tables(path, values):
    with open_leveldb(path, compression=None) as database:
        for index, value in enumerate(values):
            database.put(key := b"%08d" % index, value)
            database.compact_range(start=key, stop=key)
    assert len(list(path.glob("*.ldb"))) == len(values)
    return path


def test_a_table_that_is_swapped_before_leveldb_reaches_it_is_not_followed(roots, tmp_path):
    inside = many_tables(tmp_path / "root" / "train", INSIDE[:5])
    source = open_source(inside, roots)
    swap = Swap(inside, many_tables(tmp_path / "other", OUTSIDE[:5]), "files")
    values = values_of(source, source.snapshot(roots.private).split(1))
    first = next(values)
    swap.make()
    assert [first, *values] == INSIDE[:5]


def test_a_leveldb_with_more_tables_than_there_are_descriptors(roots, tmp_path, monkeypatch):
    path = many_tables(tmp_path / "root" / "train", INSIDE)
    with open_leveldb(path) as database:  # the log's table overlaps all the others
        database.delete(b"00000000"), database.put(b"00000039", b"new")
    monkeypatch.setattr(leveldb_tables, "TABLES_A_VIEW", 4)
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (len(os.listdir("/dev/fd")) + 25, limits[1]))
    try:
        source = open_source(path, roots)
        source.fingerprint()
        snapshot = source.snapshot(roots.private)
        assert list(values_of(source, snapshot.split(1))) == [*INSIDE[1:-1], b"new"]
        assert snapshot.count() == 39
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


@pytest.mark.parametrize("kind", WRITERS)
def test_links_that_stay_inside_the_roots_are_followed(kind, roots, tmp_path):
    real, path = WRITERS[kind](tmp_path / "root" / "real", INSIDE), tmp_path / "root" / "train"
    path.mkdir()
    for file in real.iterdir():
        (path / file.name).symlink_to(file)
    source = open_source(path, roots)
    assert list(values_of(source, source.snapshot(roots.private).split(2))) == INSIDE
