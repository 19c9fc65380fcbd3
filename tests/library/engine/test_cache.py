"""Incremental recomputation: only what changed is decoded, and the result is the same."""

import json
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import lmdb
import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import imgmean
from imgmean.core import errors
from imgmean.engine import cache as caching
from imgmean.outputs.mean_files import binaryproto
from imgmean.sources.cuts import stable_cuts
from imgmean.sources.lmdb.source import LmdbSource
from tests.support.databases import open_leveldb, write_lmdb
from tests.support.datasets import SOURCES, layer, write_list, write_net, write_window_file
from tests.support.programs import run
from tests.support.records import encoded, image_file, noise, png, raw
from tests.support.reference import assert_result, mean_file

ENCODED = [
    "pattern",
    "encoded",
    "annotated",
    "caffe2-encoded",
    "bare-files",
    "scene-text",
    "list",
    "folder",
    "windows",
]


@pytest.fixture
def compute(tmp_path):
    return lambda path, **options: imgmean.compute(
        path, workers=0, cache=tmp_path / "cache", **options
    )


def facts(result):
    """All of a report that does not say how it was made."""
    return {**vars(result.report), "seconds": 0, "reused": 0}


def apply_to_lmdb(path, changes):
    with (
        lmdb.open(str(path), map_size=1 << 30, sync=False) as database,
        database.begin(write=True) as txn,
    ):
        for key, image in changes.items():
            txn.delete(key.encode()) if image is None else txn.put(key.encode(), png(image))


def apply_to_leveldb(path, changes):
    with open_leveldb(path, write_buffer_size=8192) as database:
        for key, image in changes.items():
            database.delete(key.encode()) if image is None else database.put(
                key.encode(), png(image)
            )


def apply_to_folder(path, changes):
    path.mkdir(exist_ok=True)
    for key, image in changes.items():
        file = path / f"{key}.png"
        file.unlink() if image is None else file.write_bytes(image_file(".png", image))


@pytest.mark.parametrize("apply", [apply_to_lmdb, apply_to_leveldb, apply_to_folder])
def test_after_any_changes_the_file_is_that_of_a_run_from_scratch(apply):
    partly_reused = []

    class Dataset(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.folder, self.images, self.made = Path(tempfile.mkdtemp()), {}, 0
            self.append(120, "m")

        def change(self, keys, delete=False):
            self.made += 1
            images = [None] * len(keys) if delete else noise(len(keys), 3, 4, 4, seed=self.made)
            apply(self.folder / "train", changes := dict(zip(keys, images, strict=True)))
            merged = self.images | changes
            self.images = {key: image for key, image in merged.items() if image is not None}

        def some(self, data, most):
            keys = st.sampled_from(sorted(self.images))
            return data.draw(st.lists(keys, min_size=1, max_size=most, unique=True))

        @rule(count=st.integers(1, 60), prefix=st.sampled_from("amz"))
        def append(self, count, prefix):
            self.change([f"{prefix}{self.made:03}-{index:03}" for index in range(count)])

        @rule(data=st.data())
        def edit(self, data):
            self.change(self.some(data, 3))

        @precondition(lambda self: len(self.images) > 40)
        @rule(data=st.data())
        def delete(self, data):
            self.change(self.some(data, 30), delete=True)

        @rule(same_images=st.booleans())
        def rebuild(self, same_images):
            shutil.rmtree(self.folder / "train")
            apply(self.folder / "train", self.images) if same_images else self.change(
                list(self.images)
            )

        @invariant()
        def is_exact(self):
            result = imgmean.compute(self.folder / "train", workers=0, cache=self.folder / "cache")
            afresh = imgmean.compute(self.folder / "train", workers=0)
            expected = mean_file(list(self.images.values()))
            assert binaryproto(result.mean) == binaryproto(afresh.mean) == expected
            assert facts(result) == facts(afresh)
            partly_reused.append(0 < result.report.reused < result.count)

        def teardown(self):
            shutil.rmtree(self.folder)

    run_state_machine_as_test(Dataset, settings=settings(max_examples=6, stateful_step_count=10))
    assert sum(partly_reused) >= len(partly_reused) / 4


@pytest.mark.parametrize("kind", SOURCES)
def test_a_second_run_reuses_encoded_records_and_no_others(kind, compute, images, tmp_path):
    (tmp_path / "data").mkdir()
    path = SOURCES[kind](tmp_path / "data", images)
    first, second = compute(path), compute(path)
    assert (first.report.reused, second.report.reused) == (0, 20 * (kind in ENCODED))
    assert any((tmp_path / "cache").iterdir()) == (kind in ENCODED)
    assert_result(second, images)
    assert facts(first) == facts(second)


def test_an_append_leaves_most_shards_as_they_were(write_any, compute):
    images = noise(1010, 3, 4, 4)
    compute(write_any(map(png, images[:1000])))
    result = compute(write_any({b"%08d" % n: png(images[n]) for n in range(1000, 1010)}))
    assert 700 <= result.report.reused <= 1000
    assert_result(result, images)


@pytest.mark.parametrize("records", [3000, 50_000])
def test_cuts_are_even_and_a_change_moves_only_those_beside_it(records):
    keys = [b"%08d_cat.jpg" % index for index in range(records)]
    cuts = stable_cuts(keys, 64)
    assert 40 <= len(cuts) <= 100
    assert np.diff([0, *(index for index, _ in cuts), records]).max() < 4 * records / len(cuts)
    for index, _ in cuts[::9]:
        others = stable_cuts(keys[:index] + keys[index + 1 :], 64)
        assert len({key for _, key in cuts} ^ {key for _, key in others}) <= 3


@pytest.mark.parametrize("options", [{"resize": (3, 3)}, {"color": "gray"}], ids=str)
def test_other_options_are_other_entries(write, compute, images, options):
    compute(path := write(map(png, images)))
    assert facts(compute(path, **options)) == facts(imgmean.compute(path, workers=0, **options))


def test_a_skipped_record_is_tried_again(write, compute, images):
    path = write([encoded(b"no image"), *map(png, images)])
    first, second = (compute(path, on_error="skip") for _ in range(2))
    assert (second.report.skipped, facts(second)) == (1, facts(first))
    with mock.patch("cv2.imdecode", return_value=None), pytest.raises(errors.UnknownFormatError):
        compute(path, on_error="skip", color="gray")  # as if the decoder had run out of memory
    assert compute(path, on_error="skip", color="gray").count == 20
    with pytest.raises(errors.BadRecordError):
        compute(path)


def test_a_new_label_or_a_file_that_turns_up_is_a_change(compute, images, tmp_path):
    path = write_list(tmp_path, images)
    (tmp_path / "pictures/003.png").rename(tmp_path / "away")
    assert compute(path, on_error="skip").count == 19
    (tmp_path / "away").rename(tmp_path / "pictures/003.png")
    assert compute(path, on_error="skip").count == 20
    path.write_text(path.read_text().replace(" 1\n", " 5\n"))
    assert compute(path, on_error="skip").report.labels == {"0": 10, "5": 10}


def test_a_window_layers_settings_are_part_of_the_key(compute, images, tmp_path):
    write_window_file(tmp_path, images, lambda _: [(1, 1, 1, 1, 3, 3)])
    for pad in (0, 2):
        window = layer("WindowData", f'source: "windows.txt" context_pad: {pad}', "crop_size: 8")
        net = write_net(tmp_path, window)
        assert facts(compute(net)) == facts(imgmean.compute(net, workers=0))


def test_another_decoder_reuses_nothing(write, compute, images):
    compute(path := write(map(png, images)))
    with (
        mock.patch("simplejpeg.__version__", "99"),
        mock.patch.object(caching, "code_version", caching.code_version.__wrapped__),
    ):
        assert compute(path).report.reused == 0


def test_float_images_are_never_cached(write, compute):
    path = write(encoded(image_file(".tiff", each)) for each in noise(9, 1, 4, 4, dtype="f4"))
    assert [compute(path).report.reused for _ in range(2)] == [0, 0]


DAMAGE = {
    "empty": lambda data: b"",
    "cut short": lambda data: data[:-9],
    "a changed sum": lambda data: data[:-20] + bytes([data[-20] ^ 1]) + data[-19:],
    "a changed count": lambda data: data.replace(b'"ScanSummary": [[0', b'"ScanSummary": [[1'),
    "zeros": lambda data: bytes(len(data)),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_entry_is_recomputed(write, compute, images, tmp_path, damage):
    compute(path := write(map(png, images)))
    for entry in (tmp_path / "cache").iterdir():
        entry.write_bytes(damage(entry.read_bytes()))
    again, mended = compute(path), compute(path)
    assert (again.report.reused, mended.report.reused) == (0, 20)
    assert_result(again, images)


def test_a_write_between_hashing_and_decoding_spoils_no_entry(write, compute, images):
    path, reads, read = write(map(png, images)), [], LmdbSource.read

    def read_while_written(source, shard):
        reads.append(shard)
        if len(reads) == 3:  # after the plan's and the hash's
            write(map(png, images // 2))
        return read(source, shard)

    with mock.patch.object(LmdbSource, "read", read_while_written):
        assert_result(compute(path), images // 2)
    assert_result(compute(write(map(png, images))), images)


def test_the_cap_removes_old_entries_and_nothing_else(tmp_path):
    (cache := tmp_path / "cache").mkdir()
    (cache / "notes.totals").write_bytes(bytes(200_000))

    def reused(seed):
        path = write_lmdb(tmp_path / f"{seed}", map(png, noise(2, 3, 50, 50, seed=seed)))
        done = run("imgmean", "compute", path, "--cache", cache, "--cache-size", "35kB", "--json")
        return json.loads(done.stdout)["reused"]

    # An entry has 15 kB.
    assert [reused(seed) for seed in (1, 2, 1, 3, 1, 2)] == [0, 0, 2, 0, 2, 0]
    assert len(list(cache.iterdir())) == 3
    assert (cache / "notes.totals").exists()


@pytest.mark.parametrize("kind", ["encoded", "folder"])
def test_a_cache_inside_the_dataset_is_refused(kind, images, tmp_path):
    path = SOURCES[kind](tmp_path, images)
    with pytest.raises(errors.OutputError, match="part of the dataset"):
        imgmean.compute(path, cache=path / "cache")
    assert not (path / "cache").exists()


def test_a_cache_that_is_no_folder_is_a_clear_error(write, images, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(errors.OutputError, match="cannot keep a cache here"):
        imgmean.compute(path := write(map(raw, images)), cache=tmp_path / "file")
    with pytest.raises(errors.InvalidOptionError, match="a folder's path"):
        imgmean.compute(path, cache=True)
