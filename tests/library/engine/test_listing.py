"""A dataset of many files is listed once for the work, and once to see that it has not changed."""

import os
import time
from collections import Counter
from dataclasses import replace

import pytest
from xxhash import xxh3_128_hexdigest

import imgmean
from imgmean.core import errors
from imgmean.core.options import Options
from imgmean.engine.computation import Computation
from imgmean.engine.pool import Pool
from imgmean.engine.writer_detection import WriterDetector
from imgmean.sources.images.image_list import ImageListSource
from imgmean.sources.images.tree import Tree
from imgmean.sources.images.windows import WindowSource
from imgmean.sources.members import Members
from imgmean.sources.table import open_source
from imgmean_app.cli.local.computing import compute_and_save
from tests.support.databases import write_lmdb
from tests.support.datasets import (
    SOURCES,
    layer,
    write_list,
    write_many_pictures,
    write_net,
    write_pictures,
    write_text,
)
from tests.support.programs import aged
from tests.support.records import raw
from tests.support.reference import assert_result
from tests.support.writers import holding_open


def net_of_list(folder, images):
    write_list(folder, images)
    return write_net(folder, layer("ImageData", 'source: "list.txt"'))


MANY_FILES = {kind: SOURCES[kind] for kind in ("folder", "list", "windows", "pattern")}
MANY_FILES["net"] = net_of_list


@pytest.fixture
def counts(monkeypatch):
    """Counts this process's whole listings of any kind, and its stats of each path."""
    counts = Counter()

    def watch(owner, name, key_of):
        original = getattr(owner, name)

        def counted(*arguments, **settings):
            counts[key_of(*arguments)] += 1
            return original(*arguments, **settings)

        monkeypatch.setattr(owner, name, counted)

    for owner, name in ((Tree, "walk"), (ImageListSource, "parse"), (WindowSource, "parse")):
        watch(owner, name, lambda *_: "listings")
    watch(Members, "find", lambda members, given, most: "glances" if most else "listings")
    watch(os, "stat", str)
    return counts


@pytest.mark.parametrize("kind", MANY_FILES)
def test_a_command_lists_once_and_checks_once(kind, images, tmp_path, counts):
    path, outputs = MANY_FILES[kind](tmp_path, images), [f"{tmp_path}/m.png", f"{tmp_path}/m.npy"]
    for _ in ("new outputs", "existing outputs"):
        counts.clear()
        assert_result(compute_and_save(str(path), outputs, Options(), readers=0), images)
        assert counts["listings"] == 2


@pytest.mark.parametrize("name", ["many", "many.txt", "many/*.png"])
def test_most_files_get_one_stat_in_each_listing(name, images, tmp_path, counts):
    folder = write_many_pictures(tmp_path, images[0])
    imgmean.compute(tmp_path / name, workers=0, cache=tmp_path / "cache")
    assert Counter(counts[str(file)] for file in folder.iterdir())[2] > 950


@pytest.mark.parametrize("name", ["many", "many.txt", "many/*.png", "**/*.png"])
def test_opening_a_dataset_looks_at_only_some_of_its_files(name, images, tmp_path, monkeypatch):
    write_many_pictures(tmp_path, images[0])
    listing, seen = os.scandir, []

    class Watched:
        def __init__(self, path):
            self.entries = listing(path)

        def __enter__(self):
            return self

        def __exit__(self, *exception):
            self.entries.close()

        def __iter__(self):
            return (seen.append(entry) or entry for entry in self.entries)

    monkeypatch.setattr(os, "scandir", Watched)
    monkeypatch.setattr(ImageListSource, "parse", None)
    source = open_source(tmp_path / name)
    source.adjust(Options())
    assert not source.plainly_owns(tmp_path / "last.png")
    assert len(seen) < 600


@pytest.mark.parametrize("kind", MANY_FILES)
def test_a_file_that_is_rewritten_during_the_scan_starts_it_again(kind, images, tmp_path):
    path, changes = MANY_FILES[kind](tmp_path, images), [images // 2]

    def rewrite(done, total):
        if done and changes:
            MANY_FILES[kind](tmp_path, changes.pop())

    assert_result(imgmean.compute(path, progress=rewrite), images // 2)


def test_a_list_that_is_rewritten_just_after_its_parsing_is_parsed_again(
    images, tmp_path, monkeypatch
):
    path, parse = write_list(tmp_path, images), ImageListSource.parse

    def parse_then_relabel(source, text):
        if "77" not in text:
            write_text(path, (f"{line.split()[0]} 77" for line in text.splitlines()))
        return parse(source, text)

    monkeypatch.setattr(ImageListSource, "parse", parse_then_relabel)
    assert imgmean.compute(path, workers=0).report.labels == {"77": 20}


def test_a_fingerprint_keeps_the_value_that_schedules_have_stored(images, tmp_path):
    write_pictures(tmp_path, images[:1], "é.png")
    path, text = write_text(tmp_path / "list.txt", ["é.png 0", "missing.png 0"]), ""
    for file in (path, tmp_path / "é.png"):
        it = file.stat()
        text += f"{file}\0{it.st_size} {it.st_ino} {it.st_mtime_ns} {it.st_ctime_ns}\0"
    digest = xxh3_128_hexdigest(f"{text}{tmp_path}/missing.png".encode())
    assert open_source(path).fingerprint() == f"list-2-{digest}"


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("output", ["pictures/003.png", "target.png"])
def test_a_command_never_writes_over_a_listed_file(output, overwrite, images, tmp_path):
    path = write_list(tmp_path, images)
    (tmp_path / "pictures/004.png").rename(tmp_path / "target.png")
    (tmp_path / "pictures/004.png").symlink_to(tmp_path / "target.png")
    with pytest.raises(errors.OutputError, match="part of the dataset"):
        compute_and_save(str(path), [f"{tmp_path}/{output}"], Options(overwrite=overwrite), 0)
    assert_result(imgmean.compute(path), images)


def test_what_a_glance_misses_is_found_by_the_listing(images, tmp_path, monkeypatch):
    monkeypatch.setattr("imgmean.sources.images.folder.GLANCED_ENTRIES", 0)
    monkeypatch.setattr("imgmean.sources.images.tree.GLANCED_ENTRIES", 0)
    monkeypatch.setattr("imgmean.sources.several._GLANCED_MEMBERS", 1)
    with pytest.raises(errors.EmptyDatasetError, match="holds no images"):
        imgmean.compute(tmp_path, workers=0)
    path, pictures = write_list(tmp_path, images), tmp_path / "pictures"
    with pytest.raises(errors.UndeclaredError, match="default color"):
        imgmean.compute([pictures, path], workers=0)
    with pytest.raises(errors.SourceNotFoundError, match="nothing"):
        imgmean.compute([pictures, tmp_path / "nothing"], workers=0)
    write_lmdb(tmp_path / "train", map(raw, images))
    with pytest.raises(errors.UnknownFormatError, match="databases in it: train"):
        imgmean.compute(tmp_path, workers=0)


def test_the_writer_of_an_old_file_among_many_new_ones_is_seen(images, tmp_path):
    folder = write_many_pictures(tmp_path, images[0], count=200)
    oldest = aged(folder / "0000.png")
    for file in set(folder.iterdir()) - {oldest}:
        file.touch()
    detector = WriterDetector(os.getpid())
    assert not detector.check(open_source(folder).pinned())[1]
    with holding_open("file = open(sys.argv[1], 'r+b')", oldest):
        assert "open for writing" in detector.check(open_source(folder).pinned())[1].text


def test_one_new_file_among_many_old_ones_must_settle(images, tmp_path):
    folder = aged(write_many_pictures(tmp_path, images[0], count=200))
    aged(arrival := folder / "0100.png", 7200)
    now = arrival.stat().st_ctime + 1
    with pytest.MonkeyPatch.context() as patches:
        patches.setattr(time, "time", lambda: now)
        detector = WriterDetector(os.getpid(), settle_seconds=100)
        assert detector.check(open_source(folder).pinned())[1].seconds == pytest.approx(99, 1e-8)


def test_the_files_listed_are_reported_before_any_record(images, tmp_path):
    source, seen = open_source(write_many_pictures(tmp_path, images[0])), []

    def on_progress(done, total):
        seen.append(f"{done} of {total}")

    Computation(source, Options(), Pool(0), on_progress=on_progress, on_listing=seen.append).run()
    assert (seen[:3], seen[-1]) == ([1024, 1100, "0 of 1100"], "1100 of 1100")


def test_work_that_scans_nothing_needs_no_second_listing(images, tmp_path, counts):
    computation = Computation(open_source(write_list(tmp_path, images)), Options(), Pool(0))
    plan = computation.on_one_version(lambda fingerprint: computation.plan(fingerprint, tmp_path))
    assert (plan.records, counts["listings"]) == (20, 1)
    assert replace(plan, listing_seconds=1000).is_fresh
    for seconds in (-4000, 4000):  # another machine's clock may be ahead
        assert not replace(plan, listed_at=plan.listed_at + seconds, listing_seconds=1000).is_fresh
