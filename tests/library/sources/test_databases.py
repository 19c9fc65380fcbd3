"""One conformance suite for every kind of database."""

import hashlib
import json
import os
import shutil

import pytest

import imgmean
from imgmean.core import errors
from imgmean.sources.table import open_source
from tests.support.databases import state_of, write_leveldb, write_lmdb
from tests.support.records import noise, raw
from tests.support.reference import assert_result

KEYS = {
    "counted": lambda index: b"%08d_cat.jpg" % index,
    "hashed": lambda index: hashlib.md5(b"%d" % index).digest(),
    "uneven": lambda index: b"a" * (index % 50) + b"%d" % index if index % 9 else b"\xff%d" % index,
}


def records_by_shard(path, parts, scratch):
    source = open_source(path)
    shards = source.snapshot(scratch).split(parts)
    return [
        [
            (key, bytes(value))
            for batch in source.read(type(shard)(*json.loads(json.dumps(shard))))
            for key, value in zip(batch.keys(), batch.values, strict=True)
        ]
        for shard in shards
    ]


@pytest.mark.parametrize("key", KEYS.values(), ids=KEYS)
def test_shards_hold_every_record_once_and_in_order(write_any, key, tmp_path):
    records = {key(index): b"%d" % index * (index % 7 * 99) for index in range(3000)}
    path = write_any(records)
    for parts in (1, 2, 8, 31):
        shards = records_by_shard(path, parts, tmp_path)
        assert [record for shard in shards for record in shard] == sorted(records.items())
        assert len(shards) <= parts
        assert max(map(len, shards)) <= len(records) * 3 / parts


def test_more_shards_than_records(write_any, tmp_path):
    shards = records_by_shard(write_any({b"a": b"1", b"b": b"2"}), 16, tmp_path)
    assert [record for shard in shards for record in shard] == [(b"a", b"1"), (b"b", b"2")]


def test_the_dataset_is_left_as_it_was(write_any, images, tmp_path):
    path = write_any(map(raw, images))
    for lock in ("train/lock.mdb", "train/LOCK", "train-lock"):
        if os.path.exists(tmp_path / lock):
            os.remove(tmp_path / lock)
    before = state_of(tmp_path)
    assert_result(imgmean.compute(path), images)
    assert state_of(tmp_path) == before


def test_an_empty_database_is_an_error(write_any):
    with pytest.raises(errors.EmptyDatasetError, match="train: the dataset is empty"):
        imgmean.compute(write_any([]))


def test_the_fingerprint_changes_with_a_write_but_not_with_a_read(write_any, images):
    path = write_any(map(raw, images))
    first = open_source(path).fingerprint()
    assert imgmean.compute(path).report.fingerprint == first == open_source(path).fingerprint()
    write_any({b"00000003": raw(images[0])})
    assert open_source(path).fingerprint() != first


def test_the_fingerprint_changes_with_a_rebuild_of_the_same_size(write_any):
    path = write_any(map(raw, noise(9, 1, 4, 4)))
    first = imgmean.compute(path).report.fingerprint
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    write_any(map(raw, noise(9, 1, 4, 4, seed=1)))
    assert open_source(path).fingerprint() != first


@pytest.mark.parametrize("writer", [write_lmdb, write_leveldb])
def test_any_name_will_do(writer, images, tmp_path):
    path = tmp_path / os.fsdecode(b"mis\xe9named _leveldb.lmdb [1]")
    writer(tmp_path / "db", map(raw, images)).rename(path)
    assert_result(imgmean.compute(path), images)


def test_a_wrong_path_is_an_error(tmp_path):
    with pytest.raises(errors.SourceNotFoundError, match="nothing: no such file or folder"):
        imgmean.compute(tmp_path / "nothing")


def test_the_folder_above_a_database_gets_a_hint(dataset):
    with pytest.raises(errors.UnknownFormatError, match="databases in it: train"):
        imgmean.compute(dataset.parent)


@pytest.mark.parametrize(
    "make", [os.mkfifo, os.mkdir, lambda path: path.write_text("some notes\n")]
)
def test_what_is_no_database_is_an_error(make, tmp_path):
    make(tmp_path / "thing")
    with pytest.raises(errors.UnknownFormatError, match="neither an LMDB"):
        imgmean.compute(tmp_path / "thing")


def test_two_databases_in_one_folder_are_ambiguous(dataset, images):
    write_leveldb(dataset, map(raw, images[:3]))
    with pytest.raises(errors.UnknownFormatError, match="both an LMDB and a LevelDB"):
        imgmean.compute(dataset)
    assert_result(imgmean.compute(dataset / "data.mdb"), images)
