"""Queues postponed jobs again. Such a job waits for its dataset, and has no queue entry."""

import time

import sqlalchemy as sa

from imgmean_workers.db.rows import JobRow
from imgmean_workers.db.tables import jobs
from imgmean_workers.jobs.fencing import is_unfinished
from imgmean_workers.jobs.models import request_of
from imgmean_workers.jobs.node import Node
from imgmean_workers.jobs.store import first_queue


def queue_due_jobs(node: Node) -> None:
    """Queues the postponed jobs whose time has come. Several processes may call this at once."""
    is_due = is_unfinished & (jobs.c.retry_at <= node.database.clock())
    for (job_id,) in node.database.rows(sa.select(jobs.c.id).where(is_due)):
        update = jobs.update().where(jobs.c.id == job_id, is_due).values(retry_at=None)
        with node.database.transaction() as connection:
            if not (row := connection.execute(update.returning(jobs)).first()):
                continue
            queue_name = first_queue(request_of(JobRow(**row._mapping)))
            node.queue.put(connection, job_id, queue_name)
        node.queue.wake(queue_name)


def skip_settling(node: Node, job_id: str) -> None:
    """Ends the settling time of a schedule's first run. The run still waits for any writer."""
    is_settling = (jobs.c.id == job_id) & is_unfinished & jobs.c.settle_seconds.is_not(None)
    update = (
        jobs.update()
        .where(is_settling)
        .values(
            settle_seconds=None,
            retry_at=sa.case((jobs.c.retry_at.is_not(None), 0.0)),
            # The time spent settling does not count towards the limit on waiting for a writer.
            waiting_since=sa.case((jobs.c.waiting_since.is_not(None), time.time())),
            waited=None,
        )
    )
    if node.database.rows(update.returning(jobs.c.id)):
        queue_due_jobs(node)
