"""`imgmean serve`: the API, the queue and a warm worker, in one process tree."""

import logging
import socket
from contextlib import ExitStack, closing
from pathlib import Path
from shlex import quote

import uvicorn

from imgmean.errors import ImgmeanError
from imgmean_app.api.app import create_app
from imgmean_app.sample import sample_job
from imgmean_app.settings import Settings
from imgmean_workers.service import JobService
from imgmean_workers.state import StateFolder


class CannotListenError(ImgmeanError):
    code = "cannot_listen"


def serve(settings: Settings, sample: Path | None) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("imgmean_workers").setLevel(logging.INFO)
    with ExitStack() as running:
        listener = running.enter_context(_listen(settings.host, settings.port))
        state = running.enter_context(closing(StateFolder(settings.state)))
        jobs = running.enter_context(closing(JobService(state, settings.root, settings.workers)))

        token, curl = None, "curl"
        if not settings.no_auth:
            token = settings.token.get_secret_value() if settings.token else state.token()
            # From a file, the token shows neither in this log nor in anyone's `ps`.
            header = state.write_secret("auth-header", f"Authorization: Bearer {token}")
            curl += f" -H {quote(f'@{header}')}"
        names = [settings.host, *settings.allow_host]
        if not settings.is_loopback:
            names += [socket.gethostname(), socket.getfqdn()]
        app = create_app(jobs, token, names, is_stopping=lambda: server.should_exit)
        config = uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=5)
        server: uvicorn.Server = uvicorn.Server(config)

        url = _url(listener)
        lines = [
            f"imgmean is at {url}/ and may use {', '.join(map(str, settings.root))}",
            "\nList the jobs:",
            f"  {curl} {url}/v1/jobs",
            "\nCompute a mean:",
            f"  {curl} -H 'Content-Type: application/json' '{url}/v1/jobs?wait=60' \\",
            """    -d '{"source": "train_lmdb", "output": "mean.binaryproto"}'""",
        ]
        if sample:
            file = f"{url}/v1/jobs/{sample_job(jobs, sample).id}/files/mean.binaryproto"
            lines += [
                f"\nFetch the mean of {sample}:",
                f"  {curl} -f -o sample_mean.binaryproto {file}",
            ]
        print("\n".join(lines) + "\n\n", end="", flush=True)
        server.run([listener])


def _listen(host: str, port: int) -> socket.socket:
    """Before all else, so that a taken port fails early and callers queue during the start."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise CannotListenError(
            f"Cannot listen on {host}, port {port}: {error.strerror}.\n"
            "Name another with --host or --port."
        ) from error
    # Connections inherit this. Without it, each answer on a kept connection waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"
