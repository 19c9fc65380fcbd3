"""List a running service's jobs, or show, download, cancel or delete one."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from imgmean_app.cli.remote import flags
from imgmean_app.cli.remote.listings import job_text, jobs_table, print_json, print_list
from imgmean_app.cli.remote.outcome import download_result, finish

if TYPE_CHECKING:
    from imgmean_app.cli.remote.client import Client

EXAMPLES = (
    "imgmean jobs --status failed",
    "imgmean jobs show ID --wait",
    "imgmean jobs download ID mean.binaryproto",
)


def add_arguments(parser: ArgumentParser) -> None:
    add_action = flags.add_actions(parser, "job")
    flags.add_list_flags(parser)
    parser.set_defaults(action=_list, limit=flags.DEFAULT_LIMIT)
    flags.add_list_flags(add_action("list", _list, "", "--status failed --limit 5", has_id=False))
    flags.add_wait_flags(add_action("show", _show, "ID", "ID --wait --json"))
    download = add_action("download", _download, "ID mean.binaryproto", "ID report.json")
    flags.add_download_arguments(download)
    flags.add_timeout_flag(download)
    add_action("cancel", _cancel, "ID")
    add_action("delete", _delete, "ID")


def run(arguments: Namespace) -> None:
    flags.run_remotely(arguments.action, arguments)


def _list(client: "Client", arguments: Namespace) -> None:
    """List the jobs, newest first. This is the default."""
    page = client.items("/v1/jobs", arguments.limit, arguments.status)
    none = f"There are no {arguments.status + ' ' if arguments.status else ''}jobs."
    print_list(page, arguments.json, jobs_table, none)


def _show(client: "Client", arguments: Namespace) -> None:
    """Show a job, with its result or its error."""
    from imgmean_app.cli.remote.following import Follower

    if arguments.wait or arguments.timeout:
        follower = Follower(client, arguments.timeout)
        follower.find(arguments.id)
        finish(follower, arguments.json)
    elif arguments.json:
        print_json(client.get(f"/v1/jobs/{arguments.id}"))
    else:
        print(job_text(client.get(f"/v1/jobs/{arguments.id}")), end="")


def _download(client: "Client", arguments: Namespace) -> None:
    """Write a job's result to a local file, once the job has ended."""
    download_result(client, arguments.id, arguments, arguments.timeout)


def _cancel(client: "Client", arguments: Namespace) -> None:
    """Cancel a job. A cancelled job writes no output."""
    job = client.call("POST", f"/v1/jobs/{arguments.id}/cancel")
    if arguments.json:
        print_json(job)
    else:
        print(f"Cancelled job {arguments.id}.")


def _delete(client: "Client", arguments: Namespace) -> None:
    """Remove a finished job and its stored result. The files that it wrote stay."""
    client.send("DELETE", f"/v1/jobs/{arguments.id}")
    if arguments.json:
        print_json({"id": arguments.id, "deleted": True})
    else:
        print(f"Deleted job {arguments.id}.")
