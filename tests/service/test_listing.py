"""A job lists its dataset, and a request does not."""

import pytest

from tests.support.clusters import Cluster
from tests.support.datasets import write_list, write_many_pictures
from tests.support.programs import aged, assert_problem, eventually, run


def test_a_job_shows_the_files_listed_and_then_the_records(cluster, images):
    aged(write_many_pictures(cluster.root, images[0]))
    (cluster.root / "hold").touch()
    api = cluster.api_with_worker("listing")
    job = api.submit("many.txt", wait=0)
    eventually(lambda: api.job(job)["progress"] == {"done": 0, "total": None, "listed": 1024})
    shown = run("imgmean", "jobs", "show", job["id"], "--state", cluster.state)
    assert "1,024 files listed" in shown.stdout
    (cluster.root / "hold").unlink()
    assert api.job(job, wait=60)["progress"] == {"done": 1100, "total": 1100, "listed": None}


def test_a_long_job_is_listed_for_its_plan_and_for_its_merge(tmp_path, images):
    """The padding makes the job look long. Scanning lists again unless the plan is fresh."""
    folder = write_many_pictures(tmp_path, images[0], count=300)
    for file in folder.iterdir():
        file.write_bytes(file.read_bytes() + bytes(400_000))
    (folder / "last.png").unlink()  # Only a listing looks at a file that is missing.
    with Cluster(tmp_path) as cluster:
        api = cluster.api_with_worker("listing")
        assert api.submit("many.txt", output="mean.png", on_error="skip")["status"] == "succeeded"
        assert "shards to scan" in cluster.log()
        assert len(cluster.listings()) in (2, 3)
        assert api.process.pid not in cluster.listings()


def test_an_output_over_a_listed_file_fails_the_job(service, folder, images):
    path, listed = write_list(folder, images), folder / "pictures/003.png"
    before = listed.read_bytes()
    job = service.submit(path, output=str(listed), overwrite=True)
    assert (job["error"]["code"], listed.read_bytes()) == ("bad_output", before)
    assert "part of the dataset" in job["error"]["message"]


@pytest.mark.parametrize("source", ["pictures", "pictures/*.png"])
def test_an_output_that_plainly_joins_the_dataset_is_refused_at_once(
    source, service, folder, images
):
    write_list(folder, images)
    request = {"source": f"{folder}/{source}", "output": f"{folder}/pictures/mean.png"}
    assert_problem(service.post("/v1/jobs", json=request), 422, "bad_output")
