"""This module calls a running service, and turns every failure into an `ImgmeanError`."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx

from imgmean.core.errors import ImgmeanError, InvalidOptionError, printable
from imgmean_app.cli.option_flags import flag_of
from imgmean_app.cli.remote.address import Address, find_service
from imgmean_app.cli.remote.listings import Json, printable_lines

CALL_SECONDS = 120  # The service may list a million files before it accepts a job.
_CONNECT_SECONDS = 10
_PAGE_SIZE = 200
_REMEDIES = {
    "job_not_found": "`imgmean jobs` lists the jobs.",
    "schedule_not_found": "`imgmean schedule` lists the schedules.",
    "body_too_large": "Put a pattern in quotes, as in 'shards/*.npy', so that the service expands "
    "it and not your shell.",
    "source_not_found": "SOURCE is a path on the server, and a relative one starts at its root.",
}


class RefusedError(ImgmeanError):
    code = "refused"


class UnavailableError(ImgmeanError):
    """The call may have had its effect, and may work if it is made again."""

    code = "unavailable"


class UnreachableError(UnavailableError):
    """The call did not reach the service."""

    code = "unreachable"


class Client:
    def __init__(self, url: str | None, state: Path) -> None:
        self.state, self._given_url = state, url
        self.address = find_service(url, state)
        self._http = _connect(self.address)

    def find_again(self) -> None:
        """Reads the address again, as a local service may restart with another port or token."""
        if (self.state / "url").exists():
            address = find_service(self._given_url, self.state)
            if address != self.address:
                self.close()
                self.address, self._http = address, _connect(address)

    def close(self) -> None:
        self._http.close()

    def get(self, path: str) -> Json:
        return self.call("GET", path)

    def call(self, method: str, path: str, **details: Any) -> Json:
        """Returns the job or the schedule in the answer. `details` are passed to `send`."""
        return self._json(self.send(method, path, **details), "id", "status", "request")

    def lacks(self, path: str) -> bool:
        """Whether the service says that nothing is at this path on the server."""
        try:
            self.send("GET", "/v1/preview", query={"source": path})
        except (RefusedError, InvalidOptionError) as error:
            return str(error).startswith(f"{path}: no such file or folder")
        return False

    def items(self, path: str, limit: int, status: str | None = None) -> tuple[list[Json], bool]:
        """Returns the newest `limit` items of a list, and whether the list has more."""
        items: list[Json] = []
        cursor = None
        while True:
            query = {"status": status, "limit": min(limit - len(items), _PAGE_SIZE)}
            answer = self.send("GET", path, query=query | {"cursor": cursor})
            page = self._json(answer, "items", "next_cursor")
            items += page["items"]
            if not (cursor := page["next_cursor"]) or len(items) >= limit:
                return items, bool(cursor)

    def send(
        self,
        method: str,
        path: str,
        *,
        query: Json | None = None,
        body: Json | None = None,
        headers: dict[str, str] | None = None,
        seconds: float = CALL_SECONDS,
    ) -> httpx.Response:
        url = self.address.url
        try:
            if self.address.has_stopped():
                raise httpx.ConnectError("it has stopped")
            answer = self._http.request(
                method,
                url + path,
                params={name: value for name, value in (query or {}).items() if value is not None},
                # Escaped ASCII can carry any file name, which httpx's UTF-8 cannot.
                content=None if body is None else json.dumps(body),
                headers={"Content-Type": "application/json", **(headers or {})},
                timeout=httpx.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS)),
            )
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, UnicodeError) as error:
            raise UnreachableError(
                f"Cannot reach a service at {url}: {_cause(error)}.\n"
                "Start one with `imgmean serve`, or name yours with --url or --state."
            ) from None
        except httpx.HTTPError as error:
            raise UnavailableError(
                f"The service at {url} did not answer: {_cause(error)}.\n"
                "Check that it is running, and try again."
            ) from None
        if not answer.is_success:
            raise self._refusal(answer)
        return answer

    def _json(self, answer: httpx.Response, *fields: str) -> Json:
        with suppress(ValueError):
            if isinstance(found := answer.json(), dict) and found.keys() >= set(fields):
                return found
        raise self._not_a_service(answer)

    def _refusal(self, answer: httpx.Response) -> ImgmeanError:
        url, status = self.address.url, answer.status_code
        if answer.is_redirect:
            return RefusedError(
                f"{url} redirects to {printable(answer.headers.get('location', 'elsewhere'))}, "
                "but imgmean follows no redirects.\nPass the service's own address as --url."
            )
        code = detail = ""
        with suppress(ValueError, KeyError, TypeError):
            problem = answer.json()
            code, detail = str(problem["code"]), printable_lines(str(problem["detail"]))
        if status in (502, 503, 504):  # These may come from a proxy, without a `detail`.
            return UnavailableError(
                detail or f"The service at {url} is unavailable ({status}).\nTry again later."
            )
        if status == 413 and not code:  # A proxy may have a lower limit than the service.
            code, detail = "body_too_large", "The request is too large."
        if not code or code == "not_found":
            return self._not_a_service(answer)
        if code == "unauthorized":
            cause = "does not accept the token" if self.address.token else "requires a token"
            return RefusedError(
                f"The service at {url} {cause}.\nSet IMGMEAN_TOKEN to the contents of the "
                "`token` file in its state folder. On the same machine, pass --state instead."
            )
        if code in ("invalid_request", "invalid_option"):
            return InvalidOptionError(re.sub(r"(?m)^(?:body|query)\.(\w+)", _as_flag, detail))
        if status >= 500:
            return RefusedError(f"The service at {url} has failed.\n{detail}")
        return RefusedError(f"{detail}\n{_REMEDIES.get(code, '')}".strip())

    def _not_a_service(self, answer: httpx.Response) -> RefusedError:
        return RefusedError(
            f"The server at {self.address.url} (with status {answer.status_code}) is not an "
            "imgmean service.\nName yours with --url or --state."
        )


def _connect(address: Address) -> httpx.Client:
    try:
        return httpx.Client(
            headers={"Authorization": f"Bearer {address.token}"} if address.token else {},
            follow_redirects=False,
            # httpx ignores the environment's proxies when it is given a transport.
            transport=httpx.HTTPTransport() if address.is_local else None,
        )
    except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
        raise UnreachableError(
            f"Cannot prepare calls to {address.url}: {_cause(error)}.\n"
            "Correct or unset HTTP_PROXY, HTTPS_PROXY, ALL_PROXY or SSL_CERT_FILE."
        ) from None


def _cause(error: Exception) -> str:
    return printable(re.sub(r"^\[Errno -?\d+\] ", "", str(error)).rstrip(".") or "no reason given")


def _as_flag(field: re.Match[str]) -> str:
    name = field[1]
    return name.upper() if name in ("source", "output") else flag_of(name)
