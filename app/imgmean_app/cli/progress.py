"""This module shows warnings on stderr, and also a progress bar if stderr is a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from imgmean_app.cli.option_flags import with_flags

# Importing the bar takes as long as reading a small dataset, so a quick run shows no bar.
_QUIET_SECONDS = 0.5

# The arguments are the number done, its total, its unit, the bar's label, and a note. A note is
# printed as a line of its own, even if there is no terminal.
ShowProgress = Callable[[int, int | None, str, str, str | None], None]


@contextmanager
def progress_bar() -> Iterator[tuple[Callable[[int, int | None], None], Callable[[int], None]]]:
    """Yields a function that shows the records done, and one that shows the files listed."""
    with ExitStack() as stack:
        due, bar, listed = time.monotonic() + _QUIET_SECONDS, None, 0

        def show(done: int, total: int | None) -> None:
            nonlocal bar
            if time.monotonic() >= due:
                bar = bar or stack.enter_context(labelled_progress_bar())
                bar(*counted(done, total, listed), "", None)

        def show_listing(count: int) -> None:
            nonlocal listed
            listed = count
            show(0, None)

        def note(line: str) -> None:
            (bar or _show_only_notes)(*counted(0, None, listed), "", line)

        with library_warnings(note):
            yield show, show_listing


def counted(done: int, total: int | None, listed: int | None) -> tuple[int, int | None, str]:
    """Returns the number that a bar shows, its total and its unit."""
    return (listed, None, "files listed") if listed and total is None else (done, total, "records")


@contextmanager
def library_warnings(show: Callable[[str], None]) -> Iterator[None]:
    """Passes the library's warnings to `show`, with their options spelt as flags."""
    import logging  # Only the commands that compute need this module.

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            show(with_flags(record.getMessage()))

    logger, handler = logging.getLogger("imgmean"), Handler(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def labelled_progress_bar() -> Iterator[ShowProgress]:
    if not sys.stderr.isatty():
        yield _show_only_notes
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        "{task.completed:,} {task.fields[unit]}",
        progress.TimeRemainingColumn(),
    )
    # Each update draws the bar, because a drawing thread would prevent forking reader processes.
    with progress.Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task("", total=None, unit="records")

        def show(done: int, total: int | None, unit: str, label: str, note: str | None) -> None:
            if note:
                bar.console.print(note, markup=False, highlight=False, emoji=False)
            bar.update(
                task, completed=done, total=total, unit=unit, description=label, refresh=True
            )

        yield show


def _show_only_notes(done: int, total: int | None, unit: str, label: str, note: str | None) -> None:
    if note:
        print(note, file=sys.stderr)
