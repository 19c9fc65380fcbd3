"""What a schedule observes of its dataset, and when it acts. The tests supply the clock."""

import os
import shutil
from types import SimpleNamespace
from unittest import mock

import pytest

from imgmean.storage.roots import ANYWHERE
from imgmean_workers.jobs.models import JobRequest
from imgmean_workers.schedules.watch import Observation, Watch, observe
from tests.support.databases import open_leveldb, write_leveldb, write_lmdb
from tests.support.datasets import SOURCES, write_list
from tests.support.records import image_file, noise, raw


def version(path):
    observation = observe(JobRequest(source=str(path)), ANYWHERE, count=False)
    assert not observation.problem, observation
    return observation.version


@pytest.mark.parametrize("kind", SOURCES)
def test_a_rebuild_of_the_same_size_and_times_is_seen(kind, images, tmp_path):
    def build(images):
        shutil.rmtree(tmp_path / "data", ignore_errors=True)
        (tmp_path / "data").mkdir()
        path = SOURCES[kind](tmp_path / "data", images)
        for file in (tmp_path / "data").rglob("*"):
            os.utime(file, (0, 0))
        return path

    before = version(path := build(images))
    assert version(path) == before
    assert observe(JobRequest(source=str(path)), ANYWHERE, count=True).records == (
        41 if kind == "scene-text" else 20
    )
    assert version(build(images[::-1])) != before


def test_a_swapped_link_is_seen(write_any, images, tmp_path):
    path = write_any(map(raw, images))
    (shutil.copytree if path.is_dir() else shutil.copy2)(path, tmp_path / "copy")
    (link := tmp_path / "current").symlink_to(path)
    before = version(link)
    link.unlink(), link.symlink_to(tmp_path / "copy")
    assert version(link) != before


def test_a_changed_file_behind_a_list_is_seen(images, tmp_path):
    before = version(path := write_list(tmp_path, images))
    (tmp_path / "pictures/007.png").write_bytes(image_file(".png", noise(3, 6, 5, seed=1)))
    assert version(path) != before


def test_a_listed_file_that_is_missing_is_not_counted(images, tmp_path):
    path = write_list(tmp_path, images)
    (tmp_path / "pictures/007.png").unlink()
    assert observe(JobRequest(source=str(path)), ANYWHERE, count=True).records == 19


def test_a_deletion_from_a_leveldb_is_seen_and_counted_but_a_reader_is_not(images, tmp_path):
    before = version(path := write_leveldb(tmp_path / "train", map(raw, images)))
    with open_leveldb(path) as database:
        assert len(list(database)) == 20
        assert version(path) == before
        database.delete(b"00000003")
    assert version(path) != before
    assert observe(JobRequest(source=str(path)), ANYWHERE, count=True).records == 19


@pytest.mark.parametrize("count", [False, True])
def test_a_poll_of_an_lmdb_reads_no_record(tmp_path, count):
    path = write_lmdb(tmp_path / "train", map(raw, noise(200, 3, 99, 99)))
    with mock.patch("lmdb.open") as opened, mock.patch("os.pread", wraps=os.pread) as read:
        assert observe(JobRequest(source=str(path)), ANYWHERE, count).version.startswith("lmdb-")
    opened.assert_not_called()
    assert max(call.args[2] + call.args[1] for call in read.call_args_list) <= 2 * 4096


def first_run(versions, cron=None, on_change=True, **row):
    """Returns when and why a schedule first runs, if it polls every second and settles in 60.

    `versions` maps a second to the dataset's version and record count from then on.
    """
    stored = {"fingerprint": "old", "tried_version": "old", "records": 100, "retry_at": None}
    stored |= {"failures": int("retry_at" in row), "error": None, "computed_at": 0}
    row = SimpleNamespace(next_run_at=cron, **stored | row)
    watch, wants_count = Watch(60, cron is not None, on_change), False
    for second in range(2000):
        name, records = versions[max(start for start in versions if start <= second)]
        for _ in range(2):  # The scheduler polls again at once to count the records.
            problem = {"away": "source_not_found", "damaged": "damaged_database"}.get(name)
            watch.record(
                Observation(name, problem, records if wants_count or problem else None),
                second,
                second,
            )
            if (decision := watch.decide(row, second)).trigger:
                return second, decision.trigger
            wants_count = decision.wants_count
            if decision.uses_tick:
                row.next_run_at += 500
    return None


OLD = {0: ("old", 100)}
CASES = {
    "nothing changes": (OLD, {}, None),
    "a change settles": (OLD | {10: ("new", 101)}, {}, (70, "change")),
    "an edit is no shrinking": (OLD | {10: ("new", 100)}, {}, (70, "change")),
    "each write starts the wait again": (
        OLD | {10: ("a", 101), 69: ("b", 102)},
        {},
        (129, "change"),
    ),
    "fewer records wait ten times as long": (OLD | {10: ("new", 99)}, {}, (610, "change")),
    "a stalled rebuild": (OLD | {10: ("half", 50), 500: ("whole", 100)}, {}, (560, "change")),
    "away, and back as it was": (OLD | {10: ("away", 0), 1500: ("old", 100)}, {}, None),
    "away, and back changed": (OLD | {10: ("away", 0), 900: ("new", 100)}, {}, (960, "change")),
    "damage gets a run, to say why": (OLD | {10: ("damaged", 0)}, {}, (610, "change")),
    "cron alone runs at its tick": (OLD, {"cron": 30, "on_change": False}, (30, "cron")),
    "cron waits out a write": (
        OLD | {20: ("new", 100)},
        {"cron": 30, "on_change": False},
        (80, "cron"),
    ),
    "both need a change": (OLD, {"cron": 30}, None),
    "both need a tick": (OLD | {40: ("new", 100)}, {"cron": 30}, (530, "cron")),
    "a failure is tried again": (
        {0: ("bad", 100)},
        {"tried_version": "bad", "retry_at": 20},
        (20, "retry"),
    ),
    "a mended one need not wait for that": (
        {0: ("bad", 100), 10: ("new", 100)},
        {"tried_version": "bad", "retry_at": 1500, "cron": 1800},
        (70, "retry"),
    ),
    "a cancelled run is made up later": (
        {0: ("new", 100)},
        {"tried_version": "new", "retry_at": 900, "failures": 0},
        (900, "retry"),
    ),
}


@pytest.mark.parametrize(("versions", "schedule", "expected"), CASES.values(), ids=CASES)
def test_when_a_schedule_runs(versions, schedule, expected):
    assert first_run(versions, **schedule) == expected
