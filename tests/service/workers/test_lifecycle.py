"""The service starts, stops, and survives being killed."""

import os
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import numpy as np
import pytest

import imgmean
from tests.service.long_jobs import assert_finishes, start_long
from tests.support.clusters import Cluster
from tests.support.datasets import write_pictures
from tests.support.programs import Service, all_gone, eventually, run
from tests.support.reference import mean_file


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=str)
def test_a_restart_keeps_old_jobs_and_finishes_the_others(how, dataset, images, tmp_path):
    with Cluster(tmp_path) as cluster:
        service = cluster.api_with_worker("decoder")
        finished, running = service.submit("train"), start_long(cluster, service)
        children, token = service.children(), service.headers["authorization"]
        assert service.stop(how) == (0 if how == signal.SIGTERM else -how)
        eventually(lambda: all_gone(children))
        assert not (tmp_path / "mean").exists()
        assert "Traceback" not in cluster.log()

        (other_root := tmp_path / "other").mkdir()  # Relative paths must keep their meaning.
        service = cluster.api_with_worker("", "--root", other_root, tmp_path)
        assert service.headers["authorization"] == token
        assert service.job(finished) == finished
        assert service.file(finished).content == mean_file(images)
        assert_finishes(service, running)


def test_a_job_that_keeps_killing_the_service_is_given_up(dataset, tmp_path):
    with Service(tmp_path, tmp_path / "state", "--no-worker") as service:
        job = service.submit("train", wait=0)
    with closing(sqlite3.connect(tmp_path / "state" / "imgmean.sqlite")) as database, database:
        # Ten crashes would leave this count. The new id leaves the job without a queue entry.
        database.execute("UPDATE imgmean_jobs SET attempts_since_progress = 10, id = 'crashy'")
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
    assert fetched[:, 0, 0].tolist() == [200, 130, 60]  # No disc reaches the corner.
    with Service(*arguments) as service:
        assert len(service.get("/v1/jobs").json()["items"]) == 2


def test_a_taken_port_or_state_is_a_clear_error(service, tmp_path):
    for port, state, cause in [
        (service.base_url.port, tmp_path, "cannot listen"),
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
