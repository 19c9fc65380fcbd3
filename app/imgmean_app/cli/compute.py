"""Compute a dataset's mean image, and the mean and std of each channel."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from imgmean_app.cli.option_flags import add_option_flags, options_from
from imgmean_app.cli.process import compute_and_save
from imgmean_app.cli.summary import summary


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="an LMDB or a LevelDB")
    parser.add_argument(
        "outputs",
        metavar="OUTPUT",
        nargs="*",
        default=[],
        help="a file to write: .npy, .png, .json, or else a binaryproto",
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument("--workers", type=int, metavar="N", help="processes (default: one a core)")
    add_option_flags(parser)


def run(arguments: Namespace) -> None:
    source, outputs, options = arguments.source, arguments.outputs, options_from(arguments)
    with _progress_bar() as on_progress:
        report = compute_and_save(source, outputs, options, arguments.workers, on_progress)
    print(report.to_json() if arguments.json else summary(source, report, outputs), end="")


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int | None], None]]:
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        "{task.completed:,} records",
        progress.TimeRemainingColumn(),
    )
    # Drawn on each update, not by a thread, which would keep the workers from being forked.
    with progress.Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total, refresh=True)
