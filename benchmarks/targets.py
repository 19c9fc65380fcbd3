"""The ratios that we aim for."""

from collections.abc import Mapping

from benchmarks.timing import print_row

# A row, two of its contenders, and the bound on the ratio of their times.
_TARGETS = [
    ("raw", "Caffe", "service", "≥", 8),
    ("raw", "service", "floor", "≤", 2),
    ("small", "Caffe", "service", "≥", 6),
    ("jpeg", "DALI", "service", "≥", 2.5),
    ("jpeg", "service", "floor", "≤", 1.15),
    ("float", "Caffe", "service", "≥", 2),
    ("leveldb", "Caffe", "service", "≥", 2.5),
    ("cifar", "service", "Caffe", "≤", 0.7),
    ("raw", "Caffe", "command", "≥", 4),
    ("cifar", "compute_image_mean", "Caffe", "≤", 2),
    ("raw, cold", "Caffe", "command", "≥", 2),
    ("folder", "script", "command", "≥", 2),
    ("u8.npy", "script", "command", "≥", 2),
    ("u8.h5", "script", "command", "≥", 2),
    ("f32.h5", "script", "command", "≥", 2),
]


def print_targets(rows: Mapping[str, Mapping[str, float]]) -> None:
    """Those whose contenders have run."""
    print()
    print_row(["work", "ratio", "seconds", "measured", "target", ""])
    print_row(["---"] * 6)
    for row, one, other, sign, bound in _TARGETS:
        if {one, other} <= (seconds := rows.get(row, {})).keys():
            ratio = seconds[one] / seconds[other]
            is_met = ratio >= bound if sign == "≥" else ratio <= bound
            times = f"{seconds[one]:.3f} / {seconds[other]:.3f}"
            verdict = f"{sign} {bound}", "met" if is_met else "**missed**"
            print_row([row, f"{one} / {other}", times, f"{ratio:.2f}", *verdict])
