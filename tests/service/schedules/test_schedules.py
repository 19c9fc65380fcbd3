import time
from datetime import UTC, datetime

import numpy as np
import pytest

from tests.service.long_jobs import write_long
from tests.support.clusters import Cluster
from tests.support.databases import write_lmdb
from tests.support.programs import Service, aged, assert_problem, eventually
from tests.support.records import noise, png, raw
from tests.support.reference import mean_file

pytestmark = pytest.mark.usefixtures("no_schedule_outlives_its_test")

WATCHING = {"on_change": True, "settle_seconds": 0.1}


@pytest.fixture
def source(folder, images):
    return aged(write_lmdb(folder / "train", map(raw, images)))


def latest(service, schedule, name="mean.binaryproto"):
    return service.get(f"/v1/schedules/{schedule['id']}/files/{name}")


def test_a_change_is_published_with_how_far_it_moved(service, folder):
    images, output = noise(330, 3, 6, 5), folder / "mean"
    source, before = write_lmdb(folder / "train", map(png, images[:300])), images[:300]
    schedule = service.add_schedule(source, output=str(output), **WATCHING)
    assert (schedule["status"], output.read_bytes()) == ("fresh", mean_file(before))

    with service.pausing(schedule):
        write_lmdb(source, {b"%08d" % index: png(images[index]) for index in range(300, 330)})
    first, second = service.runs(schedule, at_least=2)
    assert output.read_bytes() == latest(service, schedule).content == mean_file(images)
    assert (first["trigger"], first["change"], first["published"]) == ("created", None, True)
    assert (second["trigger"], second["published"]) == ("change", True)
    assert 0 < second["result"]["reused"] < 300
    assert second["change"] == {
        "count": 30,
        "channel_mean": pytest.approx(images.mean((0, 2, 3)) - before.mean((0, 2, 3))),
        "channel_std": pytest.approx(images.std((0, 2, 3)) - before.std((0, 2, 3))),
        "max_pixel": pytest.approx(np.abs(images.mean(0) - before.mean(0)).max(), abs=1e-4),
    }
    assert service.schedule(schedule)["latest_job"] == second["id"]
    assert service.submit(source, cache=False)["result"]["reused"] == 0


def test_the_same_bytes_are_not_written_again(service, source, folder, images):
    schedule = service.add_schedule(source, output=str(folder / "mean"), **WATCHING)
    written = (folder / "mean").stat()
    with service.pausing(schedule):
        write_lmdb(source, map(raw, images[::-1]))
    again = service.runs(schedule, at_least=2)[1]
    assert (again["published"], again["change"]["max_pixel"]) == (False, 0)
    assert (folder / "mean").stat().st_ctime_ns == written.st_ctime_ns


def test_only_one_schedule_at_a_time_writes_a_file(service, source, folder):
    first = service.add_schedule(source, output=str(folder / "mean"), **WATCHING)
    same = {"source": "slow", "output": f"{folder.name}/./mean", "cron": "@daily"}
    assert_problem(service.post("/v1/schedules", json=same), 409, "output_taken")
    service.patch(url := f"/v1/schedules/{first['id']}", json={"paused": True})
    service.add_schedule(**same | {"source": source})
    assert_problem(service.patch(url, json={"paused": False}), 409, "output_taken")


def test_a_deleted_output_is_written_again(service, source, folder, images):
    schedule = service.add_schedule(source, output=str(folder / "mean"), **WATCHING)
    (folder / "mean").unlink()
    service.runs(schedule, at_least=2)
    assert (folder / "mean").read_bytes() == mean_file(images)


def test_a_new_shape_is_a_change_without_a_difference(service, source, folder):
    schedule = service.add_schedule(source, output=str(folder / "mean.npy"), **WATCHING)
    with service.pausing(schedule):
        write_lmdb(source, map(raw, noise(20, 1, 2, 2)))
    run = service.runs(schedule, at_least=2)[1]
    assert (run["published"], np.load(folder / "mean.npy").shape) == (True, (1, 2, 2))
    assert run["change"] == dict.fromkeys(run["change"]) | {"count": 0}


def test_a_failing_schedule_keeps_its_mean_says_why_and_recovers(service, source, folder, images):
    schedule = service.add_schedule(source, output=str(folder / "mean"), **WATCHING)
    with service.pausing(schedule):
        write_lmdb(source, {b"extra": b"no Datum"})
    assert service.runs(schedule, at_least=2)[1]["status"] == "failed"
    failing = eventually(lambda: (now := service.schedule(schedule))["status"] == "failing" and now)
    assert failing["error"]["code"] == "bad_record"
    assert service.metric("imgmean_schedule_failing", schedule=schedule["id"], code="bad_record")
    age = service.metric("imgmean_schedule_result_age_seconds", schedule=schedule["id"])
    assert 0 < age < time.time() - datetime.fromisoformat(schedule["created_at"]).timestamp()
    assert (folder / "mean").read_bytes() == latest(service, schedule).content == mean_file(images)
    assert service.runs(schedule, at_least=3)[2]["trigger"] == "retry"

    write_lmdb(source, {b"extra": raw(images[0])})
    eventually(lambda: service.schedule(schedule)["status"] == "fresh")
    assert (folder / "mean").read_bytes() == mean_file([*images, images[0]])
    assert not service.metric("imgmean_schedule_failing", schedule=schedule["id"])


def test_one_that_has_never_succeeded_has_no_files(service, folder):
    schedule = service.add_schedule(aged(write_lmdb(folder / "train", [])), cron="@daily")
    assert_problem(answer := latest(service, schedule), 409, "no_result")
    assert "is empty" in answer.json()["detail"]


def test_a_dataset_that_is_missing_is_waited_for(service, source, folder):
    schedule = service.add_schedule(source, **WATCHING)
    source.rename(folder / "away")
    eventually(lambda: service.schedule(schedule)["waiting"] == "The dataset is missing.")
    assert eventually(lambda: service.schedule(schedule)["error"])["code"] == "source_not_found"
    (folder / "away").rename(source)
    eventually(lambda: service.schedule(schedule)["status"] == "fresh")
    assert len(service.runs(schedule)) == 1


def test_runs_never_overlap(dataset, tmp_path):
    aged(dataset), write_long(tmp_path, hold=[9])
    every_second = {"cron": "* * * * * *", "settle_seconds": 0}
    with Cluster(tmp_path) as cluster:
        api = cluster.api_with_worker("decoder")
        schedule = api.post("/v1/schedules", json={"source": "long", **every_second}).json()
        url = f"/v1/schedules/{schedule['id']}"
        assert api.post(f"{url}/run").json()["id"] == schedule["current_job"]
        # The runs of another schedule prove that the scheduler has seen ticks meanwhile.
        api.runs(api.add_schedule("train", **every_second), at_least=3)
        assert len(api.get(f"{url}/jobs").json()["items"]) == 1
        api.post(f"/v1/jobs/{schedule['current_job']}/cancel")
        current = eventually(lambda: api.schedule(schedule)["current_job"])
        assert api.delete(url).status_code == 204
        first, second = (api.job({"id": each}) for each in (schedule["current_job"], current))
        assert first["finished_at"] <= second["created_at"]
        assert (second["trigger"], second["status"]) == ("cron", "cancelled")
        assert_problem(api.get(url), 404, "schedule_not_found")


def test_a_paused_schedule_runs_only_by_hand(service, source, images):
    schedule = service.add_schedule(source, **WATCHING)
    url = f"/v1/schedules/{schedule['id']}"
    assert service.patch(url, json={"paused": True}).json()["status"] == "paused"
    assert service.post(f"{url}/run?wait=60").json()["trigger"] == "manual"
    unpaused = service.add_schedule(source, **WATCHING)
    write_lmdb(source, {b"extra": raw(images[0])})
    service.runs(unpaused, at_least=2)
    assert len(service.runs(schedule)) == 2
    service.patch(url, json={"paused": False})
    assert service.runs(schedule, at_least=3)[2]["result"]["count"] == 21


def test_the_next_run_is_in_the_schedules_zone(service, source):
    schedule = service.add_schedule(source, cron="0 9 * * *", timezone="Asia/Kolkata")
    next_run = datetime.fromisoformat(schedule["next_run_at"]).astimezone(UTC)
    assert (next_run.hour, next_run.minute) == (3, 30)


@pytest.mark.parametrize(
    ("fields", "detail"),
    [
        ({}, "needs cron, or on_change"),
        ({"cron": "0 0 30 2 *"}, "cron: Bad day-of-month"),
        ({"cron": ""}, "cron"),
        ({"cron": "0 30 2 * 3 0#2", "timezone": "America/New_York"}, "no such date"),
        ({"cron": "@daily", "timezone": "Mars/Olympus"}, "no zone 'Mars/Olympus'"),
        ({"cron": "@daily", "timezone": "../UTC"}, "no zone"),
        ({"on_change": True, "settle_seconds": -1}, "settle_seconds"),
        ({"on_change": True, "source": "nothing"}, "no such file"),
    ],
    ids=str,
)
def test_a_bad_schedule_is_refused(service, fields, detail):
    answer = service.post("/v1/schedules", json={"source": "slow", **fields})
    assert (answer.status_code, detail in answer.json()["detail"]) == (422, True), answer.text
    assert not service.get("/v1/schedules").json()["items"]


def test_missed_ticks_give_one_run_after_a_restart(cluster, dataset):
    api = cluster.api_with_worker("")
    schedule = api.add_schedule(aged(dataset), cron="0 0 29 2 *")
    api.stop()
    cluster.execute("UPDATE imgmean_schedules SET next_run_at = 1")  # Every tick since 1970 is due.
    api = cluster.api_with_worker("")
    assert [run["trigger"] for run in api.runs(schedule, at_least=2)] == ["created", "cron"]
    after = api.schedule(schedule)
    assert (after["current_job"], after["next_run_at"]) == (None, schedule["next_run_at"])


def test_a_run_that_finds_the_dataset_changed_again_publishes_nothing(cluster, dataset, images):
    api, worker = cluster.api(), cluster.worker()
    schedule = api.add_schedule("train", output="mean", **WATCHING)
    worker.stop()
    with api.pausing(schedule):
        write_lmdb(dataset, {b"a": raw(images[1])})
    api.post(f"/v1/jobs/{eventually(lambda: api.schedule(schedule)['current_job'])}/cancel")
    eventually(lambda: api.schedule(schedule)["status"] == "stale")
    with api.pausing(schedule):
        write_lmdb(dataset, {b"a": raw(images[0])})
    eventually(lambda: api.schedule(schedule)["current_job"])
    write_lmdb(dataset, {b"b": raw(images[1])})  # A writer has only just begun.
    cluster.worker()
    *_, overtaken, good = api.runs(schedule, at_least=4)
    assert (overtaken["error"]["code"], good["result"]["count"]) == ("dataset_changing", 22)


def test_retention_removes_old_jobs_but_never_a_latest_result(dataset, images, tmp_path):
    def ids(service):
        return [job["id"] for job in service.get("/v1/jobs").json()["items"]]

    aged(dataset)
    with Service(tmp_path, tmp_path / "state") as service:
        single, schedule = service.submit("train"), service.add_schedule("train", cron="@yearly")
        service.patch(f"/v1/schedules/{schedule['id']}", json={"paused": True})  # It never retries.
        good = service.post(f"/v1/schedules/{schedule['id']}/run?wait=60").json()
        write_lmdb(dataset, [b"no Datum"])
        *_, failed = (
            service.post(f"/v1/schedules/{schedule['id']}/run?wait=60").json() for _ in range(2)
        )
        assert_problem(service.delete(f"/v1/jobs/{good['id']}"), 409, "latest_result")
    with Service(tmp_path, tmp_path / "state", "--keep-runs", "1") as service:
        eventually(lambda: ids(service) == [failed["id"], good["id"], single["id"]])
    with Service(tmp_path, tmp_path / "state", "--keep-days", "1e-6") as service:
        eventually(lambda: ids(service) == [good["id"]])
        assert latest(service, schedule).content == mean_file(images)
        results = service.state / "results"
        eventually(lambda: [file.stem for file in results.iterdir()] == [good["id"]])
