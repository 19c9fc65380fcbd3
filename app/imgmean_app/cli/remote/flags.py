"""The remote commands share these arguments."""

import math
import re
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict
from typing import TYPE_CHECKING

from imgmean_app.cli.help_text import add_examples
from imgmean_app.cli.option_flags import add_option_flags, options_from
from imgmean_app.cli.paths import add_output_flag, refuse_forgotten_output
from imgmean_app.cli.remote.listings import Json
from imgmean_app.cli.remote.paths import split_remote_paths

if TYPE_CHECKING:
    from imgmean_app.cli.remote.client import Client

Action = Callable[["Client", Namespace], None]

DEFAULT_LIMIT = 20
OUTPUT_HELP = "write this local .binaryproto, .npy, .png or .json file"
_STATUSES = ("queued", "running", "succeeded", "failed", "cancelled")


def add_remote_flags(parser: ArgumentParser) -> None:
    parser.epilog = "The token comes from IMGMEAN_TOKEN, or from a local service's state folder."
    add = parser.add_argument
    add("--url", help="call this address (default: IMGMEAN_URL, or the one in the state folder)")
    add(
        "--state",
        metavar="DIR",
        help="use the local service with this state folder (default: IMGMEAN_STATE)",
    )
    add("--json", action="store_true", help="print only JSON")


def add_actions(parser: ArgumentParser, noun: str) -> Callable[..., ArgumentParser]:
    """Returns a function that adds an action. An action's docstring becomes its help."""
    add_remote_flags(parser)
    actions = parser.add_subparsers(metavar="ACTION", title="actions")

    def add_action(
        name: str, action: Action, *examples: str, has_id: bool = True
    ) -> ArgumentParser:
        text = action.__doc__
        # An action has no defaults, since they would override flags given before its name.
        child = actions.add_parser(name, help=text, description=text, argument_default=SUPPRESS)
        child.set_defaults(action=action)
        if has_id:
            child.add_argument("id", metavar="ID", type=_id, help=f"act on the {noun} with this id")
        add_remote_flags(child)
        add_examples(child, [f"{child.prog} {example}".strip() for example in examples])
        return child

    return add_action


def add_list_flags(parser: ArgumentParser, of_jobs: bool = True) -> None:
    if of_jobs:
        text = f"list only the jobs with this status: {', '.join(_STATUSES)}"
        parser.add_argument("--status", choices=_STATUSES, metavar="STATUS", help=text)
    parser.add_argument(
        "--limit", type=_count, metavar="N", help=f"list the newest N (default: {DEFAULT_LIMIT})"
    )


def add_timeout_flag(parser: ArgumentParser) -> None:
    text = "stop waiting after S seconds; the job keeps running"
    parser.add_argument("--timeout", type=_seconds, default=None, metavar="S", help=text)


def add_wait_flags(parser: ArgumentParser) -> None:
    text = "wait for the job to end, and fail unless it succeeds"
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
    add("paths", metavar="SOURCE", nargs="+", help="read this path or pattern on the server")
    add_output_flag(parser, output_help)
    add(
        "--no-cache",
        action="store_true",
        default=False,
        help="read every record again, ignoring the cache",
    )
    add_option_flags(parser)


def request_from(arguments: Namespace) -> Json:
    """Returns the body of a request, whose `output` is the command's OUTPUT."""
    refuse_forgotten_output(arguments.words)
    source, output = split_remote_paths(arguments.paths, arguments.outputs)
    fields = {"source": source, "output": output, "cache": not arguments.no_cache}
    return fields | asdict(options_from(arguments))


def run_remotely(action: Action, arguments: Namespace) -> None:
    from imgmean_app.cli.remote.address import state_folder
    from imgmean_app.cli.remote.client import Client

    with closing(Client(arguments.url, state_folder(arguments.state))) as client:
        action(client, arguments)


def _id(text: str) -> str:
    """An id becomes part of a URL, where ".." or an empty text would name another resource."""
    if not re.fullmatch(r"[\w-]+", text, re.ASCII):
        raise ArgumentTypeError(f"{text!r} is not an id; the `list` action shows the ids")
    return text


def _count(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise ArgumentTypeError(f"the value must be a whole number above 0, not {text!r}")
    return int(text)


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = 0
    if not 0 < seconds < math.inf:
        raise ArgumentTypeError(f"the value must be a number of seconds above 0, not {text!r}")
    return seconds
