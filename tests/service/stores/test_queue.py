"""The queue on its own, with no worker behind it."""

import logging
import threading
from contextlib import closing

from imgmean_workers.db.queue import QueueName
from imgmean_workers.db.state_folder import StateFolder
from imgmean_workers.jobs.node import Node
from tests.support.programs import eventually


def test_an_attempt_that_ends_after_the_queue_has_closed_logs_no_error(
    tmp_path, caplog, monkeypatch
):
    threads, is_closed, offered = [], threading.Event(), []

    def run(job_id, queue_name):
        threads.append(threading.current_thread())
        is_closed.wait()

    logger = logging.getLogger("dbos")
    monkeypatch.setattr(logger, "filters", [lambda record: offered.append(record) or True])
    monkeypatch.setattr(logger, "handlers", [caplog.handler])
    with closing(Node(StateFolder(tmp_path / "state"), [tmp_path], None)) as node:
        node.queue.start([QueueName.NEW], run)
        with node.database.transaction() as connection:
            node.queue.put(connection, "job", QueueName.NEW)
        eventually(lambda: threads)
    is_closed.set()
    threads[0].join()
    assert any(record.exc_info for record in offered)
    assert not any(record.exc_info for record in caplog.records)
