"""`imgmean serve` and `imgmean worker` share these flags, and stop in the same way."""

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
        "Each setting can also be given as an environment variable, such as IMGMEAN_ROOT. "
        "IMGMEAN_TOKEN and IMGMEAN_DATABASE_URL (PostgreSQL, for several machines) have no flags."
    )
    add = parser.add_argument
    add(
        "--root",
        metavar="DIR",
        nargs="+",
        action="extend",
        help="let jobs read and write in these folders (default: the working directory)",
    )
    add("--state", metavar="DIR", help="keep jobs in this folder (default: ~/.local/state/imgmean)")
    add(
        "--workers",
        type=int,
        metavar="N",
        help="use N reader processes (default: one per core, as far as memory allows)",
    )
    add(
        "--device",
        choices=("auto", "cpu", "cuda"),
        help="cuda accepts GPU jobs, cpu accepts none, and auto looks for a GPU (default: auto)",
    )
    add("--gpu-memory", metavar="SIZE", help="use at most SIZE of the GPU's memory (default: 1GiB)")
    add(
        "--cache-size",
        metavar="SIZE",
        help="limit the shard cache to SIZE; 0 disables it (default: 4GiB)",
    )
    add(
        "--log-format",
        choices=("text", "json"),
        help="log in this format (default: text on a terminal, otherwise json)",
    )


def run_until_stopped(arguments: Namespace, run: Callable[["Settings"], None]) -> None:
    from imgmean_app.settings import Settings

    settings = Settings.load(
        **{name: getattr(arguments, name, None) for name in Settings.model_fields}
    )
    # For a service, being told to stop is the normal way to end.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        run(settings)
    # All jobs are released by now, but a DBOS thread may still wait for an unreachable database.
    last_resort = threading.Timer(3, os._exit, [0])
    last_resort.daemon = True
    last_resort.start()
