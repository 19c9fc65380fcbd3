import os
import shutil
import subprocess
import sys
import tempfile
import time

import pytest

import imgmean
from imgmean.core import errors
from imgmean.sources.leveldb import fingerprint as leveldb_fingerprint
from imgmean.sources.leveldb import view as leveldb_view
from imgmean.sources.leveldb.view import open_view, plyvel
from imgmean.sources.table import open_source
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
    values = [value for shard in shards for batch in source.read(shard) for value in batch.values]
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


@pytest.mark.parametrize("images", [3, 200])
def test_a_log_that_is_all_zeros(one_table, images):
    log = only(
        write_leveldb(one_table, map(raw, IMAGES[:images]), write_buffer_size=1 << 22), "*.log"
    )
    log.write_bytes(bytes(log.stat().st_size))
    assert_damaged(one_table, r"\.log is overwritten with zeros from byte 0 on")


# The sizes at which the regions of PosixMmapFile end: 64 KiB, then doubled up to 1 MiB each.
@pytest.mark.parametrize(("images", "kib"), [(0, 64), (1, 64), (60, 192), (200, 448), (1700, 3008)])
def test_zeros_pass_only_as_far_as_an_old_version_preallocates(one_table, images, kib):
    with open_leveldb(one_table) as database:
        for _ in range(images):
            database.put(b"00000000", raw(IMAGES[0]))
    os.truncate(only(one_table, "*.log"), kib << 10)
    assert_result(imgmean.compute(one_table, workers=0), IMAGES)
    os.truncate(only(one_table, "*.log"), (kib + min(2 * kib, 1024)) << 10)
    assert_damaged(one_table, r"\.log is overwritten with zeros")


@pytest.mark.parametrize("compact", [False, True])
def test_a_repaired_database(tmp_path, compact):
    path = write_leveldb(tmp_path / "train", map(raw, IMAGES[::-1]), compact=compact)
    plyvel.repair_db(str(write_leveldb(path, map(raw, IMAGES))))
    assert_result(imgmean.compute(path, workers=0), IMAGES)


def test_a_database_that_this_process_is_writing(one_log):
    take_lock = "from fcntl import *; lockf(open(input(), 'r+'), LOCK_EX | LOCK_NB)"
    with open_leveldb(one_log) as database:
        assert_result(imgmean.compute(one_log, workers=0), IMAGES)
        database.put(b"more", raw(IMAGES[0]))
        assert_result(imgmean.compute(one_log, workers=0), [*IMAGES, IMAGES[0]])
        lock = bytes(one_log / "LOCK")
        other = subprocess.run([sys.executable, "-c", take_lock], input=lock, capture_output=True)
        assert b"BlockingIOError" in other.stderr


def swap_files(path, other, copy):
    for file in path.iterdir():
        if file.name != "LOCK":
            file.unlink()
    for file in sorted(other.iterdir()):
        if file.name != "LOCK":
            copy(file, path / file.name)


@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize("copy", [shutil.copyfile, shutil.copy2, os.rename])
def test_swapped_files_change_the_fingerprint_for_good(tmp_path, compact, copy):
    settings = {"compact": compact, "write_buffer_size": 1 << 22}
    path = write_leveldb(tmp_path / "train", map(raw, IMAGES), **settings)
    before = open_source(path).fingerprint()
    swap_files(path, write_leveldb(tmp_path / "other", map(raw, IMAGES // 2), **settings), copy)
    assert open_source(path).fingerprint() != before
    write_leveldb(path, [], compact=True)
    assert open_source(path).fingerprint() != before


@pytest.mark.parametrize(("compact", "pattern"), [(False, "*.log"), (True, "*.ldb")])
def test_one_copied_file_with_one_other_record_changes_the_fingerprint(tmp_path, compact, pattern):
    values = [bytes(1 << 20)] * 3
    path = write_leveldb(tmp_path / "train", values, compact, write_buffer_size=1 << 24)
    seen = {open_source(path).fingerprint()}
    for byte in (b"a", b"b"):
        values[1] = byte * (1 << 20)
        other = write_leveldb(tmp_path / byte.decode(), values, compact, write_buffer_size=1 << 24)
        os.utime(only(other, pattern), (1e9 + byte[0],) * 2)
        shutil.copy2(only(other, pattern), path)
        seen.add(open_source(path).fingerprint())
    assert len(seen) == 3


def test_readers_that_open_and_compact_leave_the_fingerprint(tmp_path, monkeypatch):
    monkeypatch.setattr(leveldb_fingerprint, "_SAMPLE_TABLES", 1)
    values = {b"%d" % (n * 7919 % 3000): b"%d" % n * 200 for n in range(3000)}
    path = write_leveldb(tmp_path / "train", values, compression=None)
    with open_leveldb(path) as database:
        database.delete(b"0"), database.delete(b"999"), database.put(b"1", b"new")
    before = open_source(path).fingerprint()
    for stop in (b"1", b"2", b"a"):
        with open_leveldb(path) as database:
            assert open_source(path).fingerprint() == before
            database.compact_range(start=b"0", stop=stop)
            assert open_source(path).fingerprint() == before


def test_a_poll_of_unchanged_files_reads_no_record(one_log, monkeypatch):
    before = open_source(one_log).fingerprint()
    monkeypatch.setattr(leveldb_fingerprint, "read_writes", None)
    assert open_source(one_log).fingerprint() == before


def test_a_large_log_is_not_parsed_and_its_first_reader_alone_is_seen(one_log, monkeypatch):
    monkeypatch.setattr(leveldb_fingerprint, "_MAX_LOG_BYTES", 1000)
    monkeypatch.setattr(leveldb_fingerprint, "read_writes", None)
    open_source(one_log).fingerprint()
    seen = {open_source(write_leveldb(one_log, [], compact)).fingerprint() for compact in (0, 1, 0)}
    assert len(seen) == 1


def test_a_fingerprint_needs_no_temporary_folder(one_table, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert open_source(one_table).fingerprint() == open_source(one_table).fingerprint()


def test_deletions_survive_a_compaction_of_the_replayed_logs(tmp_path, monkeypatch):
    def open_and_compact(folder, **options):
        database = open_plainly(folder, **options)
        database.compact_range(start=b"\0", stop=b"\xff")
        return database

    path = write_leveldb(tmp_path / "train", map(raw, IMAGES), compact=True)
    with open_leveldb(path) as database:
        database.delete(b"00000000")
    source, open_plainly = open_source(path), leveldb_view._open
    with monkeypatch.context() as patch:
        patch.setattr(leveldb_view, "_open", open_and_compact)
        snapshot = source.snapshot(tmp_path)
    assert snapshot.count() == len(IMAGES) - 1
