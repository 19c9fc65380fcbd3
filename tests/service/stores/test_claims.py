"""How the attempts at one job divide its shards."""

from concurrent.futures import ThreadPoolExecutor

from imgmean.engine.plan import Plan
from imgmean_workers.db.queue import QueueName
from imgmean_workers.execution.claims import Claims

# Each of its 100 shards holds one record, and is expected to take a second.
PLAN = Plan("version 1", list(range(100)), 100, 0, None, None, seconds=100, cached_shards=0)


def claim(attempt, lowest, count):
    with attempt.transaction() as connection:
        return attempt.claim(connection, lowest, count)


def scan(node, attempt, missing=range(100)):
    """Returns the shards that the attempt got, and whether it yielded to another job."""
    claims, shards = Claims(node.queue, attempt, QueueName.LONG, PLAN, list(missing)), []
    for shard in claims:
        shards.append(shard)
        claims.count(1)
    return shards, claims.requeue_if_yielding()


def test_claims_follow_each_other_and_skip_finished_shards(scanning_job, begin):
    first, second = begin(scanning_job, "first"), begin(scanning_job, "second")
    assert claim(first, 0, 2) == range(0, 2)
    assert claim(second, 0, 3) == range(2, 5)
    assert claim(first, 40, 1) == range(40, 41)


def test_concurrent_attempts_get_each_missing_shard_once(node, scanning_job, begin):
    attempts = [begin(scanning_job, f"attempt {number}") for number in range(4)]
    missing = [shard for shard in range(100) if shard % 3]
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda attempt: scan(node, attempt, missing), attempts))
    assert sorted(shard for shards, _ in results for shard in shards) == missing


def test_nothing_can_be_claimed_before_or_after_scanning(node, add_job, scanning_job, begin):
    assert claim(begin(add_job(), "early"), 0, 1) is None
    failed, other = begin(scanning_job, "failed"), begin(scanning_job, "other")
    failed.stop_scanning()
    assert claim(other, 0, 1) is None
    assert node.jobs.row(scanning_job).phase == "merging"


def test_only_the_last_attempt_stays_to_merge(node, scanning_job, begin):
    first, second = begin(scanning_job, "first"), begin(scanning_job, "second")
    assert first.leave_unless_last() is None
    assert (first.exists(), node.jobs.row(scanning_job).phase) == (False, "scanning")
    assert (second.leave_unless_last().phase, second.exists()) == ("merging", True)


def test_scanning_again_restarts_the_claims_and_counts_new_versions(node, scanning_job, begin):
    for version, versions in [("version 1", 1), ("version 2", 2)]:
        attempt = begin(scanning_job, version)
        assert claim(attempt, 0, 7) == range(7)
        attempt.leave_unless_last()
        with attempt.transaction() as connection:
            attempt.start_scanning(connection, version, 0, 100)
        assert node.jobs.row(scanning_job).versions_planned == versions


def test_one_entry_stays_queued_for_a_worker_that_joins(node, scanning_job, begin):
    assert scan(node, begin(scanning_job, "only")) == (list(range(100)), False)
    assert [entry.job_id for entry in node.queue.entries(QueueName.LONG)] == [scanning_job]


def test_an_attempt_yields_to_a_shorter_job(node, add_job, scanning_job, begin):
    shorter, attempt = add_job(), begin(scanning_job, "long")
    with node.database.transaction() as connection:
        node.queue.put(connection, shorter, QueueName.LONG, priority=5)
    assert scan(node, attempt) == ([0], True)
    job = node.jobs.row(scanning_job)
    assert (attempt.exists(), job.phase, job.done, job.next_shard) == (False, "scanning", 1, 1)
    entries = sorted(node.queue.entries(QueueName.LONG), key=lambda entry: entry.priority)
    assert [entry.job_id for entry in entries] == [shorter, scanning_job]
