"""Run the HTTP service, with its queue and a warm worker."""

import signal
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "Each setting is also a variable, such as IMGMEAN_PORT. So is IMGMEAN_TOKEN."
    add = parser.add_argument
    add("--host", help="the address to listen on (default: 127.0.0.1)")
    add("--port", type=int, help="default: 8000; 0 takes a free one")
    add(
        "--root",
        metavar="DIR",
        nargs="+",
        action="extend",
        help="the folders that jobs may read and write (default: the working directory)",
    )
    add("--state", metavar="DIR", help="where jobs are kept (default: ~/.local/state/imgmean)")
    add("--workers", type=int, metavar="N", help="processes (default: one a core)")
    add("--no-auth", action="store_true", default=None, help="ask for no token; loopback only")
    add("--allow-host", metavar="NAME", action="append", help="a name by which callers reach it")
    add("--sample", metavar="DIR", type=Path, help="generate a small dataset here, and its mean")


def run(arguments: Namespace) -> None:
    from imgmean_app.server import serve
    from imgmean_app.settings import Settings

    settings = Settings.load(
        **{name: getattr(arguments, name, None) for name in Settings.model_fields}
    )
    # For a service, being told to stop is the normal way to end.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        serve(settings, arguments.sample)
