"""The files of a dataset, and all that one stat of each tells about them."""

import os
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain, compress, islice
from pathlib import Path
from stat import S_ISREG

from xxhash import xxh3_128

from imgmean.storage.overlap import overlapped
from imgmean.storage.roots import StrPath

# This number rises when unchanged files come to give another result, so that schedules run again.
_READING_RULES = 2
_FILES_A_STEP = 1024
_FILES_MEASURED = 64

_on_listed: ContextVar[Callable[[int], None]] = ContextVar("on_listed")


class Stamps:
    """A hash of the files' names and versions, and columns with a value for each file.

    The values of a missing file are 0.
    """

    def __init__(self, files: Iterable[StrPath], statuses: Iterable[os.stat_result | None]) -> None:
        self.sizes, self.inodes = array("q"), array("Q")
        self.modified, self.changed = array("d"), array("d")
        digest, pairs = xxh3_128(), zip(files, statuses, strict=True)
        while step := list(islice(pairs, _FILES_A_STEP)):
            # These are the fields of `version_of`, whose call would add a tenth to the whole pass.
            versions = [
                f"{file}\0{it.st_size} {it.st_ino} {it.st_mtime_ns} {it.st_ctime_ns}\0"
                if it
                else f"{file}"
                for file, it in step
            ]
            digest.update(os.fsencode("".join(versions)))
            self.sizes.extend([it.st_size if it else 0 for _, it in step])
            self.inodes.extend([it.st_ino if it else 0 for _, it in step])
            self.modified.extend([it.st_mtime if it else 0 for _, it in step])
            self.changed.extend([it.st_ctime if it else 0 for _, it in step])
            if on_listed := _on_listed.get(None):
                on_listed(len(step))
        self.digest = digest.hexdigest()


class FileSet:
    """Paths that get one stat each, when that is first needed.

    `known` has the statuses of the first few, if those had to be taken earlier.
    """

    def __init__(
        self, paths: Sequence[StrPath], known: Sequence[os.stat_result | None] = ()
    ) -> None:
        self.paths, self._known = paths, known
        self._stamps: Stamps | None = None

    def stamps(self) -> Stamps:
        if not self._stamps:
            others = overlapped(status_of, islice(self.paths, len(self._known), None))
            self._stamps = Stamps(self.paths, chain(self._known, others))
        return self._stamps

    def fingerprint(self, kind: str) -> str:
        return f"{kind}-{_READING_RULES}-{self.stamps().digest}"

    def includes(self, real_path: Path) -> bool:
        """Whether `real_path` is one of the files, or where one that is missing would be."""
        name = real_path.name
        suspects = [path for path in map(str, self.paths) if path.endswith(name)]
        if may_be_linked(real_path) and (status := status_of(real_path)):
            is_same = map(status.st_ino.__eq__, self.stamps().inodes)
            suspects += map(str, compress(self.paths, is_same))
        return str(real_path) in overlapped(os.path.realpath, suspects)

    def usual_size(self) -> int:
        """Returns the mean size of a sample, which leaves out the `known` files."""
        step = (len(self.paths) - len(self._known)) // _FILES_MEASURED + 1
        sample = slice(len(self._known), None, step)
        if self._stamps:
            sizes = list(filter(None, self._stamps.sizes[sample]))
        else:
            statuses = filter(None, overlapped(status_of, self.paths[sample]))
            sizes = [each.st_size for each in statuses if S_ISREG(each.st_mode)]
        return sum(sizes) // max(len(sizes), 1)


def status_of(path: StrPath) -> os.stat_result | None:
    try:
        return os.stat(path)
    except (OSError, ValueError):  # reading the file will report the error
        return None


def may_be_linked(real_path: Path) -> bool:
    """Whether a link under another name could lead to this file and expose it to overwriting.

    Only an existing file can be lost that way.
    """
    return real_path.exists() and real_path.suffix != ".binaryproto"


@contextmanager
def counting_files(on_count: Callable[[int], None]) -> Iterator[None]:
    """Tells `on_count`, now and then, how many files this thread has stamped within the block."""
    count = 0

    def add(files: int) -> None:
        nonlocal count
        count += files
        on_count(count)

    token = _on_listed.set(add)
    try:
        yield
    finally:
        _on_listed.reset(token)
