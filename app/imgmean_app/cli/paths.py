"""Local and remote commands share these checks, which tell a source from an output.

A shell turns `photos/*.png` into many paths, so a path's position alone never makes it an output.
"""

import os
from argparse import ArgumentParser
from contextlib import suppress
from pathlib import PurePath

from imgmean.core.errors import InvalidOptionError
from imgmean.storage.patterns import is_pattern
from imgmean.storage.roots import ANYWHERE


class UnclearPathsError(InvalidOptionError):
    @classmethod
    def of(cls, cause: object) -> "UnclearPathsError":
        return cls(
            "It is unclear which paths are sources and which are outputs: "
            f"{str(cause).rstrip('.')}.\n"
            "Name each output with -o. All other paths are then sources."
        )


def add_output_flag(parser: ArgumentParser, text: str) -> None:
    parser.add_argument(
        "-o", "--output", dest="outputs", metavar="OUTPUT", action="append", default=[], help=text
    )


def is_clearly_an_output(name: str, source: str) -> bool:
    """Tells whether `name` is a new name, or a file that is provably a mean or a report."""
    from imgmean.outputs.destination import Destination

    # A broken link or an empty file that is named like the source may be a failed download.
    # Under another name, an empty file is what mktemp leaves for an output.
    is_named_like_source = have_same_ending(name, source)
    if not os.path.exists(name):
        return not (is_pattern(name, ANYWHERE) or (os.path.islink(name) and is_named_like_source))
    if is_named_like_source and not os.path.getsize(name):
        return False
    with suppress(OSError):
        return Destination(name).is_free()
    return False


def ending_of(name: str) -> str:
    return PurePath(name).suffix.lower()


def have_same_ending(name: str, other: str) -> bool:
    """Two names that have no ending do not count as having the same one."""
    return ending_of(name) == ending_of(other) != ""
