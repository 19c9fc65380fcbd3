import shutil

import pytest

from tests.support.clusters import Cluster
from tests.support.programs import Service, aged


@pytest.fixture(scope="package")
def service(tmp_path_factory, slow_dataset):
    """One service for many tests. Its state folder lies inside its root, as with a root of ~."""
    root = tmp_path_factory.mktemp("root")
    aged(shutil.copytree(slow_dataset, root / "slow"))
    with Service(root, root / "state", "--workers", "2") as running:
        yield running


@pytest.fixture
def folder(service, tmp_path):
    """A new folder inside the service's root. `tmp_path` itself is outside."""
    (path := service.root / tmp_path.name).mkdir()
    return path


@pytest.fixture(params=["sqlite", "postgres"])
def cluster(request, tmp_path):
    """A cluster on each database in turn. Nothing runs in it yet."""
    on_postgres = request.param == "postgres"
    url = request.getfixturevalue("postgres").new_database() if on_postgres else None
    with Cluster(tmp_path, url) as cluster:
        yield cluster


@pytest.fixture
def postgres_cluster(postgres, tmp_path):
    with Cluster(tmp_path, postgres.new_database()) as cluster:
        yield cluster


@pytest.fixture
def no_schedule_outlives_its_test(service):
    yield
    for schedule in service.get("/v1/schedules").json()["items"]:
        service.delete(f"/v1/schedules/{schedule['id']}")
