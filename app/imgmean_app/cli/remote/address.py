"""This module finds the service's address, and the token that may be sent to it."""

import fcntl
import ipaddress
import os
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import platformdirs

from imgmean.core.errors import InvalidOptionError

DEFAULT_URL = "http://127.0.0.1:8000"


@dataclass(frozen=True)
class Address:
    url: str
    token: str | None = field(repr=False)
    is_local: bool  # Calls to a local service bypass any proxy.
    url_file: Path | None = None  # This is set if the token came from the state folder.

    def has_stopped(self) -> bool:
        """Tells whether the service has stopped, in which case anyone may have taken its port.

        A running service holds a lock on its `url` file.
        """
        if not self.url_file:
            return False
        try:
            with self.url_file.open() as file:
                if file.read().strip() not in _spellings(httpx.URL(self.url)):
                    return True
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
        return True


def state_folder(given: str | None) -> Path:
    return Path(given or os.environ.get("IMGMEAN_STATE") or platformdirs.user_state_path("imgmean"))


def find_service(url: str | None, state: Path) -> Address:
    """Returns the address. A state folder's token is only ever sent to that folder's service."""
    given, own = url or os.environ.get("IMGMEAN_URL"), _line(state / "url")
    if given:
        target = _parse(given, "--url" if url else "IMGMEAN_URL")
    else:
        target = _parse(own or DEFAULT_URL, str(state / "url"))
    token, origin = os.environ.get("IMGMEAN_TOKEN", "").strip(), "IMGMEAN_TOKEN"
    url_file = None
    if is_own := own in _spellings(target):
        # The stored address is used, as "localhost" may mean ::1, where another user can listen.
        target = httpx.URL(own)
        if not token:
            # `auth-header` is always current. `token` is stale if the service used IMGMEAN_TOKEN.
            token = _line(state / "auth-header").rpartition(" ")[2] or _line(state / "token")
            origin, url_file = f"The token in {state}", state / "url" if token else None
    if token and not all("!" <= char <= "~" for char in token):
        raise InvalidOptionError(f"{origin} must be printable ASCII, without spaces.")
    return Address(_text(target), token or None, is_own or _is_loopback(target.host), url_file)


def _parse(text: str, origin: str) -> httpx.URL:
    """Drops the query and the fragment, since the link that the service prints holds its token."""
    try:
        url = httpx.URL(text if "://" in text else f"http://{text}")
        is_valid = url.scheme in ("http", "https") and url.host and 0 < (url.port or 1) < 65536
    except (httpx.InvalidURL, ValueError):
        is_valid = False
    if not is_valid:
        raise InvalidOptionError(f"{origin} must be an address such as {DEFAULT_URL}.")
    if url.userinfo:
        raise InvalidOptionError(f"{origin} must hold no password. Set IMGMEAN_TOKEN instead.")
    return url.copy_with(query=None, fragment=None)


def _spellings(url: httpx.URL) -> list[str]:
    hosts = ("127.0.0.1", "::1") if url.host == "localhost" else (url.host,)
    names = [_text(url.copy_with(host=host)) for host in hosts]
    return names + [f"{name}:80" for name in names if url.port is None]


def _text(url: httpx.URL) -> str:
    return str(url).rstrip("/")


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def _line(file: Path) -> str:
    try:
        return file.read_text(errors="replace").strip()
    except OSError:  # No service has run here, or the folder belongs to another user.
        return ""
