import io
import uuid
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

from tests.service.long_jobs import start_long
from tests.support.clusters import Cluster
from tests.support.databases import write_leveldb, write_lmdb
from tests.support.programs import assert_problem, eventually
from tests.support.records import noise, raw
from tests.support.reference import mean_file


@pytest.fixture
def source(folder, images):
    return write_lmdb(folder / "train", map(raw, images))


def job_ids(service):
    return [job["id"] for job in service.get("/v1/jobs").json()["items"]]


def test_from_a_path_to_its_files(service, folder, images):
    write_leveldb(folder / "train", map(raw, images))
    body = {"source": f"{folder.name}/train", "output": f"{folder.name}/mean.binaryproto"}
    answer = service.post("/v1/jobs", json=body)
    assert (answer.status_code, answer.json()["status"]) == (202, "queued")
    job = service.get(answer.headers["location"], params={"wait": 60}).json()

    assert (job["status"], job["error"]) == ("succeeded", None)
    assert job["progress"] == {"done": 20, "total": 20, "listed": None}
    assert job["created_at"] <= job["started_at"] <= job["finished_at"]
    assert job["result"]["channel_std"] == pytest.approx(images.std(axis=(0, 2, 3)))
    assert (
        service.file(job).content == (folder / "mean.binaryproto").read_bytes() == mean_file(images)
    )
    mean = images.mean(axis=0)
    assert (np.load(io.BytesIO(service.file(job, "mean.npy").content)) == np.float32(mean)).all()
    picture = cv2.imdecode(np.frombuffer(service.file(job, "mean.png").content, np.uint8), -1)
    assert (picture == np.rint(mean).transpose(1, 2, 0)).all()
    assert service.file(job, "report.json").json() == job["result"]
    assert_problem(service.file(job, "mean.txt"), 404, "not_found")


@pytest.mark.parametrize(
    "geometry",
    [
        {"resize": [2, 3]},
        {"resize": "2x3"},
        {"resize": [2.0, "3"]},
        {"resize": 9, "crop": "2x3"},
        {"resize": "9", "crop": [2, 3]},
    ],
    ids=str,
)
def test_options_reach_the_computation(service, source, geometry):
    result = service.submit(source, **geometry, channel_order="rgb", cache=False)["result"]
    assert (result["shape"], result["channel_order"]) == ([3, 2, 3], "rgb")


def test_a_failed_job_says_why_and_writes_nothing(service, folder):
    job = service.submit(
        write_lmdb(folder / "train", [b"bad", raw(noise(1, 2, 2))]), output=str(folder / "mean")
    )
    assert (job["status"], job["error"]["code"], job["result"]) == ("failed", "bad_record", None)
    assert 'record "00000000" is not a Caffe Datum' in job["error"]["message"]
    assert_problem(service.file(job), 409, "no_result")
    assert not (folder / "mean").exists()


def test_differing_sizes_fail_only_where_a_mean_image_is_asked_for(service, folder):
    source = write_lmdb(folder / "train", [raw(noise(1, 2, 3)), raw(noise(1, 3, 2))])
    job = service.submit(source)
    assert (job["status"], job["result"]["shape"]) == ("succeeded", None)
    assert service.file(job, "report.json").status_code == 200
    assert_problem(service.file(job), 409, "mixed_sizes")
    failed = service.submit(source, output=str(folder / "mean"))
    assert failed["error"] == {"code": "mixed_sizes", "message": service.file(job).json()["detail"]}


@pytest.mark.parametrize(
    ("fields", "code", "detail"),
    [
        ({"source": "nothing"}, "source_not_found", "nothing: no such file"),
        ({"source": "."}, "unknown_format", "databases in it: slow"),
        ({"source": "x" * 300}, "unreadable_source", "too long"),
        ({"source": None}, "invalid_request", "source"),
        ({"source": "a\0b"}, "invalid_request", "source"),
        ({"output": "no/mean"}, "bad_output", "does not exist"),
        ({"output": "slow/data.mdb", "overwrite": True}, "bad_output", "part of the dataset"),
        ({"device": "tpu"}, "invalid_request", "device"),
        ({"resize": [0, 3]}, "invalid_request", "resize"),
        ({"on_eror": "skip"}, "invalid_request", "on_eror: There is no such field"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_is_refused_at_once(service, fields, code, detail):
    before = job_ids(service)
    answer = service.post("/v1/jobs", json={"source": "slow", **fields})
    assert_problem(answer, 422, code)
    assert detail in answer.json()["detail"]
    assert job_ids(service) == before


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"[]",
        b"\xff",
        b'{"source": "\\ud800"}',
        b'{"\\ud800": 1}',
        b'{"source": "slow", "key": "\\ud800"}',
        b'{"source": "slow", "include": "\\ud800"}',
        b'{"source": "slow", "nodata": true}',
        b"[" * 9999,
    ],
    ids=lambda body: repr(body[:20]),
)
def test_a_body_that_is_no_request(service, body):
    answer = service.post("/v1/jobs", content=body, headers={"Content-Type": "application/json"})
    assert answer.status_code in (400, 422)
    assert answer.json()["code"]


@pytest.mark.parametrize(
    "query", ["?limit=0", "?status=done", "?cursor=x", "/id?wait=301", "/id?wait=nan"]
)
def test_a_bad_query(service, query):
    assert_problem(service.get(f"/v1/jobs{query}"), 422, "invalid_request")


@pytest.mark.parametrize("call", ["GET x", "DELETE x", "POST x/cancel", "GET x/files/mean.npy"])
def test_an_unknown_job(service, call):
    method, path = call.split()
    assert_problem(service.request(method, f"/v1/jobs/{path}"), 404, "job_not_found")


def test_an_idempotency_key_gives_one_job(service, source):
    key = {"Idempotency-Key": str(uuid.uuid4())}

    def post(**fields):
        return service.post("/v1/jobs?wait=60", json={"source": str(source), **fields}, headers=key)

    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(lambda _: post().json()["id"], range(4)))) == 1
    assert_problem(post(on_error="skip"), 422, "idempotency_key_reused")
    source.rename(source.with_name("gone"))
    assert post().json()["status"] == "succeeded"


def test_the_list_pages_through_newest_first(service, source, folder):
    bad = write_lmdb(folder / "bad", [])
    ids = [service.submit(path)["id"] for path in (source, bad, source, bad, source)][::-1]
    first = service.get("/v1/jobs?limit=2").json()
    service.submit(source)
    second = service.get("/v1/jobs", params={"limit": 3, "cursor": first["next_cursor"]}).json()
    assert [job["id"] for job in first["items"] + second["items"]] == ids
    failed = service.get("/v1/jobs?status=failed&limit=1000").json()
    assert [job["id"] for job in failed["items"][:2]] == ids[1::2]
    assert failed["next_cursor"] is None


def test_progress_and_cancelling(dataset, tmp_path):
    with Cluster(tmp_path) as cluster:
        service = cluster.api_with_worker("decoder")
        running = start_long(cluster, service)
        eventually(lambda: service.job(running)["progress"]["done"])
        assert service.job(running)["progress"]["total"] == 256
        assert_problem(service.file(running), 409, "job_unfinished")
        assert_problem(service.delete(f"/v1/jobs/{running['id']}"), 409, "job_unfinished")

        with ThreadPoolExecutor() as threads:
            waiting = threads.submit(service.job, running, wait=300)
            for _ in range(2):
                assert (
                    service.post(f"/v1/jobs/{running['id']}/cancel").json()["status"] == "cancelled"
                )
            assert waiting.result(80)["status"] == "cancelled"
        later = service.submit("train")
        assert later["status"] == "succeeded"
        assert service.job(running)["status"] == "cancelled"
        assert not (tmp_path / "mean").exists()
        assert_problem(service.post(f"/v1/jobs/{later['id']}/cancel"), 409, "job_finished")


def test_deleting_removes_the_job_but_not_the_users_file(service, source, folder):
    job = service.submit(source, output=str(folder / "mean"))
    stored = service.state / "results" / f"{job['id']}.binaryproto"
    assert stored.exists()
    assert service.delete(f"/v1/jobs/{job['id']}").status_code == 204
    assert_problem(service.get(f"/v1/jobs/{job['id']}"), 404, "job_not_found")
    assert not stored.exists()
    eventually(lambda: not (service.state / "work" / job["id"]).exists())
    assert (folder / "mean").exists()


def test_the_schema_describes_the_request(service):
    fields = service.get("/openapi.json").json()["components"]["schemas"]["JobRequest"][
        "properties"
    ]
    assert fields["device"]["enum"] == ["auto", "cpu", "cuda"]
    assert all(field["description"] for field in fields.values())
