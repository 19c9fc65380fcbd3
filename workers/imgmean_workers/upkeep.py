"""What any process does for all: it finds the work of dead workers, and clears up."""

import logging
import os
import time
from contextlib import suppress

from imgmean_workers.database import UNAVAILABLE
from imgmean_workers.errors import JobNotFoundError
from imgmean_workers.job_store import first_lane, request_of
from imgmean_workers.node import Node
from imgmean_workers.postponing import queue_due
from imgmean_workers.publishing import discard_files
from imgmean_workers.queue import Lane, Ticket
from imgmean_workers.roster import HEARTBEAT_SECONDS
from imgmean_workers.turn_store import TurnRow, turns_under_way

log = logging.getLogger(__name__)


class Upkeep:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._judge_from = 0.0

    def recover(self) -> None:
        try:
            if time.monotonic() >= self._judge_from:
                self._recover()
        except UNAVAILABLE:
            # While the database was away nobody could be heard: give all time to speak.
            self._judge_from = time.monotonic() + 3 * HEARTBEAT_SECONDS
            raise

    def clear_up(self) -> None:
        node = self._node
        node.queue.forget_finished()
        node.roster.remove_silent()
        # Such as those of cancelled jobs, in a lane that no worker serves.
        waiting = [ticket for ticket in node.queue.tickets() if not ticket.worker]
        unfinished = set(node.jobs.unfinished())
        node.queue.forget([ticket for ticket in waiting if ticket.job not in unfinished])

    def _recover(self) -> None:
        node = self._node
        # In this order: a job is stored before it has a folder or a ticket, and a worker is
        # enrolled before it takes one.
        folders, unfinished = os.listdir(node.state.work), node.jobs.unfinished()
        for job_id in set(folders).difference(unfinished):
            node.state.remove_work(job_id)
        if not unfinished:
            return
        queue_due(node)
        turns, tickets = turns_under_way(node.database), node.queue.tickets()
        alive = {row.id for row in node.roster.alive()}
        held = {(ticket.job, ticket.worker) for ticket in tickets}
        for turn in turns:
            if turn.worker not in alive or (turn.job_id, turn.worker) not in held:
                self._take_away(turn)
        if dead := {ticket.worker for ticket in tickets if ticket.worker} - alive:
            node.queue.recover(dead)
        self._queue_stranded(unfinished, tickets)

    def _take_away(self, turn: TurnRow) -> None:
        with suppress(JobNotFoundError):
            job = self._node.jobs.row(turn.job_id)
            with self._node.database.transaction() as connection:
                if turn.leave(connection, is_orderly=False):
                    discard_files(self._node, job, turn.id)
                    log.warning("its worker has gone", extra={"job": job.id, "worker": turn.worker})

    def _queue_stranded(self, unfinished: list[str], tickets: list[Ticket]) -> None:
        """Such as an `auto` job that was sent to GPU workers which have all gone."""
        node = self._node
        has_gpu = node.roster.able_to("cuda")
        anywhere = {ticket.job for ticket in tickets}
        within_reach = {each.job for each in tickets if has_gpu or each.lane != Lane.CUDA}
        postponed = node.jobs.postponed()
        for job_id in unfinished:
            if job_id not in within_reach and job_id not in postponed:
                with suppress(JobNotFoundError):
                    lane = first_lane(request_of(node.jobs.row(job_id)))
                    if lane is Lane.NEW or job_id not in anywhere:
                        with node.database.transaction() as connection:
                            node.queue.put(connection, job_id, lane)
