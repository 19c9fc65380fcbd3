import os
import struct
import subprocess
import sys
from unittest import mock

import lmdb
import pytest

import imgmean
from imgmean.core import errors
from imgmean.engine import plan
from imgmean.sources.table import open_source
from tests.support.databases import overwrite, write_lmdb
from tests.support.records import noise, png, raw
from tests.support.reference import assert_result

IMAGES = noise(300, 3, 40, 40)
PAGE = os.sysconf("SC_PAGE_SIZE")


@pytest.fixture(params=[0, 1], ids=["0.9", "1.0"])
def version(request):
    return {"lib_version": request.param}


@pytest.fixture
def data_file(tmp_path, version):
    return write_lmdb(tmp_path / "train", map(raw, IMAGES), **version) / "data.mdb"


@pytest.mark.parametrize("keep", [0, 10, 100, PAGE + 50, 2 * PAGE, 0.5, -PAGE, -100, -1])
def test_a_truncated_file_is_an_error_wherever_it_is_cut(data_file, keep):
    size = data_file.stat().st_size
    os.truncate(data_file, int(size * keep) if isinstance(keep, float) else keep % size)
    with pytest.raises(errors.DamagedDatabaseError, match=r"train: .* the file is truncated"):
        imgmean.compute(data_file.parent, on_error="skip")


def test_a_padded_file_is_whole(data_file):
    os.truncate(data_file, data_file.stat().st_size + 12345)
    assert_result(imgmean.compute(data_file), IMAGES)


@pytest.mark.parametrize("pages", [20, 2000])  # a long list of free pages has pages of its own
def test_a_file_that_lacks_only_free_pages_is_whole(data_file, pages):
    with lmdb.open(str(data_file.parent), map_size=1 << 34) as database:
        for _ in range(4):  # frees pages in the middle, for the last commit to use
            with database.begin(write=True) as transaction:
                transaction.put(b"00000000", raw(IMAGES[0]))
        with database.begin(write=True) as transaction:
            transaction.put(b"00000000", raw(IMAGES[0]))
            transaction.put(b"large", bytes(pages * PAGE))
            transaction.delete(b"large")
        needed = (database.info()["last_pgno"] + 1) * PAGE
    if data_file.stat().st_size >= needed:
        pytest.skip("this LMDB has written its free pages")
    assert_result(imgmean.compute(data_file), IMAGES)


def test_an_overwritten_tree_page_is_never_skipped(data_file):
    content = data_file.read_bytes()
    page = content.index(b"00000200") // PAGE
    overwrite(data_file, page * PAGE, bytes(PAGE))
    with pytest.raises(imgmean.ImgmeanError, match=r"dataset (is|may be) damaged"):
        imgmean.compute(data_file, on_error="skip")


def test_records_lost_from_a_page_are_noticed(data_file, version):
    page = data_file.read_bytes().index(b"00000200") // PAGE
    lower_at = page * PAGE + (20 if version["lib_version"] else 12)  # ends the page's record list
    (lower,) = struct.unpack_from("<H", data_file.read_bytes(), lower_at)
    overwrite(data_file, lower_at, struct.pack("<H", lower - 2))
    with pytest.raises(errors.DamagedDatabaseError, match="299 records were found of its 300"):
        imgmean.compute(data_file)


def test_random_damage_to_the_tree_gives_an_error_of_ours_or_all_the_records(tmp_path, version):
    file = write_lmdb(tmp_path / "db", map(raw, noise(2000, 1, 2, 2)), **version) / "data.mdb"
    content, refused = file.read_bytes(), 0
    places = noise(30, 3, dtype="uint16", seed=3).tolist()
    for page, offset, value in places:
        file.write_bytes(content)
        overwrite(file, page % (len(content) // PAGE) * PAGE + offset % 160, bytes([value % 256]))
        try:
            assert imgmean.compute(file).count == 2000
        except imgmean.ImgmeanError:
            refused += 1
    assert refused > 10


def test_named_sub_databases_are_named_and_never_skipped(dataset):
    with lmdb.open(str(dataset), max_dbs=2) as database:
        database.open_db(b"images"), database.open_db(b"labels")
    with pytest.raises(errors.UnknownFormatError, match=r'sub-databases \("images", "labels"\)'):
        imgmean.compute(dataset, on_error="skip")


def test_a_record_as_long_as_a_sub_database_is_only_a_record(write, images):
    result = imgmean.compute(write([*map(raw, images), bytes(48)]), on_error="skip")
    assert (result.count, result.report.skipped) == (len(images), 1)


REVERSE, DUPLICATES, INTEGER, FIXED, REVERSE_VALUES = 0x02, 0x04, 0x08, 0x10, 0x40
TINY = noise(600, 1, 4, 4)  # the values of duplicate keys may have only 511 bytes


def write_with_flags(path, flags, values, version):
    """Only C can set flags on the main database, so they are written into the empty file."""
    write_lmdb(path, [], **version)
    for meta_page in (0, PAGE):
        overwrite(path / "data.mdb", meta_page + 92 + 8 * version["lib_version"], bytes([flags]))
    with lmdb.open(str(path)) as database, database.begin(write=True) as transaction:
        for n, value in enumerate(values):
            # Keys get one value, a few within their node, or a tree of them.
            number = (
                (n if n < 100 else n // 3 + 100 if n < 300 else 200) if flags & DUPLICATES else n
            )
            transaction.put(struct.pack("=Q", 77 * number), value)
        assert transaction.stat()["entries"] == len(values)
    return path


@pytest.mark.parametrize(
    "flags",
    [
        INTEGER,
        REVERSE,
        DUPLICATES,
        DUPLICATES | INTEGER,
        DUPLICATES | REVERSE | REVERSE_VALUES,
        DUPLICATES | FIXED,
    ],
)
@pytest.mark.parametrize("record", [raw, png])
def test_integer_reverse_and_duplicate_keys(tmp_path, version, flags, record):
    values = list(map(record, TINY))
    if flags & FIXED and len(set(map(len, values))) > 1:
        pytest.skip("these records differ in size")
    path = write_with_flags(tmp_path / "train", flags, values, version)
    with mock.patch.multiple(plan, shard_count=lambda _: 4, _MIN_IMAGES_A_SHARD=1):
        for cache in (None, tmp_path / "cache"):
            assert_result(imgmean.compute(path, workers=0, cache=cache), TINY)
    with lmdb.open(str(path)) as database, database.begin() as transaction:
        expected = list(transaction.cursor())
        assert_shards_hold(path, expected)
    assert_shards_hold(path, expected)


def assert_shards_hold(path, expected):
    source = open_source(path)
    snapshot = source.snapshot(path.parent)
    for shards in (snapshot.split(5), snapshot.split_stably(9)):
        batches = (batch for shard in shards for batch in source.read(shard))
        records = [
            (key, bytes(value))
            for batch in batches
            for key, value in zip(batch.keys(), batch.values, strict=True)
        ]
        assert len(shards) > 2
        assert records == expected


def test_a_database_that_this_process_is_writing(data_file):
    take_lock = "from fcntl import *; lockf(open(input(), 'r+'), LOCK_EX | LOCK_NB, 1)"
    with lmdb.open(str(data_file.parent), map_size=1 << 30) as database:
        with database.begin(write=True) as transaction:
            transaction.put(b"uncommitted", raw(IMAGES[0]))
            assert_result(imgmean.compute(data_file.parent, workers=0), IMAGES)
        assert_result(imgmean.compute(data_file.parent, workers=0), [*IMAGES, IMAGES[0]])
        lock = bytes(data_file.with_name("lock.mdb"))
        other = subprocess.run([sys.executable, "-c", take_lock], input=lock, capture_output=True)
        assert b"BlockingIOError" in other.stderr


def test_sub_databases_are_named_while_this_process_has_them_open(dataset):
    with lmdb.open(str(dataset), max_dbs=2) as database:
        database.open_db(b"images")
        with pytest.raises(errors.UnknownFormatError, match=r'sub-databases \("images"\)'):
            imgmean.compute(dataset, workers=0)


def test_zeroed_pages_of_records_are_never_skipped(data_file):
    overwrite(data_file, data_file.read_bytes().index(IMAGES[30].tobytes()) + 99, bytes(2 * PAGE))
    with pytest.raises(errors.DamagedDatabaseError):
        imgmean.compute(data_file, on_error="skip")
