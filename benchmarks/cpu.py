"""Each of our interfaces beside Caffe's tool and the floor."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import imgmean
from benchmarks.datasets import Dataset
from benchmarks.floors import floor_seconds
from benchmarks.interfaces import OURS, command, ours, service
from benchmarks.timing import print_heading, print_row, race, timed

# Caffe sums in float32, and may decode JPEGs with another library.
_AGREEMENT = 1e-2


def run(
    datasets: Sequence[Dataset], folder: Path, scale: float, rounds: int, caffe: Path | None
) -> None:
    print_heading(["dataset", "Caffe", *OURS, "floor", "Caffe / service", "service / floor"])
    with TemporaryDirectory(dir=folder) as scratch, service(folder) as client:
        for dataset in datasets:
            path, outputs = dataset.build(folder, scale), Path(scratch, dataset.name)
            contenders = ours(path, outputs, client) | {
                "floor": partial(floor_seconds, dataset, path)
            }
            if caffe:
                words = caffe / "compute_image_mean", f"-backend={dataset.backend}", path
                contenders["Caffe"] = timed(partial(command, *words, outputs / "Caffe"))
            seconds = race(contenders, rounds)
            expected = imgmean.read_mean(outputs / "service")
            for file in outputs.iterdir():
                np.testing.assert_allclose(imgmean.read_mean(file), expected, rtol=_AGREEMENT)

            theirs, served = seconds.get("Caffe"), seconds["service"]
            times = [f"{seconds[name]:.3f}" for name in (*OURS, "floor")]
            peer, lead = (f"{theirs:.3f}", f"{theirs / served:.1f}") if theirs else ("-", "-")
            print_row([dataset.name, peer, *times, lead, f"{served / seconds['floor']:.2f}"])
