"""Calls that wait for the file system are overlapped. A made-up clock says whether they waited."""

import os
import threading
from contextlib import closing
from itertools import count, cycle, islice

import pytest

import imgmean
from imgmean.core import errors
from imgmean.sources.images import image_files
from imgmean.sources.table import open_source
from imgmean.storage import overlap
from imgmean.storage.overlap import AT_ONCE, overlapped
from imgmean.storage.roots import Roots
from tests.support.datasets import SOURCES, write_list, write_pictures
from tests.support.reference import assert_result


@pytest.fixture
def slow(monkeypatch):
    """Every call seems to wait for a second."""
    monkeypatch.setattr(overlap, "_seconds_idle", count().__next__)


def meeting(function, endings):
    """Makes the first calls for paths with these endings wait for each other."""
    barrier, left = threading.Barrier(len(endings), timeout=60), set(endings)

    def call(path, *arguments, **settings):
        for ending in filter(str(path).endswith, list(left)):
            left.remove(ending)
            barrier.wait()
        return function(path, *arguments, **settings)

    call.left = left
    return call


@pytest.mark.parametrize("readings", [[0], [0, 1, 0, 1, 0, 0]], ids=["never", "now and then"])
def test_calls_that_seldom_wait_stay_in_the_callers_thread(readings, monkeypatch):
    monkeypatch.setattr(overlap, "_seconds_idle", cycle(readings).__next__)
    threads = list(overlapped(lambda _: threading.get_ident(), range(1000)))
    assert threads == [threading.get_ident()] * 1000


@pytest.mark.parametrize("length", [0, 3, 4, 9000])
def test_overlapped_results_keep_their_order(length, slow):
    assert list(overlapped(str, range(length))) == [str(each) for each in range(length)]


def test_the_first_error_in_order_is_raised_even_if_it_came_last(slow):
    later_has_failed, done = threading.Event(), []

    def call(item):
        if item == 10:
            assert later_has_failed.wait(60)
        elif item == 11:
            later_has_failed.set()
        if item >= 10:
            raise ValueError(item)
        return item

    with pytest.raises(ValueError, match="10"):
        done.extend(overlapped(call, range(100)))
    assert done == list(range(10))


def test_few_calls_run_ahead_and_no_thread_outlives_them(slow):
    called, before = [], set(threading.enumerate())
    with closing(overlapped(called.append, range(1000))) as results:
        list(islice(results, 10))
    assert 10 < len(called) <= 10 + AT_ONCE
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize("call", ["open", "stat"])
@pytest.mark.parametrize("kind", ["folder", "list", "windows", "pattern"])
def test_slow_files_are_opened_and_looked_at_together(
    kind, call, images, tmp_path, slow, monkeypatch
):
    source = open_source(path := SOURCES[kind](tmp_path, images))
    [shard] = source.snapshot(tmp_path).split(1)
    with monkeypatch.context() as patches:
        patches.setattr(os, call, met := meeting(getattr(os, call), source.files()[-8:]))
        list(source.read(shard)) if call == "open" else source.fingerprint()
    assert not met.left
    assert_result(imgmean.compute(path, workers=0), images)


def test_slow_folders_are_listed_together(images, tmp_path, slow, monkeypatch):
    names = write_pictures(tmp_path, images, "class{index:02}/a.png")
    source = open_source(tmp_path)
    monkeypatch.setattr(os, "scandir", met := meeting(os.scandir, ["class18", "class19"]))
    assert source.files() == [f"{tmp_path}/{name}" for name in names]
    assert not met.left


def test_a_slow_file_that_is_missing_is_the_bad_record(images, tmp_path, slow):
    path = write_list(tmp_path, images)
    (tmp_path / "pictures/010.png").unlink(), (tmp_path / "pictures/011.png").unlink()
    with pytest.raises(errors.BadRecordError, match=r'"pictures/010.png" cannot be read'):
        imgmean.compute(path, workers=0)
    assert_result(imgmean.compute(path, workers=0, on_error="skip"), [*images[:10], *images[12:]])


def test_files_that_are_read_ahead_are_held_to_the_roots(images, tmp_path, slow):
    names = write_pictures(root := tmp_path / "root", images)
    (root / names[10]).rename(tmp_path / "outside.png")
    (root / names[10]).symlink_to(tmp_path / "outside.png")
    files = list(image_files.image_files(Roots((root,), base=root), names))
    assert files[11].data() == (root / names[11]).read_bytes()
    with pytest.raises(errors.ForbiddenPathError):
        files[10].data()


def test_a_large_file_is_read_only_when_it_is_needed(tmp_path):
    (path := tmp_path / "a.png").write_bytes(bytes(image_files.READ_AHEAD_BYTES + 1))
    [file] = image_files.image_files(Roots(), [str(path)])
    path.write_bytes(b"later")
    assert file.data() == b"later"
