"""Fixtures for testing the stores directly, with no service or worker running."""

from contextlib import closing

import pytest

from imgmean_workers.db.database import postgres_url
from imgmean_workers.db.state_folder import StateFolder
from imgmean_workers.jobs.attempts import AttemptRow
from imgmean_workers.jobs.models import JobRequest
from imgmean_workers.jobs.node import Node


@pytest.fixture
def node(cluster):
    """A node on each database in turn. It serves no queue, so its entries stay where they are."""
    url = cluster.url and postgres_url(cluster.url)
    with closing(Node(StateFolder(cluster.state), [cluster.root], url)) as node:
        node.queue.start([], lambda job_id, queue_name: None)
        yield node


@pytest.fixture
def add_job(node):
    """Stores and queues a job, and returns its id."""

    def add(source="train", **fields):
        request = JobRequest(source=source, **fields)
        with node.database.transaction() as connection:
            return node.jobs.add(connection, request, bytes(node.roots.base)).id

    return add


@pytest.fixture
def begin(node):
    """Begins an attempt at a job, and returns the attempt's row."""

    def begin(job_id, attempt_id, worker_id="worker"):
        row = AttemptRow(node.database, attempt_id, job_id, worker_id)
        row.begin()
        return row

    return begin


@pytest.fixture
def scanning_job(add_job, begin):
    """The id of a job that has been planned, and has no attempt under way."""
    planner = begin(job_id := add_job(), "planner")
    with planner.transaction() as connection:
        planner.start_scanning(connection, "version 1", 0, 100)
    return job_id
