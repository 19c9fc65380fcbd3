import json
import os
import pty
import signal
import subprocess
from contextlib import suppress

import numpy as np
import psutil
import pytest

import imgmean
from tests.support.databases import overwrite, state_of, write_leveldb, write_lmdb
from tests.support.datasets import write_folder, write_list
from tests.support.programs import BIN, all_gone, eventually, run
from tests.support.records import encoded, image_file, noise, raw
from tests.support.reference import mean_file

IMAGES = noise(50, 3, 30, 40)
RECORDS = list(map(raw, IMAGES))


def truncated_lmdb(path):
    os.truncate(write_lmdb(path, RECORDS) / "data.mdb", 100_000)


def damaged_leveldb(path):
    [table] = write_leveldb(path, RECORDS, compact=True, write_buffer_size=1 << 22).glob("*.ldb")
    overwrite(table, 90_000, b"damage")


def heed_signals():
    """Tests that run in the background inherit these signals as ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def lmdb_with(record):
    return lambda path: write_lmdb(path, [*RECORDS, record])


BAD_DATASETS = {
    "the dataset is empty": lambda path: write_lmdb(path, []),
    "no such file or folder": lambda path: None,
    "the file is truncated": truncated_lmdb,
    "block checksum mismatch": damaged_leveldb,
    '"00000050" is a truncated or damaged JPEG': lmdb_with(
        encoded(image_file(".jpg", IMAGES[0])[:-500])
    ),
    '"00000050" is 3x31x40, but "00000000" is 3x30x40': lmdb_with(raw(noise(3, 31, 40))),
    '"00000050" is 3x40x30, but "00000000" is 3x30x40': lmdb_with(raw(noise(3, 40, 30))),
}


@pytest.mark.parametrize("command", [["imgmean", "compute"], ["compute_image_mean"]], ids=" ".join)
@pytest.mark.parametrize(("cause", "make"), BAD_DATASETS.items(), ids=BAD_DATASETS)
def test_bad_data_gives_a_clear_error_and_changes_no_file(command, cause, make, tmp_path):
    make(tmp_path / "train")
    before = state_of(tmp_path)
    done = run(*command, "train", "mean.binaryproto", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"{command[0]}: train: " in done.stderr
    assert cause in done.stderr
    assert "Traceback" not in done.stderr
    assert state_of(tmp_path) == before


def test_it_writes_each_output_and_sums_up(dataset, images, tmp_path):
    arguments = "train", "mean.binaryproto", "--channel-order", "bgr", "mean.npy"
    done = run("imgmean", "compute", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert (tmp_path / "mean.binaryproto").read_bytes() == mean_file(images)
    assert np.load(tmp_path / "mean.npy").shape == (3, 6, 5)
    assert done.stdout.startswith("train: 20 images, 3x6x5, uint8")
    assert f"mean=[{images[:, 2].mean() / 255:.6g}, " in done.stdout


def test_json_is_the_report_and_nothing_else(write, images):
    dataset = write([*map(raw, images), b"bad"])
    done = run("imgmean", "compute", dataset, "--json", "--on-error=skip", "--resize", "6x5")
    report = json.loads(done.stdout)
    assert (report["count"], report["skipped"], report["shape"]) == (20, 1, [3, 6, 5])
    assert report["channel_std"] == pytest.approx(images.std(axis=(0, 2, 3)))
    assert (report["source"], report["version"]) == (str(dataset), imgmean.__version__)
    assert report["options"]["resize"] == [6, 5]


def test_a_report_needs_no_mean_image(write, tmp_path):
    dataset = write([raw(noise(1, 2, 3)), raw(noise(1, 3, 2))])
    assert run("imgmean", "compute", dataset, tmp_path / "report.json").returncode == 0
    assert json.loads((tmp_path / "report.json").read_text())["shape"] is None


@pytest.mark.parametrize("content", [b"notes", image_file(".png", IMAGES[0, :, :9])])
def test_outputs_are_checked_before_the_scan(content, tmp_path):
    lmdb_with(b"a bad record, which the scan would stop at")(tmp_path / "train")
    (tmp_path / "mean.png").write_bytes(content)
    assert "--overwrite" in run("imgmean", "compute", "train", "-omean.png", cwd=tmp_path).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["compute"],
        ["compute", "x", "--resize", "big"],
        ["compute", "x", "--workers=-1"],
        ["mean"],
    ],
    ids=" ".join,
)
def test_bad_usage_exits_with_2(arguments):
    done = run("imgmean", *arguments)
    assert done.returncode == 2
    assert "Traceback" not in done.stderr


def shown_on_a_terminal(*arguments):
    as_if_slow = (
        "from imgmean_app.cli import main, progress; progress._QUIET_SECONDS = 0; main.main()"
    )
    ours, theirs = pty.openpty()
    command, shown = [BIN / "python", "-c", as_if_slow, "compute", *arguments], b""
    with subprocess.Popen(command, stderr=theirs, env={**os.environ, "TERM": "xterm"}):
        os.close(theirs)
        with suppress(OSError):
            while True:
                shown += os.read(ours, 4096)
    os.close(ours)
    return shown


def test_a_terminal_gets_a_progress_bar(dataset):
    assert b"100%" in (shown := shown_on_a_terminal(dataset))
    assert b"20 records" in shown


def test_the_bar_counts_files_until_it_can_count_records(images, tmp_path):
    shown = shown_on_a_terminal(write_folder(tmp_path, images), "--workers=0")
    assert shown.rindex(b"20 files listed") < shown.index(b"20 records")


@pytest.mark.parametrize(
    "how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL], ids=str
)
def test_a_signal_leaves_no_reader_process_and_no_file(how, slow_dataset, tmp_path):
    command = [BIN / "imgmean", "compute", slow_dataset, tmp_path / "mean", "--workers=1"]
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, env=environment, preexec_fn=heed_signals
    ) as process:
        eventually(lambda: list(tmp_path.glob("imgmean-*")))
        readers = eventually(psutil.Process(process.pid).children)
        process.send_signal(how)
        assert process.stderr.read() == b""
    eventually(lambda: all_gone(readers))
    assert not (tmp_path / "mean").exists()
    if how != signal.SIGKILL:
        assert (process.returncode, os.listdir(tmp_path)) == (128 + how, [])


@pytest.mark.parametrize("write_source", [write_folder, write_list])
def test_images_are_read_without_importing_other_sources_libraries(write_source, images, tmp_path):
    settings = {"env": os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}}
    done = run("imgmean", "compute", write_source(tmp_path, images), **settings)
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert (done.returncode, imported & {"numpy", "plyvel", "h5py", "rich"}) == (0, {"numpy"})
