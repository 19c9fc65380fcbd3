"""Run the HTTP service, with its web page, its schedules and a warm worker."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from imgmean_app.cli.service.flags import add_service_flags, run_until_stopped


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", help="the address to listen on (default: 127.0.0.1)")
    add("--port", type=int, help="default: 8000; 0 takes a free one")
    add_service_flags(parser)
    add("--no-worker", action="store_true", default=None, help="leave jobs to `imgmean worker`")
    add("--no-auth", action="store_true", default=None, help="ask for no token; loopback only")
    add("--allow-host", metavar="NAME", action="append", help="a name by which callers reach it")
    add("--max-queued", type=int, metavar="N", help="how many jobs may wait (default: 1000)")
    add("--keep-runs", type=int, metavar="N", help="runs to keep of a schedule (default: 100)")
    add("--keep-days", type=float, metavar="N", help="remove jobs this old (default: never)")
    add("--sample", metavar="DIR", type=Path, help="generate a small dataset here, and its mean")


def run(arguments: Namespace) -> None:
    from imgmean_app.server import serve

    run_until_stopped(arguments, lambda settings: serve(settings, arguments.sample))
