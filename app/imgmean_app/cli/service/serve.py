"""Run the HTTP service, with its web page, its schedules and one worker."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from imgmean_app.cli.service.flags import add_service_flags, run_until_stopped

EXAMPLES = (
    "imgmean serve --root /data",
    "imgmean serve --root /data --host 0.0.0.0 --allow-host means.example.org",
    "imgmean serve --root /data --no-worker",
)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", help="listen on this address (default: 127.0.0.1)")
    add("--port", type=int, help="listen on this port; 0 picks a free one (default: 8000)")
    add_service_flags(parser)
    add("--no-worker", action="store_true", default=None, help="leave jobs to `imgmean worker`")
    add(
        "--no-auth",
        action="store_true",
        default=None,
        help="require no token; only a loopback --host allows this",
    )
    add(
        "--allow-host",
        metavar="NAME",
        action="append",
        help="accept calls to this host name; the flag may repeat",
    )
    add("--max-queued", type=int, metavar="N", help="let at most N jobs wait (default: 1000)")
    add("--keep-runs", type=int, metavar="N", help="keep N runs of each schedule (default: 100)")
    add("--keep-days", type=float, metavar="N", help="remove jobs after N days (default: never)")
    add(
        "--sample",
        metavar="DIR",
        type=Path,
        help="generate a small dataset in DIR, and compute its mean",
    )


def run(arguments: Namespace) -> None:
    from imgmean_app.server import serve

    run_until_stopped(arguments, lambda settings: serve(settings, arguments.sample))
