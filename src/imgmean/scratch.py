"""A computation's private folder. Totals travel through it: for large ones a pipe is far slower."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory

from imgmean.errors import ScratchError
from imgmean.totals import Totals


@contextmanager
def scratch_folder() -> Iterator[Path]:
    try:
        folder = TemporaryDirectory(prefix="imgmean-", ignore_cleanup_errors=True)
    except OSError as error:
        raise ScratchError.of(error) from error
    with folder as name:
        yield Path(name)


def put_aside(totals: Totals, scratch: Path) -> Path:
    try:
        with NamedTemporaryFile(dir=scratch, delete=False) as file:
            pickle.dump(totals, file, pickle.HIGHEST_PROTOCOL)
    except OSError as error:
        raise ScratchError.of(error) from error
    return Path(file.name)


def take_back(path: Path) -> Totals:
    with path.open("rb") as file:
        path.unlink()
        totals: Totals = pickle.load(file)  # only this user can write to the folder
    return totals
