"""The parts that `imgmean serve` and `imgmean worker` are put together from."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from imgmean_app.logs import start_logging
from imgmean_app.settings import Settings
from imgmean_workers.news import Listener
from imgmean_workers.node import Node
from imgmean_workers.routines import Routine
from imgmean_workers.state import StateFolder
from imgmean_workers.upkeep import Upkeep
from imgmean_workers.worker import Worker

_RECOVER_SECONDS, _CLEAR_UP_SECONDS = 2, 60


@contextmanager
def running_node(settings: Settings, is_api: bool) -> Iterator[Node]:
    """It takes turns at jobs, unless the settings say not to."""
    start_logging(settings)
    with ExitStack() as running:
        state, url = StateFolder(settings.state), settings.postgres_url()
        is_alone = is_api and not url
        if is_alone:
            running.enter_context(state.serving_alone())
        node = running.enter_context(closing(Node(state, settings.root, url)))
        if is_api and settings.no_worker:
            node.queue.start([], lambda job_id, lane: None)
        else:
            limits = settings.workers, settings.cache_size, settings.gpu_memory
            worker = Worker(
                node, settings.device, *limits, is_only_one=is_alone and settings.device == "auto"
            )
            running.callback(worker.close)
            node.queue.start(worker.lanes, worker.run)
        if url:
            running.callback(Listener(node.database.engine, node.hear).close)
        upkeep = Upkeep(node)
        running.callback(Routine(upkeep.recover, _RECOVER_SECONDS).close)
        running.callback(Routine(upkeep.clear_up, _CLEAR_UP_SECONDS).close)
        yield node


def work(settings: Settings) -> None:
    with running_node(settings, is_api=False) as node:
        folders = ", ".join(map(str, settings.root))
        print(f"imgmean worker {node.id} is ready, and may use {folders}", flush=True)
        while True:  # a signal that lands on another thread is handled only when this one wakes
            time.sleep(0.2)
