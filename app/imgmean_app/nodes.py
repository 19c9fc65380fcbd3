"""Starts what `imgmean serve` and `imgmean worker` both need: a node, a worker and recovery."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from imgmean_app.logs import start_logging
from imgmean_app.settings import Settings
from imgmean_workers.db.notifications import Listener
from imgmean_workers.db.state_folder import StateFolder
from imgmean_workers.execution.recovery import Recovery
from imgmean_workers.execution.worker import Worker
from imgmean_workers.jobs.node import Node
from imgmean_workers.routines import Routine

_RECOVER_SECONDS, _CLEAN_UP_SECONDS = 2, 60


@contextmanager
def running_node(settings: Settings, is_api: bool) -> Iterator[Node]:
    """Runs a node during the block. The node has a worker, unless it is an API with `no_worker`."""
    start_logging(settings)
    with ExitStack() as running:
        state, url = StateFolder(settings.state), settings.postgres_url()
        is_alone = is_api and not url
        if is_alone:
            running.enter_context(state.serving_alone())
        node = running.enter_context(closing(Node(state, settings.root, url)))
        if is_api and settings.no_worker:
            node.queue.start([], lambda job_id, queue_name: None)
        else:
            limits = settings.workers, settings.cache_size, settings.gpu_memory
            worker = Worker(
                node,
                settings.device,
                *limits,
                is_only_worker=is_alone and settings.device == "auto",
            )
            running.callback(worker.close)
            node.queue.start(worker.queue_names, worker.run)
        if url:
            running.callback(Listener(node.database.engine, node.on_notification).close)
        recovery = Recovery(node)
        running.callback(Routine(recovery.recover, _RECOVER_SECONDS).close)
        running.callback(Routine(recovery.clean_up, _CLEAN_UP_SECONDS).close)
        yield node


def work(settings: Settings) -> None:
    with running_node(settings, is_api=False) as node:
        folders = ", ".join(map(str, settings.root))
        print(f"imgmean worker {node.id} is ready, and may use {folders}", flush=True)
        # Python handles a signal that another thread received only when this thread wakes.
        while True:
            time.sleep(0.2)
