"""The arguments that the remote commands share."""

import math
import re
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict
from typing import TYPE_CHECKING

from imgmean_app.cli.option_flags import add_option_flags, options_from
from imgmean_app.cli.paths import add_output_flag
from imgmean_app.cli.remote.listings import Json
from imgmean_app.cli.remote.paths import split_remote_paths

if TYPE_CHECKING:
    from imgmean_app.cli.remote.client import Client

Action = Callable[["Client", Namespace], None]

DEFAULT_LIMIT = 20
OUTPUT_HELP = "a file to write here: .binaryproto, .npy, .png or .json"
_STATUSES = ("queued", "running", "succeeded", "failed", "cancelled")


def add_remote_flags(parser: ArgumentParser) -> None:
    parser.epilog = "The token is IMGMEAN_TOKEN, else for a local service that of its state folder."
    add = parser.add_argument
    add("--url", help="the service (default: IMGMEAN_URL, else that of the state folder)")
    add("--state", metavar="DIR", help="a local service's state folder (default: IMGMEAN_STATE)")
    add("--json", action="store_true", help="print only JSON")


def add_actions(parser: ArgumentParser) -> Callable[..., ArgumentParser]:
    """Gives the way to add an action, whose help is its function's docstring."""
    add_remote_flags(parser)
    actions = parser.add_subparsers(metavar="ACTION", title="actions")

    def add_action(name: str, action: Action, has_id: bool = True) -> ArgumentParser:
        text = action.__doc__
        # With no defaults, an action does not undo the flags that stand before it.
        child = actions.add_parser(name, help=text, description=text, argument_default=SUPPRESS)
        child.set_defaults(action=action)
        if has_id:
            child.add_argument("id", metavar="ID", type=_id)
        add_remote_flags(child)
        return child

    return add_action


def add_list_flags(parser: ArgumentParser, of_jobs: bool = True) -> None:
    if of_jobs:
        parser.add_argument("--status", choices=_STATUSES, help="only such jobs")
    parser.add_argument(
        "--limit", type=_count, metavar="N", help=f"the newest N (default: {DEFAULT_LIMIT})"
    )


def add_timeout_flag(parser: ArgumentParser) -> None:
    text = "stop waiting after so many seconds; the job goes on"
    parser.add_argument("--timeout", type=_seconds, default=None, metavar="S", help=text)


def add_wait_flags(parser: ArgumentParser) -> None:
    text = "follow the job to its end, and fail if it does"
    parser.add_argument("--wait", action="store_true", default=False, help=text)
    add_timeout_flag(parser)


def add_download_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("output", metavar="OUTPUT", help=OUTPUT_HELP)
    text = "replace OUTPUT even if it is not a mean file or a report"
    parser.add_argument("--overwrite", action="store_true", default=False, help=text)


def add_request_arguments(parser: ArgumentParser, output_help: str) -> None:
    add = parser.add_argument
    parser.usage = (
        "%(prog)s SOURCE [OUTPUT] [options]\n       %(prog)s SOURCE ... -o OUTPUT [options]"
    )
    add(
        "paths", metavar="SOURCE", nargs="+", help="the dataset's path, or a pattern, on the server"
    )
    add_output_flag(parser, output_help)
    add("--no-cache", action="store_true", default=False, help="read every record afresh")
    add_option_flags(parser)


def request_from(arguments: Namespace) -> Json:
    """Its `output` is the command's OUTPUT."""
    source, output = split_remote_paths(arguments.paths, arguments.outputs, arguments.overwrite)
    fields = {"source": source, "output": output, "cache": not arguments.no_cache}
    return fields | asdict(options_from(arguments))


def run_remotely(action: Action, arguments: Namespace) -> None:
    from imgmean_app.cli.remote.address import state_folder
    from imgmean_app.cli.remote.client import Client

    with closing(Client(arguments.url, state_folder(arguments.state))) as client:
        action(client, arguments)


def _id(text: str) -> str:
    """It becomes part of a URL, where ".." or nothing at all would name something else."""
    if not re.fullmatch(r"[\w-]+", text, re.ASCII):
        raise ArgumentTypeError(f"{text!r} is not an id; `list` shows them")
    return text


def _count(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise ArgumentTypeError(f"it must be a whole number above 0, not {text!r}")
    return int(text)


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = 0
    if not 0 < seconds < math.inf:
        raise ArgumentTypeError(f"it must be a number of seconds above 0, not {text!r}")
    return seconds
