"""The flags that `imgmean serve` and `imgmean worker` share, and how both end."""

import os
import signal
import threading
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from imgmean_app.settings import Settings


def add_service_flags(parser: ArgumentParser) -> None:
    parser.epilog = (
        "Each setting is also a variable, such as IMGMEAN_ROOT. IMGMEAN_TOKEN and "
        "IMGMEAN_DATABASE_URL (PostgreSQL, for several machines) are only that."
    )
    add = parser.add_argument
    add(
        "--root",
        metavar="DIR",
        nargs="+",
        action="extend",
        help="the folders that jobs may read and write (default: the working directory)",
    )
    add("--state", metavar="DIR", help="where jobs are kept (default: ~/.local/state/imgmean)")
    add("--workers", type=int, metavar="N", help="processes (default: one a core)")
    add(
        "--device",
        choices=("auto", "cpu", "cuda"),
        help="cuda: take GPU jobs too; cpu: take none (default: auto, by whether there is a GPU)",
    )
    add("--gpu-memory", metavar="SIZE", help="the most to take of the card's (default: 1GiB)")
    add("--cache-size", metavar="SIZE", help="the shard cache's cap (default: 4GiB; 0 for none)")
    add("--log-format", choices=("text", "json"), help="default: text on a terminal, else json")


def run_until_stopped(arguments: Namespace, run: Callable[["Settings"], None]) -> None:
    from imgmean_app.settings import Settings

    settings = Settings.load(
        **{name: getattr(arguments, name, None) for name in Settings.model_fields}
    )
    # For a service, being told to stop is the normal way to end.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        run(settings)
    # All is handed back by now, but a thread of DBOS's may wait for a database that is gone.
    last_resort = threading.Timer(3, os._exit, [0])
    last_resort.daemon = True
    last_resort.start()
