"""Each of our interfaces beside Caffe's tool and the floor."""

import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np

import imgmean
from benchmarks.datasets import Dataset
from benchmarks.floors import floor_seconds
from benchmarks.timing import print_heading, print_row, race, timed

_BIN = Path(sys.executable).parent
_OURS = ("service", "Python", "command")
# Caffe sums in float32, and may decode JPEGs with another library.
_AGREEMENT = {"rtol": 1e-2}


def run(
    datasets: Sequence[Dataset], folder: Path, scale: float, rounds: int, caffe: Path | None
) -> None:
    print_heading(["dataset", "Caffe", *_OURS, "floor", "Caffe / service", "service / floor"])
    with TemporaryDirectory(dir=folder) as outputs, _service(folder) as client:
        for dataset in datasets:
            path = dataset.build(folder, scale)
            seconds = _race(dataset, path, Path(outputs, dataset.name), client, rounds, caffe)
            theirs, ours = seconds.get("Caffe"), seconds["service"]
            times = [f"{seconds[name]:.3f}" for name in (*_OURS, "floor")]
            peer, lead = (f"{theirs:.3f}", f"{theirs / ours:.1f}") if theirs else ("-", "-")
            print_row([dataset.name, peer, *times, lead, f"{ours / seconds['floor']:.2f}"])


def _race(
    dataset: Dataset,
    path: Path,
    outputs: Path,
    client: httpx.Client,
    rounds: int,
    caffe: Path | None,
) -> dict[str, float]:
    def post() -> None:
        body = {"source": str(path), "output": str(outputs / "service"), "cache": False}
        job = client.post("/v1/jobs?wait=300", json=body).raise_for_status().json()
        if job["status"] != "succeeded":
            raise RuntimeError(job)

    def command(*words: object) -> None:
        subprocess.run(list(map(str, words)), check=True, capture_output=True)

    outputs.mkdir()
    contenders = {
        "service": timed(post),
        "Python": timed(lambda: imgmean.compute(path).save(outputs / "Python")),
        "command": timed(partial(command, _BIN / "imgmean", "compute", path, outputs / "command")),
        "floor": partial(floor_seconds, dataset, path),
    }
    if caffe:
        tool, backend = caffe / "compute_image_mean", f"-backend={dataset.backend}"
        contenders["Caffe"] = timed(partial(command, tool, backend, path, outputs / "Caffe"))
    seconds = race(contenders, rounds)
    for file in outputs.iterdir():
        expected = imgmean.read_mean(outputs / "service")
        np.testing.assert_allclose(imgmean.read_mean(file), expected, **_AGREEMENT)
    return seconds


@contextmanager
def _service(root: Path) -> Iterator[httpx.Client]:
    with TemporaryDirectory() as state:
        command = [_BIN / "imgmean", "serve", "--port", "0", "--root", root, "--state", state]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        with subprocess.Popen(command, **pipes) as service:
            try:
                url = re.search(r"http://\S+", service.stdout.readline())[0]
                token = Path(state, "token").read_text().strip()
                headers = {"Authorization": f"Bearer {token}"}
                with httpx.Client(base_url=url, headers=headers, timeout=310) as client:
                    yield client
            finally:
                service.terminate()
