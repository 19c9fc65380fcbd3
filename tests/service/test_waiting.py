"""Jobs and first runs wait for a dataset that is being written, and hold no worker meanwhile."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.databases import write_lmdb
from tests.support.programs import aged, eventually
from tests.support.records import raw
from tests.support.reference import mean_file
from tests.support.writers import OPEN_LMDB, holding_open, put_lmdb

pytestmark = pytest.mark.usefixtures("no_schedule_outlives_its_test")

HOUR = {"on_change": True, "settle_seconds": 3600}


def waits(service, job, words):
    return eventually(lambda: words in ((now := service.job(job))["waiting"] or "") and now)


def first_run(service, source, **fields):
    schedule = service.post("/v1/schedules", json={"source": str(source), **fields}).json()
    return schedule, {"id": schedule["current_job"]}


def test_waiting_jobs_hold_no_worker_and_survive_a_restart(cluster, images, tmp_path):
    api, worker = cluster.api(), cluster.worker()
    write_lmdb(tmp_path / "whole", map(raw, images))
    with holding_open(f"{OPEN_LMDB}\n{put_lmdb(images[:5])}", tmp_path / "train") as writer:
        jobs = [api.submit("train", wait=0) for _ in range(4)]
        for job in jobs:
            assert waits(api, job, "open for writing")["status"] == "queued"
        assert api.submit("whole")["status"] == "succeeded"
        cancelled = api.post(f"/v1/jobs/{jobs.pop()['id']}/cancel").json()
        assert (cancelled["status"], cancelled["waiting"]) == ("cancelled", None)
        worker.stop()
        writer(put_lmdb(images[5:], 5))
    cluster.worker()
    for job in jobs:
        assert api.job(job, wait=60)["waiting"] is None
        assert api.file(job).content == mean_file(images)
    assert "Traceback" not in cluster.log()


def test_a_job_fails_once_it_has_waited_for_ten_minutes(service, folder, images):
    with holding_open(f"{OPEN_LMDB}\n{put_lmdb(images)}", folder / "train"):
        job = waits(service, service.submit(folder / "train", wait=0), "open for writing")
        with closing(sqlite3.connect(service.state / "imgmean.sqlite", 30)) as state, state:
            state.execute("UPDATE imgmean_jobs SET waited = 600 WHERE id = ?", [job["id"]])
        assert service.job(job, wait=50)["error"]["code"] == "dataset_changing"


def test_a_first_run_settles_until_run_now(service, folder, images):
    (output := folder / "mean").write_bytes(good := mean_file(images[::2]))
    source = write_lmdb(folder / "train", map(raw, images[:5]))  # No process has it open.
    schedule, job = first_run(service, source, output=str(output), **HOUR)
    waits(service, job, "must hold still for 3600 s")
    assert "must hold still" in service.schedule(schedule)["waiting"]
    assert output.read_bytes() == good

    write_lmdb(source, map(raw, images))
    run = service.post(f"/v1/schedules/{schedule['id']}/run?wait=60").json()
    assert (run["id"], run["trigger"], run["status"]) == (job["id"], "created", "succeeded")
    assert (service.schedule(schedule)["status"], output.read_bytes()) == (
        "fresh",
        mean_file(images),
    )


def test_a_first_run_waits_only_for_the_rest_of_its_time(service, folder, images):
    source = aged(write_lmdb(folder / "train", map(raw, images)), 3599)
    _, job = first_run(service, source, **HOUR)
    assert service.job(job, wait=60)["status"] == "succeeded"
    assert service.add_schedule(source, **HOUR)["status"] == "fresh"


def test_a_later_run_waits_for_a_writer_that_has_paused(service, folder, images):
    source, output = write_lmdb(folder / "train", map(raw, images[:5])), folder / "mean"
    schedule = service.add_schedule(source, output=str(output), on_change=True, settle_seconds=0.1)
    with holding_open(f"{OPEN_LMDB}\n{put_lmdb(images[5:10], 5)}", source) as writer:
        eventually(lambda: "open for writing" in (service.schedule(schedule)["waiting"] or ""))
        writer(put_lmdb(images[10:], 10))
    eventually(lambda: output.read_bytes() == mean_file(images))
    eventually(lambda: service.schedule(schedule)["status"] == "fresh")
    assert [run["result"]["count"] for run in service.runs(schedule) if run["result"]] == [5, 20]
