"""Time and memory at a tenth of each dataset, and at all of it."""

import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

import imgmean
from benchmarks.datasets import Dataset
from benchmarks.timing import print_heading, print_row, race, timed
from tests.support.programs import BIN


def run(datasets: Sequence[Dataset], folder: Path, scale: float, rounds: int) -> None:
    print_heading(["dataset", "a tenth", "all", "ratio", "MB at a tenth", "MB at all"])
    for dataset in datasets:
        paths = [dataset.build(folder, fraction * scale) for fraction in (0.1, 1)]
        runs = {path.name: timed(partial(imgmean.compute, path)) for path in paths}
        tenth, whole = race(runs, rounds).values()
        megabytes = [f"{_peak_private_bytes(path) / 1e6:.0f}" for path in paths]
        print_row(
            [dataset.name, f"{tenth:.3f}", f"{whole:.3f}", f"{whole / tenth:.1f}", *megabytes]
        )


def _peak_private_bytes(path: Path) -> int:
    """Of the command's largest process, less its mapped files, as sampled every millisecond."""
    peak = 0
    with psutil.Popen([BIN / "imgmean", "compute", path], stdout=subprocess.DEVNULL) as command:
        while command.poll() is None:
            with suppress(psutil.NoSuchProcess):
                for process in (command, *command.children()):
                    memory = process.memory_info()
                    peak = max(peak, memory.rss - memory.shared)
            time.sleep(0.001)
    if command.returncode:
        raise RuntimeError(f"{path}: the command failed")
    return peak
