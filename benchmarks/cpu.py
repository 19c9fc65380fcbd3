"""Each of our interfaces beside Caffe's tool and the floor."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import imgmean
from benchmarks.datasets import Dataset, evict
from benchmarks.floors import floor_seconds
from benchmarks.interfaces import OURS, command, ours, peer, service
from benchmarks.ratios import print_ratios
from benchmarks.timing import Contender, print_heading, print_row, race, timed
from tests.support.programs import BIN

# Caffe sums in float32, and may decode JPEGs with another library.
_AGREEMENT = 1e-2
_COLD_ROUNDS = 3


def run(
    datasets: Sequence[Dataset],
    folder: Path,
    scale: float,
    rounds: int,
    caffe: Path | None,
    dali: Path | None,
) -> None:
    print_heading(["dataset", "Caffe", *OURS, "floor", "Caffe / service", "service / floor"])
    rows = {}
    with TemporaryDirectory(dir=folder) as scratch, service(folder) as client:
        for dataset in datasets:
            path, outputs = dataset.build(folder, scale), Path(scratch, dataset.name)
            contenders = ours(path, outputs, client)
            contenders["floor"] = partial(floor_seconds, dataset, path)
            if caffe:
                contenders["Caffe"] = _tool(caffe, dataset, path, outputs / "Caffe")
            if dataset.name == "cifar":
                contenders["compute_image_mean"] = _tool(BIN, dataset, path, outputs / "tool")
            if dataset.name == "jpeg" and dali:
                contenders["DALI"] = partial(_dali_seconds, dali, path, outputs / "service")
            rows[dataset.name] = race(contenders, rounds)
            expected = imgmean.read_mean(outputs / "service")
            for file in outputs.iterdir():
                np.testing.assert_allclose(imgmean.read_mean(file), expected, rtol=_AGREEMENT)
            _report(dataset.name, rows[dataset.name])
            if dataset.name == "raw" and caffe:
                cold = {n: partial(_cold, contenders[n], path) for n in ("Caffe", "command")}
                rows["raw, cold"] = race(cold, _COLD_ROUNDS)
    print_ratios(rows)


def _tool(folder: Path, dataset: Dataset, path: Path, output: Path) -> Contender:
    words = folder / "compute_image_mean", f"-backend={dataset.backend}", path, output
    return timed(partial(command, *words))


def _dali_seconds(python: Path, path: Path, our_mean: Path) -> float:
    found, expected = peer(python, "dali_loop.py", path), imgmean.read_mean(our_mean)
    np.testing.assert_allclose(found["mean"], expected.mean(axis=(1, 2)), rtol=_AGREEMENT)
    return found["seconds"]


def _cold(contender: Contender, path: Path) -> float:
    evict(path)
    return contender()


def _report(name: str, seconds: dict[str, float]) -> None:
    theirs, served = seconds.get("Caffe"), seconds["service"]
    times = [f"{seconds[name]:.3f}" for name in (*OURS, "floor")]
    caffe, lead = (f"{theirs:.3f}", f"{theirs / served:.1f}") if theirs else ("-", "-")
    print_row([name, caffe, *times, lead, f"{served / seconds['floor']:.2f}"])
