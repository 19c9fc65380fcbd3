"""Every expected failure. A message names the path and the cause, and on a second line the remedy.

A message names an option as Python spells it, in backticks: `key`, or `on_error="skip"`. The
commands and the web page respell those.
"""

from collections.abc import Sequence
from typing import ClassVar


class ImgmeanError(Exception):
    """Base of all expected errors. `code` is stable; the message is for people."""

    code: ClassVar[str] = "error"

    def __init__(self, message: str) -> None:
        # A file name need not be UTF-8, but a message must be.
        super().__init__(message.encode(errors="backslashreplace").decode())


class InvalidOptionError(ImgmeanError, ValueError):
    code = "invalid_option"


class ForbiddenPathError(ImgmeanError):
    code = "forbidden_path"


class SourceNotFoundError(ImgmeanError):
    code = "source_not_found"


class UnreadableSourceError(ImgmeanError):
    code = "unreadable_source"


class UnknownFormatError(ImgmeanError):
    code = "unknown_format"


class BadNetError(ImgmeanError):
    code = "bad_net"


class EmptyDatasetError(ImgmeanError):
    code = "empty_dataset"

    @classmethod
    def of(cls, name: str) -> "EmptyDatasetError":
        return cls(
            f"{name}: the dataset is empty.\nCheck that the step that fills it has succeeded."
        )


class DamagedDatabaseError(ImgmeanError):
    code = "damaged_database"

    @classmethod
    def of(cls, name: str, cause: object) -> "DamagedDatabaseError":
        return cls(
            f"{name}: the dataset is damaged: {cause}.\n"
            "Copy it again or rebuild it; if that is under way, wait for it to finish."
        )


class BadRecordError(ImgmeanError):
    """One record is unusable: the only error that `on_error=skip` passes over."""

    code = "bad_record"


class UnsupportedFileError(BadRecordError):
    """A record is an image file of a kind that we do not read. It may well be sound."""


class MixedSizesError(ImgmeanError):
    code = "mixed_sizes"


class MixedPixelsError(ImgmeanError):
    code = "mixed_pixels"


class DatasetChangingError(ImgmeanError):
    code = "dataset_changing"

    @classmethod
    def of(cls, name: str) -> "DatasetChangingError":
        return cls(
            f"{name}: the dataset is being written: it changed during every try.\n"
            "Run again when the writer has finished."
        )


class DeviceError(ImgmeanError):
    code = "device_error"


class ReaderCrashedError(ImgmeanError):
    code = "worker_crashed"


class OutOfMemoryError(ImgmeanError):
    code = "out_of_memory"


class OutputError(ImgmeanError):
    code = "bad_output"


class ScratchError(ImgmeanError):
    code = "no_scratch_space"

    @classmethod
    def of(cls, cause: object, folder: object = None) -> "ScratchError":
        return cls(
            f"Cannot write scratch files{f' in {folder}' if folder else ''}: {cause}.\n"
            "Free some space, or use another disk: TMPDIR, or the service's --state, names it."
        )


class UndeclaredError(ImgmeanError):
    """A fact is needed that the dataset does not hold and no option gave."""

    code = "undeclared"


class AmbiguousRecordError(UndeclaredError):
    """An option must say how to read one record. The message completes the words "This record"."""

    def about(self, source: str, key: str) -> UndeclaredError:
        return UndeclaredError(f'{source}: record "{key}" {self}.')


def printable(raw: bytes | str) -> str:
    """Returns a key or a name from a dataset, as text that is safe to show on a terminal."""
    text = raw.decode(errors="backslashreplace") if isinstance(raw, bytes) else raw
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def brief_names(names: str | Sequence[str], count: int = 0) -> str:
    """Returns a short name for one or more paths, for use in a message.

    If `names` holds only the first paths, `count` is the number of all of them.
    """
    names = [names] if isinstance(names, str) else names
    count = max(count, len(names))
    return ", ".join(names) if count <= 4 else f"{', '.join(names[:3])} and {count - 3:,} more"
