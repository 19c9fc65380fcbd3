"""A dataset that another process is writing is waited for, and no other is."""

import logging
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from unittest import mock

import lmdb
import numpy as np
import pytest

import imgmean
from imgmean.core import errors
from imgmean.engine import waiting, writer_detection
from imgmean.engine.writer_detection import WriterDetector
from imgmean.sources.arrays.hdf5.source import Hdf5Source
from imgmean.sources.table import open_source
from imgmean.storage import open_files
from imgmean.storage.roots import Roots
from imgmean_app.cli.main import parse
from tests.support.databases import open_leveldb, write_leveldb, write_lmdb
from tests.support.datasets import SOURCES, write_hdf5, write_list
from tests.support.programs import BIN, aged, run
from tests.support.records import raw
from tests.support.reference import assert_result, mean_file
from tests.support.writers import (
    OPEN_FILE,
    OPEN_LEVELDB,
    OPEN_LMDB,
    READ_LMDB,
    holding_open,
    put_leveldb,
    put_lmdb,
)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows writers")


@pytest.fixture
def on_warning():
    """Takes what is to be done when the library says that it waits. Gives the warnings."""
    said, actions = [], []

    class Handler(logging.Handler):
        def emit(self, record):
            said.append(record.getMessage())
            for action in actions:
                action()

    logging.getLogger("imgmean").addHandler(handler := Handler(logging.WARNING))
    yield lambda action: actions.append(action) or said
    logging.getLogger("imgmean").removeHandler(handler)


@pytest.fixture
def no_waiting(monkeypatch):
    """Any wait fails at once."""
    monkeypatch.setattr(waiting, "MAX_WAIT_SECONDS", 0)


def wait_reason_of(path, **settings):
    return WriterDetector(os.getpid(), **settings).check(open_source(path))[1]


@pytest.mark.parametrize("written", [0, 5], ids=["empty", "half"])
@pytest.mark.parametrize(
    ("opening", "put"),
    [(OPEN_LMDB, put_lmdb), (OPEN_LEVELDB, put_leveldb)],
    ids=["lmdb", "leveldb"],
)
def test_a_databases_writer_is_waited_for(opening, put, written, images, tmp_path, on_warning):
    with holding_open(f"{opening}\n{put(images[:written])}", tmp_path / "train") as writer:
        said = on_warning(lambda: writer(f"{put(images[written:], written)}\ndb.close()"))
        assert_result(imgmean.compute(tmp_path / "train"), images)
    [warning] = said
    assert "train: waiting for its writer" in warning


@pytest.mark.parametrize("kind", [kind for kind in SOURCES if "leveldb" not in kind])
def test_a_writer_of_any_source_is_seen_until_it_closes_the_file(kind, images, tmp_path):
    path = SOURCES[kind](tmp_path, images)
    endings = ".mdb", ".png", ".h5", ".npy", ".npz"
    files = (each for each in tmp_path.rglob("*") if each.suffix in endings and each.stem != "lock")
    with holding_open(OPEN_FILE, max(files, default=path)) as writer:
        assert "open for writing" in wait_reason_of(path).text
        writer("file.close()")
        assert not wait_reason_of(path)


@pytest.mark.parametrize("fraction", [0, 0.5])
@pytest.mark.parametrize("kind", ["npy", "npz", "hdf5"])
def test_a_file_that_is_not_yet_readable_is_waited_for(
    kind, fraction, images, tmp_path, on_warning
):
    data = (path := SOURCES[kind](tmp_path, images)).read_bytes()
    path.write_bytes(data[: int(fraction * len(data))])
    with holding_open(OPEN_FILE, path) as writer:
        on_warning(lambda: writer(f"file.write({data!r}); file.close()"))
        assert_result(imgmean.compute(path), images)


def test_a_listed_hdf5_file_that_its_writer_has_locked_is_waited_for(images, tmp_path, on_warning):
    path = SOURCES["hdf5-list"](tmp_path, images)
    code = "import h5py; file = h5py.File(sys.argv[1], 'a'); file['data'][0] = 0; file.flush()"
    with holding_open(code, tmp_path / "b.h5") as writer:
        on_warning(lambda: writer(f"file['data'][0] = {images[2].tolist()}; file.close()"))
        assert_result(imgmean.compute(path), images)


def test_a_writer_that_comes_during_the_scan_is_waited_for(images, tmp_path, on_warning):
    path, starts = write_lmdb(tmp_path / "train", map(raw, images[:5])), [True]
    with holding_open("", path) as writer:

        def start_writing(done, total):
            if done and starts and starts.pop():
                writer(f"{OPEN_LMDB}\n{put_lmdb(images[5:10], 5)}")

        on_warning(lambda: writer(f"{put_lmdb(images[10:], 10)}\ndb.close()"))
        assert_result(imgmean.compute(path, progress=start_writing), images)


def test_a_writer_that_never_finishes_is_an_error_after_one_warning(dataset, monkeypatch, caplog):
    monkeypatch.setattr(waiting, "MAX_WAIT_SECONDS", 0.3)
    with holding_open(OPEN_LMDB, dataset), pytest.raises(errors.DatasetChangingError) as raised:
        imgmean.compute(dataset)
    assert "still being written after 0.3 s" in str(raised.value)
    assert len(caplog.records) == 1


def test_a_writer_that_has_been_idle_for_a_minute_is_not_waited_for(dataset, images, no_waiting):
    with holding_open(OPEN_LMDB, dataset):
        assert_result(imgmean.compute(aged(dataset, 61)), images)


@pytest.mark.parametrize(
    ("write", "opening"), [(write_lmdb, READ_LMDB), (write_leveldb, OPEN_LEVELDB)]
)
def test_a_training_run_is_not_waited_for(write, opening, images, tmp_path, no_waiting):
    with holding_open(opening, path := write(tmp_path / "train", map(raw, images))):
        assert_result(imgmean.compute(path), images)


def test_the_callers_own_open_databases_are_not_waited_for(dataset, images, tmp_path, no_waiting):
    with lmdb.open(str(dataset)), open_leveldb(tmp_path / "leveldb") as database:
        for index, image in enumerate(images):
            database.put(b"%08d" % index, raw(image))
        for path in (dataset, tmp_path / "leveldb"):
            assert_result(imgmean.compute(path, workers=3), images)  # a pool that starts only now


@pytest.mark.parametrize("workers", [0, 1])
def test_the_callers_own_open_file_is_not_waited_for(workers, images, tmp_path, no_waiting):
    with (path := SOURCES["npy"](tmp_path, images)).open("r+b"):
        assert_result(imgmean.compute(path, workers=workers), images)


def test_the_callers_own_lock_survives_a_look(dataset):
    take_lock = (
        "import fcntl, sys; fcntl.lockf(open(sys.argv[1], 'r+'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
    )
    with lmdb.open(str(dataset)):
        assert not wait_reason_of(dataset)
        assert not WriterDetector(os.getpid()).check_paths([dataset, dataset / "lock.mdb"])
        assert "BlockingIOError" in run("python", "-c", take_lock, dataset / "lock.mdb").stderr


def test_a_writer_that_breaks_the_lease_does_not_end_the_process(tmp_path):
    (path := tmp_path / "data").touch()
    code = """
import contextlib, fcntl, os, sys
from imgmean.storage import open_files, roots
def breaking(file, command, value, real=fcntl.fcntl):
    real(file, command, value)
    if (command, value) == (fcntl.F_SETLEASE, fcntl.F_RDLCK):
        with contextlib.suppress(BlockingIOError):
            os.open(sys.argv[1], os.O_WRONLY | os.O_NONBLOCK)
fcntl.fcntl = breaking
print(open_files.has_any_writer(sys.argv[1], roots.ANYWHERE))"""
    done = run("python", "-c", code, path)
    assert (done.returncode, done.stdout) == (0, "False\n")


@pytest.fixture
def hidden_processes(monkeypatch):
    """As those of another user are: their descriptors cannot be read."""
    monkeypatch.setattr(open_files, "open_for_writing", lambda: iter(()))
    monkeypatch.setattr(open_files, "_is_hidden", lambda pid: True)


def test_a_lease_shows_another_users_writer(images, tmp_path, hidden_processes):
    with holding_open(OPEN_FILE, path := SOURCES["npy"](tmp_path, images)):
        assert wait_reason_of(path).text.startswith("Another process has")


def test_locks_show_writers_of_another_users_files(images, tmp_path, hidden_processes, monkeypatch):
    monkeypatch.setattr(open_files, "has_any_writer", lambda path, roots: None)
    for name, opening, put in (("a", OPEN_LMDB, put_lmdb), ("b", OPEN_LEVELDB, put_leveldb)):
        with holding_open(f"{opening}\n{put(images)}", tmp_path / name):
            assert wait_reason_of(tmp_path / name)
    for name, opening in (("a", READ_LMDB), ("b", OPEN_LEVELDB)):
        with holding_open(opening, aged(tmp_path / name, 1)):
            assert not wait_reason_of(tmp_path / name)
    path = write_hdf5(tmp_path / "c.h5", images)
    for mode, is_writer in (("r", False), ("a", True)):
        with holding_open(f"import h5py; file = h5py.File(sys.argv[1], '{mode}')", path):
            assert bool(WriterDetector(os.getpid()).check_paths([path])) == is_writer


def test_an_old_dataset_needs_no_look_at_other_processes(dataset):
    with mock.patch.object(writer_detection, "open_files") as asked:
        assert not wait_reason_of(aged(dataset))
    assert not asked.mock_calls


def test_a_slow_source_is_opened_again_only_if_it_may_have_a_writer(images, tmp_path, monkeypatch):
    monkeypatch.setattr(writer_detection, "_MANY_FILES_SECONDS", -1)
    path, everywhere = SOURCES["hdf5-list"](tmp_path, images), open_files.open_for_writing
    monkeypatch.setattr(  # other tests may be writing arrays
        open_files,
        "open_for_writing",
        lambda: (each for each in everywhere() if each.path.startswith(f"{tmp_path}/")),
    )
    with (
        mock.patch.object(Hdf5Source, "fingerprint"),
        mock.patch.object(Hdf5Source, "files") as files,
    ):
        assert not wait_reason_of(path)
    files.assert_not_called()
    with holding_open(OPEN_FILE, tmp_path / "a.h5"):
        assert wait_reason_of(path)


def test_a_writer_outside_the_roots_is_not_reported(images, tmp_path):
    (root := tmp_path / "root").mkdir()
    (root / "link.png").symlink_to(outside := tmp_path / "outside.png")
    outside.write_bytes(b"new")
    with holding_open(OPEN_FILE, outside):
        assert WriterDetector(os.getpid()).check_paths([root])
        assert not WriterDetector(os.getpid(), Roots((root,))).check_paths([root])


def test_settling_counts_from_the_last_write(write_any, images):
    path = write_any(map(raw, images))
    assert 2000 < wait_reason_of(aged(path, 600), settle_seconds=3000).seconds <= 2400
    assert not wait_reason_of(path, settle_seconds=599)


@pytest.mark.parametrize("count", [1, 5])
def test_a_copy_that_keeps_file_times_settles_unless_it_is_one_array(count, images, tmp_path):
    listing = write_list(tmp_path, images[:count])
    np.save(tmp_path / "a.npy", images), write_hdf5(tmp_path / "a.h5", images)
    aged(tmp_path)
    for source in (tmp_path / "pictures", listing, tmp_path / "pictures/*", tmp_path / "*.npy"):
        assert wait_reason_of(source, settle_seconds=3000)
    for source in (tmp_path / "a.npy", tmp_path / "a.h5"):
        assert not wait_reason_of(source, settle_seconds=3000)


@pytest.mark.parametrize("written", [0, 500], ids=["empty", "half"])
def test_an_array_among_a_commands_paths_is_waited_for(
    written, images, tmp_path, on_warning, capsys
):
    np.save(whole := tmp_path / "b.npy", images)
    (part := tmp_path / "a.npy").write_bytes(whole.read_bytes()[:written])
    with holding_open(OPEN_FILE, part) as writer:
        said = on_warning(lambda: (part.write_bytes(whole.read_bytes()), writer("file.close()")))
        parse(["compute", str(whole), str(part), "--workers=0"])()
    assert len(said) == 1
    assert f"{2 * len(images)} images" in capsys.readouterr().out


def test_a_leveldb_settles_even_if_its_log_has_been_emptied(images, tmp_path):
    with open_leveldb(path := write_leveldb(tmp_path / "train", map(raw, images))):
        assert wait_reason_of(path, settle_seconds=3000)
    with open_leveldb(aged(path)):  # a reader writes a new log, and no records
        assert not wait_reason_of(path, settle_seconds=3000)


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("imgmean compute", r"^\S+: waiting for its writer"),
        (
            "compute_image_mean",
            r"^W\d{4} [\d:.]+ +\d+ compute_image_mean.py:\d+\] \S+: waiting for",
        ),
    ],
)
def test_a_command_says_once_that_it_waits(command, line, images, tmp_path):
    program, *words = *command.split(), tmp_path / "train", tmp_path / "mean"
    with ExitStack() as stack:
        writer = stack.enter_context(
            holding_open(f"{OPEN_LMDB}\n{put_lmdb(images[:5])}", words[-2])
        )
        process = subprocess.Popen([BIN / program, *words], stderr=subprocess.PIPE, text=True)
        stack.enter_context(process)
        assert re.search(line, next(each for each in process.stderr if "waiting" in each))
        writer(f"{put_lmdb(images[5:], 5)}\ndb.close()")
        assert "waiting" not in process.stderr.read()
    assert (process.returncode, (tmp_path / "mean").read_bytes()) == (0, mean_file(images))


def test_a_patterns_match_that_is_still_empty_is_waited_for(images, tmp_path, on_warning):
    write_hdf5(tmp_path / "a.h5", images[:5])
    data = (path := write_hdf5(tmp_path / "b.h5", images[5:])).read_bytes()
    path.write_bytes(b"")
    with holding_open(OPEN_FILE, path) as writer:
        on_warning(lambda: writer(f"file.write({data!r}); file.close()"))
        assert_result(imgmean.compute(f"{tmp_path}/*.h5"), images)
