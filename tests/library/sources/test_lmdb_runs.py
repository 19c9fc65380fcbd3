"""Our reading of leaf pages gives what the lmdb package gives, also when the file is damaged."""

import errno
import os
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import lmdb
import loky
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from imgmean.sources.lmdb import mapping, runs
from imgmean.sources.lmdb.source import KeyRange, LmdbSource
from imgmean.sources.table import open_source
from tests.support.databases import overwrite, write_lmdb
from tests.support.records import noise, raw

PAGE = os.sysconf("SC_PAGE_SIZE")


@pytest.fixture(autouse=True, scope="module")
def in_memory():
    """A busy machine may page anything in, which would end a run of records early."""
    with mock.patch.object(runs, "_disk_faults", return_value=0):
        yield


def write(path, version, count, size, key_bytes, seed=0):
    """Writes in random order over several commits, and deletes some, as an old database has."""
    random = np.random.default_rng(seed)
    keys = [random.bytes(key_bytes + int(random.integers(3))) for _ in range(count + count // 4)]
    with lmdb.open(str(path), map_size=1 << 32, sync=False, lib_version=version) as database:
        for some in (keys[::2], keys[1::2]):
            with database.begin(write=True) as transaction:
                for key in some:
                    transaction.put(key, random.bytes(size + int(random.integers(4))))
        with database.begin(write=True) as transaction:
            for key in keys[count:]:
                transaction.delete(key)
    return path


def by_the_package(path):
    with lmdb.open(str(path), readonly=True, lock=False) as database, database.begin() as reading:
        return list(reading.cursor())


def records_of(batches):
    return [
        pair for each in batches for pair in zip(each.keys(), map(bytes, each.values), strict=True)
    ]


@settings(max_examples=120)
@given(
    version=st.sampled_from([0, 1]),
    count=st.sampled_from([1, 2, 30, 700]),
    # Values of half a page lie on both sides of the size from which they get pages of their own.
    size=st.sampled_from([0, 1, 47, 800, PAGE // 2 - 30, PAGE // 2 - 22, PAGE - 18, 3 * PAGE]),
    key_bytes=st.sampled_from([4, 9, 500]),
    at_once=st.sampled_from([1, 3, 32]),
    data=st.data(),
)
def test_any_range_of_keys(version, count, size, key_bytes, at_once, data):
    with TemporaryDirectory() as folder:
        expected = by_the_package(path := write(folder, version, count, size, key_bytes))
        stored = st.sampled_from([key for key, _ in expected])
        bounds = st.just(b"") | stored | st.binary(max_size=2)
        start, stop = data.draw(bounds), data.draw(bounds)
        with (
            mock.patch.multiple(runs, RUN_RECORDS=7 * at_once, _BRANCHES_AT_ONCE=at_once),
            open_source(path).pages() as pages,
        ):
            found = records_of(runs.RawRuns(pages).batches(start, stop))
    assert found == [each for each in expected if start <= each[0] and (each[0] < stop or not stop)]


@pytest.mark.parametrize("version", [0, 1])
@pytest.mark.parametrize("start", [b"", b"00000100", b"00000450"])
def test_the_package_carries_on_where_the_records_stop_being_raw(tmp_path, version, start):
    values = [raw(image) for image in noise(400, 1, 9, 9)] + [b"x" * n for n in range(100, 500)]
    expected = by_the_package(path := write_lmdb(tmp_path / "db", values, lib_version=version))
    cursor = mock.patch.object(
        LmdbSource, "_read_with_cursor", autospec=True, side_effect=LmdbSource._read_with_cursor
    )
    with mock.patch.object(runs, "RUN_RECORDS", 50), cursor as with_cursor:
        found = records_of(open_source(path).read(KeyRange(start.hex(), b"00000700".hex())))
    assert found == expected[int(start or 0) : 700]
    assert with_cursor.call_args.args[-1] >= 300 - int(start or 0)  # it skips what we have read


@pytest.mark.parametrize(
    ("name", "effect", "skipped"),
    [("mapped", OSError(errno.ENOMEM, "no address space"), 0), ("_disk_faults", [0, 0, 9], 1)],
)
def test_the_package_reads_what_is_not_in_memory(dataset, name, effect, skipped):
    cursor = mock.patch.object(
        LmdbSource, "_read_with_cursor", autospec=True, side_effect=LmdbSource._read_with_cursor
    )
    with mock.patch.object(runs, name, side_effect=effect), cursor as with_cursor:
        found = records_of(open_source(dataset).read(KeyRange("", "")))
    assert (found, with_cursor.call_args.args[-1]) == (by_the_package(dataset), skipped)


def first_by_the_package(path, count):
    with lmdb.open(str(path), readonly=True, lock=False) as database, database.begin() as reading:
        return list(islice(reading.cursor(), count))


@pytest.mark.parametrize("version", [0, 1])
@pytest.mark.parametrize("size", [300, PAGE])
def test_in_a_damaged_file_every_record_that_we_give_is_the_packages(tmp_path, version, size):
    """We may stop early, since the package then takes over. It must not stop before we do."""
    file = write(path := tmp_path / "db", version, 60, size, 400) / "data.mdb"
    whole, random, stopped = file.read_bytes(), np.random.default_rng(0), 0
    keys = [key for key, _ in by_the_package(path)]
    # These are the headers of all pages, their first pointers, and both ends of each node's key.
    places = [page + at for page in range(2 * PAGE, len(whole), PAGE) for at in range(30)]
    ends = [(whole.rindex(key), len(key)) for key in keys]
    places += 4 * [at + step for at, size in ends for step in (*range(-8, 0), size, size + 1)]
    # The package may crash on such a file, so it has a process of its own.
    with loky.ProcessPoolExecutor(1) as oracle:
        for place in random.choice(places, 500).tolist():
            byte = random.choice([0, 0xFF, *(whole[place] ^ 1 << bit for bit in range(8))])
            overwrite(file, place, bytes([byte]))
            found = []
            with open_source(path).pages() as pages:
                try:
                    for batch in runs.RawRuns(pages).batches(b"", b""):
                        found += records_of([batch])
                    count = None
                except runs.IrregularError:
                    count, stopped = len(found), stopped + 1
            if count != 0:
                assert found == oracle.submit(first_by_the_package, path, count).result(), place
            overwrite(file, place, whole[place : place + 1])
    assert 100 < stopped < 400


def test_a_scattered_file_is_mapped_once_for_all_shards_and_then_let_go(tmp_path):
    source = open_source(path := write(tmp_path / "db", 0, 900, PAGE, 9))
    expected, shards = by_the_package(path), source.snapshot(tmp_path).split(4)
    with (
        mock.patch.object(mapping.threading, "Timer") as timer,
        mock.patch.object(mapping.mmap, "mmap", wraps=mapping.mmap.mmap) as maps,
    ):
        assert records_of(batch for shard in shards for batch in source.read(shard)) == expected
    assert (len(shards), maps.call_count) == (4, 1)
    assert str(path) in Path("/proc/self/maps").read_text()
    assert timer.return_value.start.call_count == 4
    _, release, arguments = timer.call_args.args
    release(*arguments)
    assert str(path) not in Path("/proc/self/maps").read_text()
