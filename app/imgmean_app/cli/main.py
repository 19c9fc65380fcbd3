"""This module is the entry point of `imgmean`: it parses the arguments and runs one command."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib import import_module

from imgmean import __version__
from imgmean_app.cli.help_text import add_examples
from imgmean_app.cli.process import exit_quickly, run_command

# Each module has `EXAMPLES`, `add_arguments` and `run`. Its docstring is the command's help.
_COMMANDS = {
    "compute": "imgmean_app.cli.local.compute",
    "show": "imgmean_app.cli.local.show",
    "convert": "imgmean_app.cli.local.convert",
    "check": "imgmean_app.cli.local.check",
    "serve": "imgmean_app.cli.service.serve",
    "worker": "imgmean_app.cli.service.worker",
    "submit": "imgmean_app.cli.remote.submit",
    "jobs": "imgmean_app.cli.remote.jobs",
    "schedule": "imgmean_app.cli.remote.schedule",
}
_EXAMPLES = (
    "imgmean compute train_lmdb mean.binaryproto",
    "imgmean serve --root /data",
    "imgmean submit train_lmdb mean.binaryproto",
)


class _CommandParser(ArgumentParser):
    """This parser allows flags between a command's paths, which a plain subparser does not."""

    _is_parsing = False

    def parse_known_args(  # type: ignore[override]
        self, args: Sequence[str] | None = None, namespace: Namespace | None = None
    ) -> tuple[Namespace, list[str]]:
        # argparse cannot intermix for a command with actions, so each action's parser does it.
        if self._is_parsing or self._subparsers:
            return super().parse_known_args(args, namespace or Namespace())
        self._is_parsing = True
        try:
            return self.parse_intermixed_args(args, namespace or Namespace()), []
        finally:
            self._is_parsing = False


def main(argv: Sequence[str] | None = None) -> int:
    return exit_quickly(lambda: run_command("imgmean", parse(argv)))


def parse(argv: Sequence[str] | None) -> Callable[[], None]:
    """Returns a function that runs the command which the arguments ask for."""
    words = sys.argv[1:] if argv is None else argv
    # To start quickly, only the chosen command is imported. The general help needs them all.
    names = [words[0]] if words and words[0] in _COMMANDS else list(_COMMANDS)
    arguments = build_parser(names).parse_args(words)
    arguments.words = words  # argparse forgets which paths came right after -o
    return partial(import_module(_COMMANDS[arguments.command]).run, arguments)


def build_parser(names: Iterable[str] = _COMMANDS) -> ArgumentParser:
    """Returns a parser that knows the named commands."""
    parser = ArgumentParser(
        "imgmean",
        usage="%(prog)s [-h] [--version] COMMAND ...",
        description="imgmean computes exact means of image datasets, fast.",
        epilog="`imgmean COMMAND --help` describes a command.",
    )
    parser.add_argument("--version", action="version", version=f"imgmean {__version__}")
    add_examples(parser, _EXAMPLES)
    commands = parser.add_subparsers(
        title="commands",
        metavar="COMMAND",
        prog="imgmean",
        dest="command",
        required=True,
        parser_class=_CommandParser,
    )
    for name in names:
        module = import_module(_COMMANDS[name])
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        add_examples(command, module.EXAMPLES)
    parser.set_defaults(words=())
    return parser
