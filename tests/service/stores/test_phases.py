"""Attempts that the test runs one by one, and the phases in which they leave a job."""

import math
import secrets
import threading

import pytest
import sqlalchemy as sa

from imgmean.engine.pool import Pool
from imgmean_workers.db.queue import QueueName
from imgmean_workers.execution.attempt import Attempt
from imgmean_workers.jobs.attempts import AttemptRow
from tests.service.long_jobs import LONG, write_long
from tests.support.databases import write_lmdb
from tests.support.records import encoded
from tests.support.reference import mean_file


class _Stopping(BaseException):
    pass


@pytest.fixture(scope="module")
def pool():
    with Pool(1) as pool:
        yield pool


@pytest.fixture
def attempt(node, pool):
    def attempt(job_id, queue_name, pool=pool, check_stop=lambda: None):
        row = AttemptRow(node.database, secrets.token_hex(8), job_id, node.id)
        return Attempt(node, row, queue_name, pool, None, check_stop).run()

    return attempt


def test_a_small_job_takes_one_attempt_and_two_commits(
    node, add_job, attempt, dataset, images, monkeypatch
):
    monkeypatch.setattr("imgmean_workers.execution.attempt._PROGRESS_SECONDS", math.inf)
    job_id, committers = add_job(), []
    sa.event.listen(
        node.database.engine, "commit", lambda _: committers.append(threading.get_ident())
    )
    assert attempt(job_id, QueueName.NEW) is None
    assert committers.count(threading.get_ident()) == 2
    assert node.state.mean_file(job_id).read_bytes() == mean_file(images)


def test_a_long_job_is_planned_then_scanned_then_merged(node, add_job, attempt, begin, tmp_path):
    write_long(tmp_path)
    job_id = add_job("long")
    assert node.jobs.row(job_id).phase == "planning"
    assert attempt(job_id, QueueName.NEW) == QueueName.LONG
    assert node.jobs.row(job_id).phase == "scanning"

    other = begin(job_id, "other")
    attempt(job_id, QueueName.LONG)
    assert node.jobs.row(job_id).phase == "scanning"
    assert other.leave_unless_last().phase == "merging"

    with node.database.transaction() as connection:
        other.release(connection, has_crashed=True)
    assert attempt(job_id, QueueName.LONG) is None
    assert (node.jobs.row(job_id).status, node.jobs.row(job_id).phase) == ("succeeded", None)
    assert node.state.mean_file(job_id).read_bytes() == mean_file(LONG)


def test_a_bad_record_stops_the_scan_and_the_merge_reports_it(
    node, add_job, attempt, begin, tmp_path
):
    write_lmdb(write_long(tmp_path), {b"00000100": encoded(b"bad")})
    attempt(job_id := add_job("long"), QueueName.NEW)
    other = begin(job_id, "other")
    attempt(job_id, QueueName.LONG)
    assert (node.jobs.row(job_id).phase, node.jobs.row(job_id).error) == ("merging", None)
    with node.database.transaction() as connection:
        other.release(connection)
    attempt(job_id, QueueName.LONG)
    assert 'record "00000100"' in node.jobs.row(job_id).error["message"]


def test_a_scan_checks_after_every_shard_whether_to_stop(node, add_job, attempt, tmp_path):
    def finished_shards():
        return len(list(node.state.work.rglob("*.stats")))

    def stop_after_a_shard():
        if finished_shards():
            raise _Stopping

    write_long(tmp_path)
    attempt(job_id := add_job("long"), QueueName.NEW)
    with pytest.raises(_Stopping):
        # A pool without reader processes never waits, so it never checks by itself.
        attempt(job_id, QueueName.LONG, Pool(0), stop_after_a_shard)
    assert finished_shards() == 1
