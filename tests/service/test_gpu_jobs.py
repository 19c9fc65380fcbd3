"""Jobs that need a GPU."""

import numpy as np
import pytest

from tests.support.clusters import Cluster
from tests.support.gpu_memory import full_gpu
from tests.support.records import encoded, image_file

GREY = np.full((3, 64, 64), 90, np.uint8)


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path) as cluster:
        yield cluster


def test_a_job_that_decodes_on_a_gpu_waits_for_a_worker_with_one(cluster, dataset):
    api = cluster.api()
    cluster.worker()
    on_gpu = api.submit("train", 0, device="cpu", jpeg_decoder="cuda")
    assert api.submit("train")["status"] == "succeeded"
    job = api.job(on_gpu, wait=1)
    assert (job["status"], job["request"]["jpeg_decoder"]) == ("queued", "cuda")
    assert job["waiting"].startswith("No live worker has a GPU")


@pytest.mark.gpu
def test_a_gpu_worker_decodes_and_sums_by_turns(cluster, write):
    write([encoded(image_file(".jpg", GREY))] * 500)
    api = cluster.api()
    cluster.worker()
    cluster.worker("--device", "cuda")
    for device, decoder in [("auto", "cuda"), ("cuda", "cpu"), ("cuda", "cuda")]:
        job = api.submit("train", device=device, jpeg_decoder=decoder, cache=False)
        assert job["result"]["gpu_decoded"] == 500 * (decoder == "cuda")
        assert job["result"]["device"] == device.replace("auto", "cpu")
        assert job["result"]["channel_mean"] == pytest.approx([90] * 3, abs=1)


@pytest.mark.gpu
def test_a_full_gpu_fails_only_the_jobs_that_ask_for_it(cluster, dataset):
    api = cluster.api()
    cluster.worker("--device", "auto")
    with full_gpu():
        on_cpu, failed = (api.submit("train", device=device) for device in ("auto", "cuda"))
    assert (on_cpu["result"]["device"], failed["error"]["code"]) == ("cpu", "device_error")
    on_gpu = api.submit("train", device="cuda")
    assert on_gpu["result"]["device"] == "cuda"
    assert api.file(on_gpu).content == api.file(on_cpu).content
