"""Our three interfaces, as contenders."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx

import imgmean
from benchmarks.timing import Contender, timed
from tests.support.programs import BIN, Service

OURS = ("service", "Python", "command")


def command(*words: object) -> bytes:
    return subprocess.run(list(map(str, words)), check=True, capture_output=True).stdout


def peer(python: object, script: str, *words: object) -> dict[str, Any]:
    return json.loads(command(python, Path(__file__).with_name("peers") / script, *words))


def ours(source: Path, outputs: Path, client: httpx.Client, **options: str) -> dict[str, Contender]:
    """Each writes a mean file, under its own name, into `outputs`."""

    def post() -> None:
        body = {"source": str(source), "output": str(outputs / "service"), "cache": False}
        job = client.post("/v1/jobs?wait=300", json=body | options).raise_for_status().json()
        if job["status"] != "succeeded":
            raise RuntimeError(job)

    outputs.mkdir()
    flags = [f"--{name}={value}" for name, value in options.items()]
    words = BIN / "imgmean", "compute", source, outputs / "command", *flags
    return {
        "service": timed(post),
        "Python": timed(lambda: imgmean.compute(source, **options).save(outputs / "Python")),
        "command": timed(partial(command, *words)),
    }


@contextmanager
def service(root: Path) -> Iterator[httpx.Client]:
    with TemporaryDirectory() as name, Service(root, Path(name, "state")) as running:
        running.timeout = 310
        yield running
