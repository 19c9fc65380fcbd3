"""The folder in which a computation keeps its plan and its shards' statistics."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from imgmean.core.errors import ScratchError


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with writing_scratch():
        folder = TemporaryDirectory(prefix="imgmean-", ignore_cleanup_errors=True)
    with folder as name:
        yield Path(name)


@contextmanager
def writing_scratch(folder: Path | None = None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ScratchError.of(error.strerror or error, folder) from error
