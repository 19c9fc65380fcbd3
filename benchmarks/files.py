"""Times folders and lists of many small files, and of files that are slow to open."""

import json
import os
import pty
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.interfaces import command
from benchmarks.timing import print_heading, print_row
from tests.support.programs import BIN, Service

_MANY, _SLOW, _CLASSES = 300_000, 3000, 100
_MOMENTS = ("POST", "listing shown", "first records", "total")
_THROUGH_PYTHON = """
import imgmean, json, sys, time
imgmean.compute(sys.argv[1])
started, moments = time.perf_counter(), {}
def note(moment): moments.setdefault(moment, time.perf_counter() - started)
imgmean.compute(sys.argv[2], progress=lambda done, _: done and note("first records")).save("mean")
note("total")
print(json.dumps(moments))
"""


class _Moments(dict[str, float]):
    """The seconds until each thing first happened."""

    def __init__(self) -> None:
        self._started = time.perf_counter()

    def note(self, moment: str, has_come: object = True) -> None:
        if has_come:
            self.setdefault(moment, time.perf_counter() - self._started)


def run(folder: Path, scale: float, programs: Path | None) -> None:
    """`programs` is the `bin` folder of another installation, to time in place of this one."""
    data = folder / "files"
    many, tenth, slow = (_build(data, round(n * scale)) for n in (_MANY, _MANY // 10, _SLOW))
    print_heading(["source", "through", *_MOMENTS, "total / a tenth's"])
    with _interfaces(data, programs or BIN, dict(os.environ)) as interfaces:
        rows = [("folder", "", name) for name in interfaces] + [("list", ".txt", "service")]
        for kind, ending, name in rows:
            less, moments = (interfaces[name](path.with_suffix(ending)) for path in (tenth, many))
            ratio = f"{moments['total'] / less['total']:.1f}"
            print_row([f"{kind} of {int(many.name):,}", name, *_cells(moments), ratio])
    with (
        _slowed(data) as environment,
        _interfaces(data, programs or BIN, environment) as interfaces,
    ):
        for kind, ending in (("folder", ""), ("list", ".txt")):
            for name, measure in interfaces.items():
                cells = _cells(measure(slow.with_suffix(ending)))
                print_row([f"slow {kind} of {int(slow.name):,}", name, *cells, "-"])


def _cells(moments: dict[str, float]) -> list[str]:
    return [f"{moments[each]:.2f}" if each in moments else "-" for each in _MOMENTS]


def _build(data: Path, count: int) -> Path:
    """Writes class folders of 16x16 JPEGs unless they are there, and then their list."""
    top = data / str(count)
    if not top.with_suffix(".txt").exists():
        pictures = np.random.default_rng(0).integers(0, 256, (50, 16, 16, 3), np.uint8)
        jpegs, lines = [cv2.imencode(".jpg", each)[1].tobytes() for each in pictures], []
        for label, indices in enumerate(np.array_split(range(count), min(count, _CLASSES))):
            (folder := top / f"class{label:03}").mkdir(parents=True, exist_ok=True)
            for index in indices:
                (folder / f"{index:07}.jpg").write_bytes(jpegs[index % len(jpegs)])
                lines.append(f"{top.name}/{folder.name}/{index:07}.jpg {label}\n")
        top.with_suffix(".txt").write_text("".join(lines))
    for file in top.glob("*/*"):  # so that the first contender does not fill the caches for all
        file.read_bytes()
    return top


@contextmanager
def _slowed(data: Path) -> Iterator[dict[str, str]]:
    """Yields an environment whose processes take 2 ms longer for each open and stat in `data`."""
    with TemporaryDirectory() as name:
        library = f"{name}/slow_files.so"
        command("cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name("slow_files.c"))
        yield {**os.environ, "LD_PRELOAD": library, "SLOW_FOLDER": str(data)}


@contextmanager
def _interfaces(data: Path, programs: Path, environment: dict[str, str]) -> Iterator[dict]:
    warm_up = _build(data, 40)
    with TemporaryDirectory() as name:
        (outputs := Path(name, "outputs")).mkdir()
        settings, roots = {"env": environment, "cwd": outputs}, ("--root", outputs, "--root", data)
        program = programs / "imgmean"
        with Service(outputs, Path(name, "state"), *roots, program=program, env=environment) as api:
            _through_service(api, warm_up)
            yield {
                "service": partial(_through_service, api),
                "Python": partial(_through_python, programs / "python", settings, warm_up),
                "command": partial(_through_command, program, settings),
            }


def _through_service(api: Service, source: Path) -> _Moments:
    moments = _Moments()
    job = api.submit(source, wait=0, output="mean", cache=False)
    moments.note("POST")
    while job["status"] in ("queued", "running"):
        job = api.job(job, wait=300 if "first records" in moments else 0.05)
        moments.note("listing shown", job["progress"].get("listed"))
        moments.note("first records", job["progress"]["done"])
    moments.note("total")
    assert job["status"] == "succeeded", job
    return moments


def _through_python(python: Path, settings: dict, warm_up: Path, source: Path) -> dict[str, float]:
    words = [python, "-c", _THROUGH_PYTHON, warm_up, source]
    return json.loads(subprocess.check_output(words, **settings))


def _through_command(program: Path, settings: dict, source: Path) -> _Moments:
    """Reads the progress bar, as a terminal would."""
    (ours, theirs), moments = pty.openpty(), _Moments()
    settings = settings | {"env": settings["env"] | {"TERM": "xterm"}}
    words = [program, "compute", source, "mean"]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=theirs, **settings) as process:
        os.close(theirs)
        with suppress(OSError):
            while shown := os.read(ours, 1 << 16):
                moments.note("listing shown", b"files listed" in shown)
                moments.note("first records", re.search(rb" [1-9][\d,]* records", shown))
    os.close(ours)
    moments.note("total")
    assert not process.returncode
    return moments
