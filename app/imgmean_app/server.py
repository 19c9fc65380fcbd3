"""`imgmean serve` runs the API, the scheduler and a worker in one process."""

import gc
import json
import os
import socket
import sys
from contextlib import ExitStack
from pathlib import Path
from shlex import quote
from urllib.parse import urlencode

import uvicorn

from imgmean.core.errors import ImgmeanError
from imgmean_app.api.app import create_app
from imgmean_app.nodes import running_node
from imgmean_app.sample import sample_job
from imgmean_app.settings import Settings
from imgmean_workers.jobs.service import JobService
from imgmean_workers.routines import Routine
from imgmean_workers.schedules.scheduler import Scheduler
from imgmean_workers.schedules.service import ScheduleService

_RETENTION_SECONDS = 30


class CannotListenError(ImgmeanError):
    code = "cannot_listen"


def serve(settings: Settings, sample: Path | None) -> None:
    with ExitStack() as running:
        listener = running.enter_context(_listen(settings.host, settings.port))
        node = running.enter_context(running_node(settings, is_api=True))
        jobs = JobService(node, settings.max_queued)
        schedules = ScheduleService(jobs)

        def remove_expired() -> None:
            jobs.remove_expired(settings.keep_runs, settings.keep_days)

        running.callback(Scheduler(node, schedules).close)
        poll_seconds = 0.1 if node.database.is_sqlite else 1  # SQLite has no notifications.
        running.callback(Routine(jobs.announce_endings, poll_seconds).close)
        running.callback(Routine(remove_expired, _RETENTION_SECONDS).close)

        token = None
        if not settings.no_auth:
            token = (
                settings.token.get_secret_value() if settings.token else node.state.secret("token")
            )
        names = [settings.host, *settings.allow_host]
        if not settings.is_loopback:
            names += [socket.gethostname(), socket.getfqdn()]
        app = create_app(jobs, schedules, token, names, is_stopping=lambda: server.should_exit)
        config = uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=5)
        server: uvicorn.Server = uvicorn.Server(config)
        welcome = _welcome(jobs, url := _url(listener), token, sample)
        running.enter_context(node.state.serving_at(url))
        print(welcome, end="", flush=True)
        gc.freeze()  # Otherwise a full collection of all the imported objects delays a request.
        server.run([listener])


def _welcome(jobs: JobService, url: str, token: str | None, sample: Path | None) -> str:
    state, curl, link = jobs.node.state, "curl", f"{url}/"
    if token:
        # curl reads the token from a file, so that it appears neither in a log nor in `ps`.
        header = state.write_secret("auth-header", f"Authorization: Bearer {token}")
        curl += f" -H {quote(f'@{header}')}"
        if sys.stdout.isatty():
            link += f"#{urlencode({'token': token})}"
    source = os.path.relpath(sample, jobs.node.roots.base) if sample else "train_lmdb"
    body = {"source": source, "output": "mean.binaryproto"}
    lines = [
        f"imgmean is at {link} and may use {', '.join(map(str, jobs.node.roots.allowed))}",
        "\nList the jobs:",
        f"  {curl} {url}/v1/jobs",
        "\nCompute a mean:" if sample else "\nCompute a mean, with your own dataset as the source:",
        f"  {curl} -H 'Content-Type: application/json' '{url}/v1/jobs?wait=60' \\",
        f"    -d {quote(json.dumps(body))}",
    ]
    if sample:
        path = f"jobs/{sample_job(jobs, sample).id}"
        lines += [
            f"\nFetch the mean of {sample}:",
            f"  {curl} -f -o sample_mean.binaryproto {url}/v1/{path}/files/mean.binaryproto",
            f"\nOr open the link at the top, and then see it at {url}/#/{path}",
        ]
    return "\n".join(lines) + "\n\n"


def _listen(host: str, port: int) -> socket.socket:
    """Opens the port first, so that a taken port fails early and clients can queue meanwhile."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise CannotListenError(
            f"The service cannot listen on {host}, port {port}: {error.strerror}.\n"
            "Name another address with --host or --port."
        ) from error
    # Connections inherit this option. Without it, each response on a reused one waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"
