"""Have a running service compute a mean, follow the job, and download the result."""

import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from imgmean.core.errors import ImgmeanError, InvalidOptionError, printable
from imgmean_app.cli.option_flags import with_flags
from imgmean_app.cli.remote import flags
from imgmean_app.cli.remote.listings import UNFINISHED, print_json
from imgmean_app.cli.remote.outcome import finish

if TYPE_CHECKING:
    from imgmean_app.cli.remote.client import Client

_CANCEL_SECONDS = 5

EXAMPLES = (
    "imgmean submit train_lmdb mean.binaryproto",
    "imgmean submit photos/ --resize 256x256 --server-output mean.npy --no-wait",
    "imgmean submit train_lmdb --url http://gpu-server:8000 --json",
)


def add_arguments(parser: ArgumentParser) -> None:
    flags.add_remote_flags(parser)
    add = parser.add_argument
    add("--server-output", metavar="PATH", help="have the service write this file on the server")
    add("--no-wait", action="store_true", help="print the job's id and exit while the job runs")
    flags.add_timeout_flag(parser)
    flags.add_request_arguments(parser, flags.OUTPUT_HELP)
    parser.epilog = f"Ctrl-C cancels the job. {parser.epilog}"


def run(arguments: Namespace) -> None:
    if arguments.no_wait and flags.request_from(arguments)["output"] is not None:
        raise InvalidOptionError(
            "With --no-wait nothing is downloaded.\n"
            "Pass --server-output instead of OUTPUT, or later run: imgmean jobs download ID OUTPUT"
        )
    flags.run_remotely(_submit, arguments)


def _submit(client: "Client", arguments: Namespace) -> None:
    from imgmean_app.cli.remote.following import Follower

    request, download = flags.request_from(arguments), None
    output, request["output"] = request["output"], arguments.server_output
    if output is not None:
        from imgmean_app.cli.remote.download import Download

        download = Download(output, arguments.overwrite, client.state)
        download.check(request)
    follower = Follower(client, arguments.timeout)
    follower.submit(request)
    if not arguments.no_wait:
        try:
            finish(follower, arguments.json, download)
        except KeyboardInterrupt:
            if follower.job["status"] in UNFINISHED:
                _cancel(client, printable(follower.job["id"]))
            raise
    elif arguments.json:
        print_json(follower.job)
    else:
        print(printable(follower.job["id"]))


def _cancel(client: "Client", job_id: str) -> None:
    try:
        client.call("POST", f"/v1/jobs/{job_id}/cancel", seconds=_CANCEL_SECONDS)
        print(f"Cancelled job {job_id}.", file=sys.stderr)
    except ImgmeanError as error:
        print(f"Could not cancel job {job_id}. {with_flags(str(error))}", file=sys.stderr)
