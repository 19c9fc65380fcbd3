"""Measuring, and showing what was measured."""

import platform
import re
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import loky

Contender = Callable[[], float]  # runs once, and gives its seconds


def timed(work: Callable[[], object]) -> Contender:
    def contender() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return contender


def race(contenders: Mapping[str, Contender], rounds: int) -> dict[str, float]:
    """Median seconds. They take turns, so that noise hits all alike, after a round to warm up."""
    seconds = [{name: run() for name, run in contenders.items()} for _ in range(rounds + 1)]
    return {name: statistics.median(each[name] for each in seconds[1:]) for name in contenders}


def print_heading(columns: Sequence[str]) -> None:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = model[1] if model else platform.machine()
    print(f"{loky.cpu_count()} cores of {processor}, Python {platform.python_version()}\n")
    print_row(columns)
    print_row(["---"] * len(columns))


def print_row(cells: Sequence[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)
