"""Workers in processes of their own divide jobs among themselves, and survive faults."""

import json
import os
import signal
import subprocess

import psutil
import pytest

from tests.service.long_jobs import (
    LONG,
    assert_finishes,
    long_record,
    release,
    start_long,
    write_long,
)
from tests.support.clusters import Cluster
from tests.support.databases import write_lmdb
from tests.support.datasets import layer, write_net
from tests.support.postgres import PASSWORD
from tests.support.programs import all_gone, assert_problem, eventually, run
from tests.support.records import encoded, image_file, noise, png, raw
from tests.support.reference import mean_file


def test_a_large_job_spreads_over_all_workers_and_holds_up_no_small_one(cluster, dataset):
    write_long(cluster.root, hold=[60, 200])
    api, first = cluster.api(), cluster.worker(faults="decoder")
    job = api.submit("long", wait=0, output="mean")
    eventually(cluster.held)
    assert api.submit("train")["status"] == "succeeded"
    late = cluster.worker(faults="decoder")
    eventually(lambda: len(cluster.held()) == 2)
    at_work = {worker["id"]: worker["jobs"] for worker in api.workers()}
    assert at_work == {first.id: [job["id"]], late.id: [job["id"]]}
    release(cluster)
    assert_finishes(api, job)
    assert cluster.decoded().total() == len(LONG) - 2 + 1  # Planning decodes one record.
    cluster.wait_until_clean()


def test_a_long_job_makes_way_for_a_shorter_long_one(tmp_path):
    write_lmdb(tmp_path / "longest", [long_record(LONG[0], b"crawl")] * 900)
    write_long(tmp_path, hold=[9])
    with Cluster(tmp_path) as cluster:
        api = cluster.api_with_worker("decoder")
        longest = api.submit("longest", wait=0)
        eventually(lambda: api.job(longest)["progress"]["done"])
        shorter = api.submit("long", wait=0, output="mean")
        eventually(cluster.held)
        assert api.job(longest)["waiting"].startswith("The job waits for a worker")
        assert [api.metric("imgmean_jobs", status=each) for each in ("queued", "running")] == [1, 1]
        release(cluster)
        assert_finishes(api, shorter)
        done = api.job(longest)["progress"]["done"]
        eventually(lambda: done < api.job(longest)["progress"]["done"] < 900)


def test_a_job_that_no_worker_can_take_says_why(cluster, dataset):
    api = cluster.api("--max-queued", "3")
    plain, cancelled, on_gpu = (
        api.submit("train", 0, device=each) for each in ("auto", "cpu", "cuda")
    )
    assert plain["waiting"].startswith("No worker is alive")
    assert api.metric("imgmean_jobs", status="queued") == 3
    assert_problem(full := api.post("/v1/jobs", json={"source": "train"}), 429, "queue_full")
    assert full.headers["retry-after"]
    api.post(f"/v1/jobs/{cancelled['id']}/cancel")

    cluster.worker()
    assert api.job(plain, wait=60)["status"] == "succeeded"
    assert api.job(cancelled)["status"] == "cancelled"
    assert api.job(on_gpu)["waiting"].startswith("No live worker has a GPU")
    assert api.metric("imgmean_workers", device="cpu") == 1
    assert api.metric("imgmean_jobs_ended_total", status="succeeded") == 1
    assert api.metric("imgmean_job_duration_seconds_count") == 1
    assert api.metric("imgmean_records_total", how="read") == 20
    eventually(lambda: "succeeded" in cluster.log())
    events = [json.loads(line) for line in cluster.log().splitlines()]
    assert [event["job"] for event in events if "succeeded" in event["message"]] == [plain["id"]]


def test_workers_hold_paths_to_their_own_roots(dataset, images, tmp_path):
    (inside := tmp_path / "inside").mkdir()
    write_lmdb(inside / "train", map(raw, images))
    with Cluster(tmp_path) as cluster:
        api = cluster.api()
        jobs = [api.submit("train", wait=0), api.submit("inside/train", wait=0, output="mean")]
        cluster.worker("--root", inside)
        assert [api.job(job, wait=60)["error"]["code"] for job in jobs] == ["forbidden_path"] * 2
        assert api.metric("imgmean_job_failures_total", code="forbidden_path") == 2


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=lambda how: how.name)
def test_a_stopped_workers_finished_shards_are_kept(cluster, how):
    api, first = cluster.api(), cluster.worker(faults="decoder")
    job, children = start_long(cluster, api), first.children()
    assert first.stop(how) == (0 if how == signal.SIGTERM else -how)
    api.stop(signal.SIGKILL)
    eventually(lambda: all_gone(children))
    release(cluster)
    api, second = cluster.api(), cluster.worker(faults="decoder")
    assert_finishes(api, job)
    assert cluster.decoded()[second.process.pid] <= 128 + 16
    assert [worker["id"] for worker in api.workers()] == [second.id]
    cluster.wait_until_clean()


def test_a_stopped_worker_hands_its_job_back_by_itself(tmp_path):
    with Cluster(tmp_path) as cluster:
        api, worker = cluster.api(), cluster.worker("--workers", "3", faults="decoder")
        job = start_long(cluster, api)
        assert worker.stop() == 0
        assert api.job(job)["status"] == "queued"
        assert "worker has gone" not in cluster.log()


def test_a_worker_that_finds_another_version_of_the_dataset_adds_nothing(tmp_path):
    write_long(tmp_path, hold=[20])
    as_it_is = layer("Data", 'source: "long" backend: LMDB')
    write_net(tmp_path, as_it_is)
    with Cluster(tmp_path) as cluster:
        api = cluster.api_with_worker("decoder")
        job = api.submit("net.prototxt", wait=0, output="mean", cache=False)
        eventually(cluster.held)
        write_net(tmp_path, layer("Data", 'source: "long" backend: LMDB', "force_gray: true"))
        other = cluster.worker()
        assert api.job(job, wait=3)["status"] == "running"
        other.stop(), write_net(tmp_path, as_it_is), release(cluster)
        assert_finishes(api, job)


def test_a_frozen_worker_that_wakes_cannot_overwrite_a_newer_result(
    postgres_cluster, dataset, images
):
    cluster = postgres_cluster
    api, frozen = cluster.api(), cluster.worker(faults="freeze elsewhere")
    job = api.submit("train", wait=0, output="mean")
    eventually(lambda: psutil.Process(frozen.process.pid).status() == psutil.STATUS_STOPPED)
    write_lmdb(dataset, map(raw, images // 2))
    other = cluster.worker()
    assert_finishes(api, job, images // 2)

    other.stop(), frozen.process.send_signal(signal.SIGCONT)
    assert api.submit("train")["status"] == "succeeded"  # The frozen worker works again.
    assert frozen.stop() == 0
    assert_finishes(api, job, images // 2)
    cluster.wait_until_clean()


def test_a_database_restart_loses_nothing(postgres, postgres_cluster):
    api = (cluster := postgres_cluster).api_with_worker("decoder")
    job = start_long(cluster, api)
    postgres.stop()
    try:
        answers = (
            api.get("/readyz"),
            api.get("/v1/jobs"),
            api.post("/v1/jobs", json={"source": "long"}),
        )
        assert api.get("/healthz").status_code == 200
        eventually(lambda: "waits for the database" in cluster.log())
    finally:
        postgres.start()
    for answer in answers:
        assert_problem(answer, 503, "database_unavailable")
    assert api.get("/readyz").status_code == 200
    release(cluster)
    assert_finishes(api, job)
    assert cluster.decoded().total() <= len(LONG) + 16
    assert PASSWORD not in cluster.log()
    assert api.headers["authorization"].split()[1] not in cluster.log() + api.banner


def test_a_record_that_crashes_the_decoder_fails_its_own_job_alone(tmp_path, images):
    crash = encoded(image_file(".png", images[0]) + b"crash")
    write_lmdb(tmp_path / "train", [*map(png, images), crash])
    with Cluster(tmp_path) as cluster:
        job = start_long(cluster, api := cluster.api_with_worker("decoder"))
        assert api.submit("train")["error"]["code"] == "worker_crashed"
        release(cluster)
        assert_finishes(api, job)


def test_a_fault_in_a_long_job_fails_it_at_its_first_bad_record(tmp_path):
    path = write_long(tmp_path, crash=[240])
    with Cluster(tmp_path) as cluster:
        api, _ = cluster.api_with_worker("decoder"), cluster.worker(faults="decoder")
        assert api.submit("long")["error"]["code"] == "worker_crashed"
        write_lmdb(path, {b"%08d" % index: encoded(b"bad") for index in range(100, 256, 9)})
        assert 'record "00000100" is not' in api.submit("long")["error"]["message"]
        cluster.wait_until_clean()


def test_a_change_under_a_long_job_starts_it_again(tmp_path):
    with Cluster(tmp_path) as cluster:
        job = start_long(cluster, api := cluster.api_with_worker("decoder"))
        write_lmdb(tmp_path / "long", [png(LONG[1])])
        release(cluster)
        assert_finishes(api, job, [LONG[1], *LONG[1:]])


def test_a_cancel_ends_the_busy_processes_and_leaves_nothing(tmp_path):
    with Cluster(tmp_path) as cluster:
        job = start_long(cluster, api := cluster.api_with_worker("decoder"))
        busy = list(map(psutil.Process, cluster.held()))
        api.post(f"/v1/jobs/{job['id']}/cancel")
        eventually(lambda: all_gone(busy))
        cluster.wait_until_clean()
        assert not (tmp_path / "mean").exists()


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=6m", "tmpfs", disk], capture_output=True
    ).returncode:
        pytest.skip("cannot mount a small disk")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_fails_the_job_and_leaves_the_old_output(small_disk, dataset, images, tmp_path):
    write_lmdb(tmp_path / "huge", map(raw, noise(2, 3, 1000, 1000)))
    with Cluster(tmp_path) as cluster:
        api = cluster.api_with_worker("")
        api.submit("train", output="disk/mean")
        error = api.submit("huge", output="disk/mean")["error"]
        assert (error["code"], "No space left" in error["message"]) == ("bad_output", True)
    with Cluster(tmp_path) as cluster:
        cluster.state = small_disk / "state"
        api = cluster.api_with_worker("")
        error = api.submit("huge", output="disk/mean")["error"]
        assert (error["code"], "No space left" in error["message"]) == ("no_scratch_space", True)
        assert api.submit("train")["status"] == "succeeded"
        cluster.wait_until_clean()
    assert (small_disk / "mean").read_bytes() == mean_file(images)


def test_a_worker_with_another_state_folder_is_refused(postgres_cluster, tmp_path):
    postgres_cluster.api()
    done = run("imgmean", "worker", "--state", tmp_path / "other", env=postgres_cluster.environment)
    assert (done.returncode, "not the state folder that goes with" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("change", "status", "cause"),
    [
        (lambda url: url.replace(PASSWORD, f"{PASSWORD}x"), 1, "authentication failed"),
        (lambda url: url.replace("postgresql", "mysql"), 2, "URL must be like"),
        (lambda url: url.replace(PASSWORD, f"p@{PASSWORD}"), 2, "%40"),
        (lambda url: url.replace("@127.0.0.1:", "/"), 2, "URL must be like"),
    ],
    ids=["password", "scheme", "at sign", "no host"],
)
def test_a_wrong_database_url_is_an_error_without_the_password(
    postgres, tmp_path, change, status, cause
):
    environment = os.environ | {"IMGMEAN_DATABASE_URL": change(postgres.new_database())}
    done = run("imgmean", "worker", "--state", tmp_path / "state", env=environment)
    assert (done.returncode, cause in done.stderr) == (status, True), done.stderr
    assert PASSWORD not in done.stderr
    assert "Traceback" not in done.stderr


def test_a_gpu_worker_without_a_gpu_does_not_start(tmp_path):
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = run("imgmean", "worker", "--device", "cuda", "--state", tmp_path / "s", env=environment)
    assert (done.returncode, "No usable GPU" in done.stderr) == (1, True)
