"""Decides who may call the service, before a request is routed or its body is read."""

import ipaddress
import secrets
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from imgmean_app.api.problems import problem

MAX_BODY_BYTES = 64 * 1024
# The health probes and the page's own files hold no data, so they need no token.
_OPEN_PATHS = ("/", "/docs", "/healthz", "/readyz")
_OPEN_FOLDER = "/static/"


class Guard:
    def __init__(self, app: ASGIApp, token: str | None, host_names: Collection[str]) -> None:
        self._app, self._token = app, token
        self._host_names = {"localhost", *map(str.lower, host_names)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            refusal = (
                self._foreign_host(headers)
                or _foreign_page(headers)
                or (None if _is_open(scope["path"]) else self._wrong_token(headers))
                or _unfit_body(headers)
            )
        await (refusal or self._app)(scope, receive, send)

    def _foreign_host(self, headers: Headers) -> Response | None:
        """Refuses unknown host names, which stops DNS rebinding. An IP address is always safe."""
        try:
            name = urlsplit(f"//{headers.get('host', '')}").hostname or ""
            if name not in self._host_names:
                ipaddress.ip_address(name)
        except ValueError:
            detail = "The service does not accept this host name. Add the name with --allow-host."
            return problem(403, "foreign_host", detail)
        return None

    def _wrong_token(self, headers: Headers) -> Response | None:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if self._token is None or (
            scheme.lower() == "bearer"
            and secrets.compare_digest(given.strip().encode(), self._token.encode())
        ):
            return None
        detail = "Send the service's token, as 'Authorization: Bearer TOKEN'."
        response = problem(401, "unauthorized", detail)
        response.headers["WWW-Authenticate"] = "Bearer"
        return response


def _is_open(path: str) -> bool:
    return path in _OPEN_PATHS or path.startswith(_OPEN_FOLDER)


def _foreign_page(headers: Headers) -> Response | None:
    origin = headers.get("origin")
    is_foreign = origin is not None and origin.partition("://")[2] != headers["host"]
    # A page's <img> and <script> requests carry no Origin. Following a link is harmless.
    is_embedded = headers.get("sec-fetch-site") in ("cross-site", "same-site") and (
        headers.get("sec-fetch-dest") != "document"
    )
    if is_foreign or is_embedded:
        return problem(403, "foreign_origin", "Other sites' pages may not use this service.")
    return None


def _unfit_body(headers: Headers) -> Response | None:
    length = int(headers.get("content-length", 0))  # The server has checked that it is a number.
    is_chunked = "transfer-encoding" in headers
    media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
    # A browser sends JSON to another site only with that site's consent, which we never give.
    if (length or is_chunked) and media_type != "application/json":
        return problem(415, "not_json", "Send the body with 'Content-Type: application/json'.")
    if is_chunked:
        return problem(411, "length_required", "Send the body with a Content-Length.")
    if length > MAX_BODY_BYTES:
        return problem(413, "body_too_large", f"A body may be {MAX_BODY_BYTES:,} bytes at most.")
    return None
