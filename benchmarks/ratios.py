"""The comparisons that have no column in the table of databases."""

from collections.abc import Mapping

from benchmarks.timing import print_row

# Each entry names a dataset and the two contenders whose times are divided.
_RATIOS = [
    ("raw", "Caffe", "command"),
    ("raw, cold", "Caffe", "command"),
    ("jpeg", "DALI", "service"),
    ("cifar", "compute_image_mean", "Caffe"),
]


def print_ratios(rows: Mapping[str, Mapping[str, float]]) -> None:
    """Prints each ratio for which both contenders have run."""
    measured = [each for each in _RATIOS if set(each[1:]) <= rows.get(each[0], {}).keys()]
    if not measured:
        return
    print()
    print_row(["dataset", "contenders", "seconds", "ratio"])
    print_row(["---"] * 4)
    for row, one, other in measured:
        first, second = rows[row][one], rows[row][other]
        times = f"{first:.3f} / {second:.3f}"
        print_row([row, f"{one} / {other}", times, f"{first / second:.2f}"])
