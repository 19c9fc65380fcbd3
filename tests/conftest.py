import os
from contextlib import closing

import pytest
from hypothesis import HealthCheck, settings

from tests.support.databases import WRITERS, write_lmdb
from tests.support.gpus import has_gpu
from tests.support.postgres import Postgres, postgres_bin
from tests.support.records import noise, png, raw

pytest.register_assert_rewrite("tests.support.programs", "tests.support.reference")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not has_gpu():
        pytest.skip("no CuPy, or no CUDA device")
    if item.get_closest_marker("caffe") and not os.environ.get("CAFFE_BIN"):
        pytest.skip("CAFFE_BIN does not name a folder with Caffe's tools")


@pytest.fixture(params=WRITERS)
def write_any(request, tmp_path):
    """Writes the given records as each kind of database in turn."""
    return lambda values: WRITERS[request.param](tmp_path / "train", values)


@pytest.fixture
def write(tmp_path):
    """Writes the given records as an LMDB."""
    return lambda values: write_lmdb(tmp_path / "train", values)


@pytest.fixture
def images():
    return noise(20, 3, 6, 5)


@pytest.fixture
def dataset(write, images):
    return write(raw(image, index % 2) for index, image in enumerate(images))


@pytest.fixture(scope="session")
def slow_dataset(tmp_path_factory):
    """A few megabytes that take seconds to decode: every pixel is 7."""
    record = png(noise(1, 1000, 1000) * 0 + 7)
    return write_lmdb(tmp_path_factory.mktemp("slow") / "slow_lmdb", [record] * 3000)


@pytest.fixture(scope="session")
def postgres():
    if not postgres_bin():
        pytest.skip("no PostgreSQL")
    with closing(Postgres()) as server:
        yield server
