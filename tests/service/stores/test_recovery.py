"""What recovery and clean-up do with the rows that dead and live workers leave."""

from unittest import mock

import pytest
import sqlalchemy as sa

from imgmean_workers.db.queue import QueueName
from imgmean_workers.execution.recovery import Recovery
from imgmean_workers.jobs.worker_registry import describe_this_process


@pytest.fixture
def register(node, cluster):
    """Registers a worker whose last heartbeat is an hour ago, or else an hour ahead."""

    def register(worker_id, is_alive):
        node.workers.record_heartbeat(worker_id, describe_this_process(["cpu"], 1))
        change = 3600 if is_alive else -3600
        cluster.execute(
            f"UPDATE imgmean_workers SET seen_at = seen_at + {change} WHERE id = '{worker_id}'"
        )

    return register


@pytest.fixture
def deliver(cluster, begin):
    """Marks the job's queue entry as taken, as DBOS does, and begins the worker's attempt."""

    def deliver(job_id, worker_id):
        cluster.execute(
            f"UPDATE {'dbos.' if cluster.url else ''}workflow_status "
            f"SET status = 'PENDING', executor_id = '{worker_id}' "
            f"WHERE substr(workflow_uuid, 1, 32) = '{job_id}'"
        )
        return begin(job_id, f"attempt-of-{worker_id}", worker_id)

    return deliver


def entries(node):
    return {(entry.job_id, entry.queue_name, entry.worker_id) for entry in node.queue.entries()}


def test_only_a_dead_workers_job_is_queued_again(node, add_job, scanning_job, register, deliver):
    register("dead", is_alive=False), register("live", is_alive=True)
    lost, kept = deliver(scanning_job, "dead"), deliver(add_job(), "live")
    (staged := node.state.results / f".imgmean-{lost.id}0.tmp").touch()
    (folder := node.state.work / scanning_job).mkdir()
    Recovery(node).recover()

    assert (lost.exists(), staged.exists(), folder.exists()) == (False, False, True)
    job = node.jobs.row(scanning_job)
    assert (job.status, job.phase) == ("queued", "scanning")
    assert (kept.exists(), node.jobs.row(kept.job_id).status) == (True, "running")
    assert entries(node) == {(scanning_job, "jobs", None), (kept.job_id, "jobs", "live")}


def test_an_attempt_without_a_queue_entry_is_revoked(node, add_job, register, begin):
    register("live", is_alive=True)
    attempt = begin(add_job(), "abandoned", "live")
    Recovery(node).recover()
    assert not attempt.exists()


def test_crashes_are_counted_until_the_job_makes_progress(node, scanning_job, deliver):
    for worker_id in ("a", "b"):
        deliver(scanning_job, worker_id)
        Recovery(node).recover()
    attempt = deliver(scanning_job, "c")
    assert node.jobs.row(scanning_job).attempts_since_progress == 3
    with attempt.transaction() as connection:
        attempt.add_progress(connection, 1, 100)
    assert node.jobs.row(scanning_job).attempts_since_progress == 0


def test_no_worker_is_declared_dead_just_after_an_outage(node, add_job, deliver):
    attempt, recovery = deliver(add_job(), "dead"), Recovery(node)
    with mock.patch("imgmean_workers.execution.recovery.time") as clock:
        clock.monotonic.return_value = 100
        with (
            mock.patch.object(node.jobs, "unfinished", side_effect=sa.exc.TimeoutError),
            pytest.raises(sa.exc.TimeoutError),
        ):
            recovery.recover()
        for now, is_kept in [(105, True), (107, False)]:
            clock.monotonic.return_value = now
            recovery.recover()
            assert attempt.exists() == is_kept


def test_a_job_without_an_entry_gets_one_unless_it_is_postponed(node, cluster, add_job):
    stranded, on_gpu, due, postponed = add_job(), add_job(device="cuda"), add_job(), add_job()
    node.queue.delete(node.queue.entries())
    for job_id, retry_at in [(due, 1), (postponed, 1e12)]:
        cluster.execute(f"UPDATE imgmean_jobs SET retry_at = {retry_at} WHERE id = '{job_id}'")
    for _ in range(2):
        Recovery(node).recover()
    assert entries(node) == {(stranded, "jobs", None), (on_gpu, "cuda", None), (due, "jobs", None)}
    assert len(node.queue.entries()) == 3


def test_a_cpu_job_that_an_earlier_release_queued_for_a_gpu_is_moved(node, add_job):
    job_id = add_job(device="auto")
    node.queue.delete(node.queue.entries())
    with node.database.transaction() as connection:
        node.queue.put(connection, job_id, QueueName.GPU)
    Recovery(node).recover()
    assert (job_id, "jobs", None) in entries(node)


def test_only_an_ended_jobs_folder_and_entries_are_removed(node, add_job):
    ended, unfinished = add_job(), add_job()
    for job_id in (ended, unfinished):
        (node.state.work / job_id).mkdir()
    with node.database.transaction() as connection:
        node.jobs.end(connection, ended, None)
    Recovery(node).recover(), Recovery(node).clean_up()
    assert [folder.name for folder in node.state.work.iterdir()] == [unfinished]
    assert entries(node) == {(unfinished, "jobs", None)}
