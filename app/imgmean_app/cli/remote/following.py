"""This module follows a job until it ends, even if the service restarts meanwhile."""

import math
import sys
import time
import uuid
from collections.abc import Callable
from typing import TypeVar

from imgmean.core.errors import ImgmeanError, printable
from imgmean_app.cli.option_flags import with_flags
from imgmean_app.cli.progress import ShowProgress, counted, labelled_progress_bar
from imgmean_app.cli.remote.client import CALL_SECONDS, Client, UnavailableError, UnreachableError
from imgmean_app.cli.remote.listings import UNFINISHED, Json, printable_lines

_PATIENCE_SECONDS = 300
_RETRY_SECONDS = 0.5
_BAR_SECONDS, _POLL_SECONDS = 0.25, 2.0

T = TypeVar("T")


class GaveUpError(ImgmeanError):
    code = "gave_up"


class Follower:
    """A follower polls one job. Its `job` is the service's latest answer."""

    def __init__(self, client: Client, timeout: float | None = None) -> None:
        self.client, self._timeout = client, timeout
        self.job: Json = {}
        self._deadline = time.monotonic() + (timeout or math.inf)
        self._show: ShowProgress | None = None
        self._told: str | None = None
        self._has_connected = False

    def submit(self, request: Json) -> None:
        # The key makes a retry after a lost answer return the same job.
        headers = {"Idempotency-Key": uuid.uuid4().hex}
        self.job = self._call("POST", "/v1/jobs", body=request, headers=headers)

    def find(self, job_id: str) -> None:
        self.job = self._call("GET", f"/v1/jobs/{job_id}")

    def wait(self) -> None:
        path, period = f"/v1/jobs/{self.job['id']}", _POLL_SECONDS
        if sys.stderr.isatty():
            period = _BAR_SECONDS
        try:
            with labelled_progress_bar() as self._show:
                while self.job["status"] in UNFINISHED:
                    self._draw()
                    if (left := self._left()) <= 0:
                        raise self._give_up(
                            f"The job is still {self.job['status']} after {self._timeout:g} s."
                        )
                    self.job = self._call("GET", path, query={"wait": min(period, left)})
                    waiting = self.job["waiting"]
                    self._tell(waiting and f"Waiting: {waiting}")
        finally:
            self._show = None

    def file(self, name: str) -> bytes:
        path = f"/v1/jobs/{self.job['id']}/files/{name}"
        return self._with_retries(lambda: self.client.send("GET", path).content)

    def _call(self, method: str, path: str, **details: object) -> Json:
        def call() -> Json:
            seconds = min(CALL_SECONDS, max(self._left(), 0) + 2)
            return self.client.call(method, path, seconds=seconds, **details)

        return self._with_retries(call)

    def _with_retries(self, call: Callable[[], T]) -> T:
        """Retries the call, unless the service never answered: then the address is likely wrong."""
        patience_ends = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                return call()
            except UnavailableError as error:
                if isinstance(error, UnreachableError) and not (self.job or self._has_connected):
                    raise
                self._has_connected = True
                cause = str(error).partition("\n")[0]
                if self._left() <= 0 or time.monotonic() > patience_ends:
                    raise self._give_up(cause) from None
            self._tell("The service is unavailable. Waiting for it to come back.")
            time.sleep(_RETRY_SECONDS)
            self.client.find_again()

    def _left(self) -> float:
        return self._deadline - time.monotonic()

    def _give_up(self, cause: str) -> GaveUpError:
        if not self.job:
            return GaveUpError(
                f"{cause}\nTry again later; `imgmean jobs` shows whether the job was accepted."
            )
        return GaveUpError(
            f"{printable(cause)}\nThe job is kept. To follow it: "
            f"imgmean jobs show {printable(self.job['id'])} --wait"
        )

    def _draw(self, note: str | None = None) -> None:
        if self._show:
            progress = self.job["progress"]
            count = counted(progress["done"], progress["total"], progress.get("listed"))
            self._show(*count, printable(self.job["status"]), note)
        elif note:
            print(note, file=sys.stderr)

    def _tell(self, note: str | None) -> None:
        """Prints the note once, however many polls repeat it."""
        if note and note != self._told:
            self._draw(with_flags(printable_lines(note)))
        self._told = note
