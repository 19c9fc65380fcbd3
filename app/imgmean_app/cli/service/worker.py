"""Run a worker for the service that has the same state folder and database."""

from argparse import ArgumentParser, Namespace

from imgmean_app.cli.service.flags import add_service_flags, run_until_stopped

EXAMPLES = (
    "imgmean worker --root /data",
    "imgmean worker --root /data --state /shared/imgmean --device cuda",
)


def add_arguments(parser: ArgumentParser) -> None:
    add_service_flags(parser)


def run(arguments: Namespace) -> None:
    from imgmean_app.nodes import work

    run_until_stopped(arguments, work)
