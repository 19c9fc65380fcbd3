"""The `imgmean` command."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from functools import partial

from imgmean import __version__
from imgmean_app.cli.local import check, compute, convert, show
from imgmean_app.cli.process import run_command
from imgmean_app.cli.remote import jobs, schedule, submit
from imgmean_app.cli.service import serve, worker

_COMMANDS = {
    "compute": compute,
    "show": show,
    "convert": convert,
    "check": check,
    "serve": serve,
    "worker": worker,
    "submit": submit,
    "jobs": jobs,
    "schedule": schedule,
}


class _CommandParser(ArgumentParser):
    """Lets options stand between a command's paths, which a subparser alone does not."""

    _is_parsing = False

    def parse_known_args(  # type: ignore[override]
        self, args: Sequence[str] | None = None, namespace: Namespace | None = None
    ) -> tuple[Namespace, list[str]]:
        if self._is_parsing or self._subparsers:  # of a command with actions, each does it itself
            return super().parse_known_args(args, namespace or Namespace())
        self._is_parsing = True
        try:
            return self.parse_intermixed_args(args, namespace or Namespace()), []
        finally:
            self._is_parsing = False


def main(argv: Sequence[str] | None = None) -> int:
    return run_command("imgmean", parse(argv))


def parse(argv: Sequence[str] | None) -> Callable[[], None]:
    """The command that these words ask for, ready to run."""
    parser = ArgumentParser("imgmean", description="Exact, fast means of image datasets.")
    parser.add_argument("--version", action="version", version=f"imgmean {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, parser_class=_CommandParser)
    for name, module in _COMMANDS.items():
        module.add_arguments(
            commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        )
    arguments = parser.parse_args(argv)
    return partial(_COMMANDS[arguments.command].run, arguments)
