"""Starting, stopping, and being killed."""

import os
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import numpy as np
import psutil
import pytest

import imgmean
from tests.support.datasets import write_pictures
from tests.support.programs import Service, all_gone, eventually, run
from tests.support.reference import mean_file


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=str)
def test_a_restart_keeps_old_jobs_and_finishes_the_others(
    how, slow_dataset, dataset, images, tmp_path
):
    shutil.copytree(slow_dataset, tmp_path / "slow")
    with Service(tmp_path, tmp_path / "state", "--workers", "1") as service:
        finished = service.submit("train")
        running = service.submit("slow", wait=0, output="mean", cache=False)
        eventually(lambda: service.job(running)["progress"]["done"])
        children, token = (
            psutil.Process(service.process.pid).children(),
            service.headers["authorization"],
        )
        assert service.stop(how) == (0 if how == signal.SIGTERM else -how)
    eventually(lambda: all_gone(children))
    assert not (tmp_path / "mean").exists()
    assert "Traceback" not in service.log.read_text()

    (other_root := tmp_path / "other").mkdir()  # relative paths keep their meaning
    with Service(tmp_path, tmp_path / "state", "--root", other_root, tmp_path) as service:
        assert service.headers["authorization"] == token
        assert service.job(finished) == finished
        assert service.file(finished).content == mean_file(images)
        assert service.job(running, wait=80)["result"]["channel_mean"] == [7]
        assert (imgmean.read_mean(tmp_path / "mean") == 7).all()


def test_a_job_that_keeps_killing_the_service_is_given_up(dataset, tmp_path):
    with Service(tmp_path, tmp_path / "state", "--no-worker") as service:
        job = service.submit("train", wait=0)
    with closing(sqlite3.connect(tmp_path / "state" / "imgmean.sqlite")) as database, database:
        # As ten crashes would leave it, and as if DBOS had never been told of it.
        database.execute("UPDATE imgmean_jobs SET status = 'running', starts = 10, id = 'crashy'")
    with Service(tmp_path, tmp_path / "state") as service:
        assert service.job({**job, "id": "crashy"}, wait=60)["error"]["code"] == "service_crashed"


@pytest.mark.skipif(not shutil.which("curl"), reason="no curl")
def test_the_lines_that_it_prints_work_as_pasted(tmp_path):
    environment = {**os.environ, "IMGMEAN_TOKEN": "from-the-environment"}
    arguments = tmp_path, tmp_path / "my state", "--sample", "train_lmdb"
    with Service(*arguments, env=environment) as service:
        assert service.headers["authorization"] == "Bearer from-the-environment"
        script = "\n".join(line for line in service.banner.splitlines() if line.startswith("  "))
        subprocess.run(["sh", "-ec", script], cwd=tmp_path, check=True, capture_output=True)
    fetched, written = (
        imgmean.read_mean(tmp_path / f"{name}.binaryproto") for name in ("sample_mean", "mean")
    )
    np.testing.assert_array_equal(fetched, written)
    assert fetched[:, 0, 0].tolist() == [200, 130, 60]  # no disc reaches the sky's corner
    with Service(*arguments) as service:
        assert len(service.get("/v1/jobs").json()["items"]) == 2


def test_a_taken_port_or_state_is_a_clear_error(service, tmp_path):
    for port, state, cause in [
        (service.base_url.port, tmp_path, "Cannot listen"),
        (0, service.state, "another imgmean service"),
    ]:
        done = run("imgmean", "serve", "--port", port, "--state", state)
        assert (done.returncode, cause in done.stderr, "Traceback" in done.stderr) == (
            1,
            True,
            False,
        )


def test_a_missing_root_is_bad_usage(tmp_path):
    done = run("imgmean", "serve", "--root", tmp_path / "nothing", "--state", tmp_path / "state")
    assert (done.returncode, "nothing: Path does not point to a directory" in done.stderr) == (
        2,
        True,
    )


def test_a_folder_of_images_may_hold_the_state(images, tmp_path):
    write_pictures(tmp_path, images)
    with Service(tmp_path, tmp_path / "state") as service:
        first, second = service.submit("."), service.submit(".")
        assert service.file(first).content == mean_file(images)
        assert second["result"]["reused"] == len(images)
