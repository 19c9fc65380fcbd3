"""This module waits for a job, downloads its result, and prints the outcome."""

from argparse import Namespace
from typing import TYPE_CHECKING

from imgmean.core.errors import ImgmeanError, printable
from imgmean_app.cli.remote.listings import Json, print_json, printable_lines, result_text

if TYPE_CHECKING:
    from imgmean_app.cli.remote.client import Client
    from imgmean_app.cli.remote.download import Download
    from imgmean_app.cli.remote.following import Follower


class NoSuccessError(ImgmeanError):
    code = "no_success"


def finish(follower: "Follower", as_json: bool, download: "Download | None" = None) -> None:
    """Waits for the job. With `as_json`, even a failed job is printed, for scripts to read."""
    try:
        follower.wait()
        _require_success(follower.job)
        if download:
            download.save(follower)
    except ImgmeanError:
        if as_json:
            print_json(follower.job)
        raise
    if as_json:
        print_json(follower.job)
    else:
        print(result_text(follower.job, download.name if download else None), end="")


def download_result(
    client: "Client", job_id: str, arguments: Namespace, timeout: float | None = None
) -> None:
    from imgmean_app.cli.remote.download import Download
    from imgmean_app.cli.remote.following import Follower

    download = Download(arguments.output, arguments.overwrite, client.state)
    follower = Follower(client, timeout)
    follower.find(job_id)
    download.check(follower.job["request"])
    finish(follower, arguments.json, download)


def _require_success(job: Json) -> None:
    if job["error"]:
        raise NoSuccessError(printable_lines(job["error"]["message"]))
    if job["status"] != "succeeded":
        raise NoSuccessError(f"The job {printable(job['id'])} was cancelled.")
