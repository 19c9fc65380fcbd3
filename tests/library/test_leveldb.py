import os
import time

import pytest

import imgmean
from imgmean import errors
from imgmean.sources.leveldb_view import open_view
from imgmean.sources.opening import open_source
from tests.support.databases import keyed, open_leveldb, overwrite, state_of, write_leveldb
from tests.support.records import noise, raw
from tests.support.reference import assert_result

IMAGES = noise(200, 3, 20, 20)


@pytest.fixture
def one_table(tmp_path):
    settings = {"write_buffer_size": 1 << 22, "compression": None}
    return write_leveldb(tmp_path / "train", map(raw, IMAGES), compact=True, **settings)


@pytest.fixture
def one_log(tmp_path):
    return write_leveldb(tmp_path / "train", map(raw, IMAGES), write_buffer_size=1 << 22)


def only(folder, pattern):
    [file] = folder.glob(pattern)
    return file


def assert_damaged(path, cause):
    before = state_of(path)
    with pytest.raises(errors.DamagedDatabaseError, match=f"train: .*{cause}"):
        imgmean.compute(path, on_error="skip")
    assert state_of(path) == before


def test_only_the_newest_value_of_a_key_counts_and_deleted_ones_do_not(tmp_path):
    path = write_leveldb(tmp_path / "train", map(raw, noise(220, 3, 20, 20, seed=1)), compact=True)
    with open_leveldb(path) as database:
        for key, value in keyed(map(raw, IMAGES)):
            database.put(key, value)
        for index in range(200, 220):
            database.delete(b"%08d" % index)
    assert_result(imgmean.compute(path), IMAGES)


def test_a_database_that_a_training_run_holds_open(one_log):
    fingerprint = open_source(one_log).fingerprint()
    with open_leveldb(one_log) as database:
        before = state_of(one_log)
        result = imgmean.compute(one_log)
        assert state_of(one_log) == before
        assert database.get(b"00000007") == raw(IMAGES[7])
    assert_result(result, IMAGES)
    assert result.report.fingerprint == fingerprint


def test_shards_are_still_read_after_a_compaction_has_replaced_their_tables(tmp_path):
    path = write_leveldb(tmp_path / "train", map(raw, IMAGES[::-1]), compact=True)
    write_leveldb(path, map(raw, IMAGES))
    source, tables = open_source(path), set(path.glob("*.ldb"))
    shards = source.snapshot(tmp_path).split(3)
    with open_leveldb(path) as database:
        database.compact_range(start=b"\0", stop=b"\xff" * 99)
    assert not tables <= set(path.glob("*.ldb"))
    values = [value for shard in shards for chunk in source.read(shard) for value in chunk.values]
    assert values == list(map(raw, IMAGES))


def test_a_view_does_not_compact(tmp_path):
    path = tmp_path / "train"
    for _ in range(4):  # with its own, a view then has the four level-0 tables that start one
        write_leveldb(path, map(raw, IMAGES), write_buffer_size=1 << 22)
    snapshot = open_source(path).snapshot(tmp_path)
    tables = {table._replace(level=0): file for table, file in snapshot.tables.items()}
    copies = {
        table._replace(number=table.number + 100 * n): file
        for table, file in tables.items()
        for n in range(4)
    }
    with open_view(tmp_path, copies, snapshot.sequence, b"z") as view:
        time.sleep(0.3)
        assert int(view.get_property(b"leveldb.num-files-at-level0")) == len(copies) + 1
        assert len(list(view.iterator(stop=b"z"))) == len(IMAGES)


def test_tables_with_their_old_ending(one_table):
    table = only(one_table, "*.ldb")
    table.rename(table.with_suffix(".sst"))
    assert_result(imgmean.compute(one_table), IMAGES)


def test_a_log_with_preallocated_zeros(one_log):
    log = only(one_log, "*.log")
    os.truncate(log, log.stat().st_size + 100_000)
    assert_result(imgmean.compute(one_log), IMAGES)


@pytest.mark.parametrize("image", [0, 100, 199], ids=["first", "middle", "last"])
def test_a_damaged_block(one_table, image):
    table = only(one_table, "*.ldb")
    overwrite(table, table.read_bytes().index(IMAGES[image].tobytes()), b"damage")
    assert_damaged(one_table, "block checksum mismatch")


def test_a_damaged_block_that_is_the_only_one(tmp_path):
    path = write_leveldb(tmp_path / "train", [raw(IMAGES[0])], compact=True)
    overwrite(only(path, "*.ldb"), 100, b"damage")
    assert_damaged(path, "block checksum mismatch")


def test_a_damaged_log(one_log):
    overwrite(only(one_log, "*.log"), 50_000, b"damage")
    assert_damaged(one_log, "checksum mismatch")


def test_a_log_with_a_block_of_zeros(one_log):
    overwrite(only(one_log, "*.log"), 32768, bytes(32768))
    assert_damaged(one_log, r"\.log is overwritten")


def test_a_damaged_manifest(one_table):
    overwrite(only(one_table, "MANIFEST-*"), 20, b"damage")
    assert_damaged(one_table, r"MANIFEST-\d+ fails its checksum")


@pytest.mark.parametrize(
    ("database", "pattern"),
    [("one_table", "*.ldb"), ("one_table", "MANIFEST-*"), ("one_log", "*.log")],
)
def test_a_truncated_file(database, pattern, request):
    path = request.getfixturevalue(database)
    file = only(path, pattern)
    os.truncate(file, file.stat().st_size - 9)
    assert_damaged(path, f"{file.name} is truncated")


@pytest.mark.parametrize("pattern", ["*.ldb", "*.log", "MANIFEST-*"])
def test_a_missing_file(one_table, pattern):
    file = only(one_table, pattern)
    file.unlink()
    assert_damaged(one_table, f"{file.name} is missing")


def test_a_manifest_that_has_lost_whole_records(one_table):
    manifest = only(one_table, "MANIFEST-*")
    os.truncate(manifest, 7 + int.from_bytes(manifest.read_bytes()[4:6], "little"))
    assert_damaged(one_table, r"\.log is missing")


def test_a_custom_key_order_is_refused(tmp_path):
    order = {"comparator": lambda a, b: (a < b) - (a > b), "comparator_name": b"backwards"}
    with pytest.raises(errors.UnknownFormatError, match='sorted by "backwards"'):
        imgmean.compute(write_leveldb(tmp_path / "train", [raw(IMAGES[0])], **order))


def test_a_log_that_is_being_written_is_not_called_damaged(one_log, monkeypatch):
    log, fingerprint = only(one_log, "*.log"), open_source(one_log).fingerprint()
    whole = log.read_bytes()
    os.truncate(log, len(whole) - 9)
    monkeypatch.setattr(time, "sleep", lambda seconds: log.write_bytes(whole))
    assert open_source(one_log).fingerprint() == fingerprint
