"""Have a running service keep a mean fresh, by the clock or as its dataset changes."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from imgmean.core.errors import InvalidOptionError, printable
from imgmean_app.cli.remote import flags
from imgmean_app.cli.remote.listings import (
    Json,
    history_table,
    print_json,
    print_list,
    printable_lines,
    schedule_text,
    schedules_table,
)
from imgmean_app.cli.remote.outcome import NoSuccessError, download_result, finish
from imgmean_app.cli.remote.paths import refuse_second_source

if TYPE_CHECKING:
    from imgmean_app.cli.remote.client import Client

_TIMING = ("cron", "timezone", "on_change", "settle_seconds")

EXAMPLES = (
    "imgmean schedule add train_lmdb mean.binaryproto --on-change",
    "imgmean schedule list",
    "imgmean schedule history ID",
)


def add_arguments(parser: ArgumentParser) -> None:
    add_action = flags.add_actions(parser, "schedule")
    flags.add_list_flags(parser, of_jobs=False)
    parser.set_defaults(action=_list, limit=flags.DEFAULT_LIMIT, status=None)
    ways_to_add = (
        "train_lmdb mean.binaryproto --on-change",
        "train_lmdb --cron '30 2 * * *' --timezone Europe/Paris",
    )
    _add_timing_and_request(add_action("add", _add, *ways_to_add, has_id=False))
    flags.add_list_flags(add_action("list", _list, "", "--json", has_id=False), of_jobs=False)
    add_action("show", _show, "ID")
    flags.add_list_flags(add_action("history", _history, "ID", "ID --status failed"))
    flags.add_download_arguments(add_action("download", _download, "ID mean.binaryproto"))
    flags.add_wait_flags(add_action("run", _run_now, "ID --wait"))
    add_action("pause", _pause, "ID")
    add_action("resume", _resume, "ID")
    add_action("delete", _delete, "ID")


def _add_timing_and_request(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--cron", metavar="EXPR", help="run at these times, such as '30 2 * * *' or @daily")
    add(
        "--timezone",
        metavar="ZONE",
        help="read --cron in this zone, such as Europe/Paris (default: UTC)",
    )
    add(
        "--on-change",
        action="store_true",
        help="run after the dataset changes; with --cron, wait for its next time",
    )
    add(
        "--settle-seconds",
        type=float,
        metavar="S",
        help="wait until the dataset has not changed for S seconds (default: 60)",
    )
    flags.add_request_arguments(parser, "keep this file on the server up to date")


def run(arguments: Namespace) -> None:
    flags.run_remotely(arguments.action, arguments)


def _add(client: "Client", arguments: Namespace) -> None:
    """Add a schedule. Its first run starts now."""
    timing = {name: getattr(arguments, name) for name in _TIMING if name in arguments}
    if not timing.keys() & {"cron", "on_change"}:
        raise InvalidOptionError(
            "A schedule needs a trigger. Pass --cron EXPR, or --on-change, or both."
        )
    if "timezone" in timing and "cron" not in timing:
        raise InvalidOptionError("--timezone applies only to --cron. Pass both, or neither.")
    body = flags.request_from(arguments) | timing
    if arguments.overwrite and not arguments.outputs:
        refuse_second_source(client, arguments.paths)
    _print(client.call("POST", "/v1/schedules", body=body), arguments)


def _list(client: "Client", arguments: Namespace) -> None:
    """List the schedules, newest first. This is the default."""
    page = client.items("/v1/schedules", arguments.limit)
    none = "There are no schedules. Add one with: imgmean schedule add SOURCE --on-change"
    print_list(page, arguments.json, schedules_table, none)


def _show(client: "Client", arguments: Namespace) -> None:
    """Show a schedule: how fresh it is, when it runs next, and why it fails."""
    _print(client.get(_path(arguments)), arguments)


def _history(client: "Client", arguments: Namespace) -> None:
    """List a schedule's runs, and how much each one changed the result."""
    page = client.items(f"{_path(arguments)}/jobs", arguments.limit, arguments.status)
    print_list(page, arguments.json, history_table, "There are no such runs.")


def _download(client: "Client", arguments: Namespace) -> None:
    """Write a schedule's latest good result to a local file."""
    schedule = client.get(_path(arguments))
    if job_id := schedule["latest_job"] or schedule["current_job"]:
        download_result(client, job_id, arguments)
    elif error := schedule["error"]:
        reason = printable_lines(error["message"])
        raise NoSuccessError(f"The schedule has no result yet. It fails: {reason}")
    else:
        raise NoSuccessError(
            f"The schedule has no result yet.\nRun it: imgmean schedule run {arguments.id} --wait"
        )


def _run_now(client: "Client", arguments: Namespace) -> None:
    """Run a schedule now, even if it is paused, and print the job's id."""
    from imgmean_app.cli.remote.following import Follower

    follower = Follower(client, arguments.timeout)
    follower.job = client.call("POST", f"{_path(arguments)}/run")
    if arguments.wait or arguments.timeout:
        finish(follower, arguments.json)
    elif arguments.json:
        print_json(follower.job)
    else:
        print(printable(follower.job["id"]))


def _pause(client: "Client", arguments: Namespace) -> None:
    """Pause a schedule. A run that has already started continues."""
    _print(client.call("PATCH", _path(arguments), body={"paused": True}), arguments)


def _resume(client: "Client", arguments: Namespace) -> None:
    """Let a paused schedule run again."""
    _print(client.call("PATCH", _path(arguments), body={"paused": False}), arguments)


def _delete(client: "Client", arguments: Namespace) -> None:
    """Remove a schedule, and cancel its current run. Its jobs and its output stay."""
    client.send("DELETE", _path(arguments))
    if arguments.json:
        print_json({"id": arguments.id, "deleted": True})
    else:
        print(f"Deleted schedule {arguments.id}.")


def _path(arguments: Namespace) -> str:
    return f"/v1/schedules/{arguments.id}"


def _print(schedule: Json, arguments: Namespace) -> None:
    if arguments.json:
        print_json(schedule)
    else:
        print(schedule_text(schedule), end="")
