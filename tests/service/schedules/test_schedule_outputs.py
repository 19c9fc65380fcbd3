"""A schedule owns its output: no job may write it, and a change from outside is undone."""

import json
from unittest import mock

import cv2
import numpy as np
import pytest

from imgmean_workers.schedules.output_repair import OutputCheck
from imgmean_workers.schedules.watch import OutputObservation
from tests.support.clusters import Cluster
from tests.support.databases import write_lmdb
from tests.support.programs import aged, assert_problem, eventually
from tests.support.records import image_file, noise, raw
from tests.support.reference import mean_file
from tests.support.writers import OPEN_FILE, holding_open

pytestmark = pytest.mark.usefixtures("no_schedule_outlives_its_test")

WATCHING = {"on_change": True, "settle_seconds": 0.1}
LEAP_DAYS = {"cron": "0 0 29 2 *", "settle_seconds": 0.1}


@pytest.fixture
def source(folder, images):
    return aged(write_lmdb(folder / "train", map(raw, images)))


def replace(path, data):
    """Replaces the file in one step, so that the schedule never sees an empty file."""
    (new := path.with_name("new")).write_bytes(data)
    new.replace(path)


def pause(service, schedule):
    service.patch(f"/v1/schedules/{schedule['id']}", json={"paused": True})


def run_now(service, schedule, wait=60):
    return service.post(f"/v1/schedules/{schedule['id']}/run?wait={wait}")


def test_a_job_may_not_write_a_live_schedules_output(service, source, folder):
    schedule = service.add_schedule(source, output=str(folder / "mean"), **WATCHING)
    (folder / "link").symlink_to(folder)
    job = {"source": str(source), "output": str(folder / "link/mean"), "overwrite": True}
    assert_problem(service.post("/v1/jobs", json=job), 409, "output_taken")
    pause(service, schedule)
    assert service.submit(**job)["status"] == "succeeded"


def test_an_output_is_still_owned_after_its_link_has_been_moved(service, source, folder, images):
    for name in "ab":
        (folder / name).mkdir()
    (link := folder / "current").symlink_to("a")
    service.add_schedule(source, output=str(link / "mean"), **LEAP_DAYS)
    (folder / "next").symlink_to("b")
    (folder / "next").replace(link)
    eventually((folder / "b/mean").exists)
    job = {"source": str(source), "output": str(folder / "b/mean")}
    eventually(lambda: service.post("/v1/jobs?wait=60", json=job).status_code == 409)
    assert service.submit(source, output=str(folder / "a/mean"))["status"] == "succeeded"


def test_work_under_way_does_not_publish_over_a_new_schedule(service, source, folder, images):
    other, output = write_lmdb(folder / "other", map(raw, images // 2)), str(folder / "mean")
    with holding_open(OPEN_FILE, other / "data.mdb"):  # This writer holds up both jobs.
        job = service.submit(other, wait=0, output=output)
        request = {"source": str(other), "output": output, **WATCHING}
        pause(service, old := service.post("/v1/schedules", json=request).json())
        service.add_schedule(source, output=output, **LEAP_DAYS)
    for each in (job, {"id": old["current_job"]}):
        assert service.job(each, wait=60)["error"]["code"] == "output_taken"
    assert_problem(run_now(service, old), 409, "output_taken")
    assert (folder / "mean").read_bytes() == mean_file(images)


@pytest.mark.parametrize("timing", [WATCHING, LEAP_DAYS], ids=["on_change", "cron"])
def test_another_mean_in_its_place_is_restored(service, source, folder, images, timing):
    other = service.submit(write_lmdb(folder / "other", map(raw, images // 2)))
    names = "mean.binaryproto", "mean.npy", "mean.png", "report.json"
    made = {
        name: service.add_schedule(source, output=str(folder / name), **timing) for name in names
    }
    right = {name: (folder / name).read_bytes() for name in names[:3]}
    for name in names:
        replace(folder / name, service.file(other, name).content)
    eventually(lambda: all((folder / name).read_bytes() == right[name] for name in right))
    means = pytest.approx(images.mean((0, 2, 3)))
    eventually(lambda: json.loads((folder / "report.json").read_text())["channel_mean"] == means)
    for schedule in made.values():
        eventually(lambda schedule=schedule: service.schedule(schedule)["status"] == "fresh")
        assert len(service.runs(schedule)) == (1 if "cron" in timing else 2)


@pytest.mark.parametrize("timing", [WATCHING, LEAP_DAYS], ids=["on_change", "cron"])
def test_a_users_picture_in_its_place_is_left_alone(service, source, folder, timing):
    schedule = service.add_schedule(source, output=str(output := folder / "mean.png"), **timing)
    mean = output.read_bytes()
    replace(output, picture := image_file(".png", noise(3, 6, 5, seed=7)))
    failing = eventually(lambda: (now := service.schedule(schedule))["status"] == "failing" and now)
    assert (
        failing["error"]["code"]
        == run_now(service, schedule).json()["error"]["code"]
        == "bad_output"
    )
    assert output.read_bytes() == picture
    output.unlink()
    eventually(lambda: service.schedule(schedule)["status"] == "fresh")
    assert output.read_bytes() == mean


def test_with_overwrite_a_truncated_output_is_restored(service, source, folder, images):
    service.add_schedule(source, output=str(folder / "mean"), overwrite=True, **LEAP_DAYS)
    replace(folder / "mean", mean_file(images)[:-9])
    eventually(lambda: (folder / "mean").read_bytes() == mean_file(images))


def test_a_change_while_the_service_was_down_is_restored(cluster, dataset, images, tmp_path):
    api = cluster.api_with_worker("")
    api.add_schedule(aged(dataset), output="mean", **LEAP_DAYS)
    api.stop()
    replace(tmp_path / "mean", mean_file(images // 2))
    cluster.api()
    eventually(lambda: (tmp_path / "mean").read_bytes() == mean_file(images))


def test_an_unchanged_output_is_read_only_once():
    check, row, compare = OutputCheck(), mock.MagicMock(), mock.Mock(return_value=True)
    with mock.patch("imgmean_workers.schedules.output_repair.stored_result"):
        for version in (1, 1, 1, 2):
            assert check.is_right(
                mock.Mock(), row, OutputObservation(b"/mean", (version,)), compare
            )
    assert compare.call_count == 2


def write_as_released(path, mean):
    """Writes the file as the last release did, without a mark."""
    if path.suffix == ".npy":
        np.save(new := path.with_name("new.npy"), mean.astype(np.float32))
        new.replace(path)
    else:
        replace(path, cv2.imencode(".png", np.rint(mean).astype(np.uint8).transpose(1, 2, 0))[1])


@pytest.mark.parametrize("name", ["mean.npy", "mean.png"])
def test_a_schedule_replaces_the_unmarked_file_that_it_wrote_itself(service, folder, images, name):
    source, output = aged(write_lmdb(folder / "train", map(raw, images[:1]))), folder / name
    schedule = service.add_schedule(source, output=str(output), **LEAP_DAYS)
    write_as_released(output, images[0])
    unmarked = output.read_bytes()
    write_lmdb(source, map(raw, images[1:2]))
    # The poll that sees the dataset's change also sees the file, and leaves it alone.
    eventually(lambda: service.schedule(schedule)["waiting"])
    assert (service.schedule(schedule)["error"], output.read_bytes()) == (None, unmarked)
    assert run_now(service, schedule).json()["status"] == "succeeded"
    now = np.load(output) if name == "mean.npy" else cv2.imread(str(output)).transpose(2, 0, 1)
    assert (now == images[1]).all()


def test_a_picture_that_comes_during_a_run_is_not_replaced(images, tmp_path):
    aged(write_lmdb(tmp_path / "train", [image_file(".png", images[0]) + b"hold"]))
    with Cluster(tmp_path) as cluster:
        api = cluster.api_with_worker("decoder")
        schedule = api.add_schedule("train", output="mean.png", cache=False, **LEAP_DAYS)
        (tmp_path / "hold").touch()
        run = run_now(api, schedule, wait=0).json()
        eventually(cluster.held)
        replace(tmp_path / "mean.png", picture := image_file(".png", images[1]))
        (tmp_path / "hold").unlink()
        assert api.job(run, wait=60)["error"]["code"] == "bad_output"
    assert (tmp_path / "mean.png").read_bytes() == picture
