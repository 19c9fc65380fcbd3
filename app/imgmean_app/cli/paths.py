"""Local and remote commands share these checks, which tell a source from an output.

A shell turns `photos/*.png` into many paths, so a path's position alone never makes it an output.
"""

import os
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import PurePath

from imgmean.core.errors import InvalidOptionError
from imgmean.storage.patterns import is_pattern
from imgmean.storage.roots import ANYWHERE
from imgmean_app.cli.shell_patterns import leading_matches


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
    # A broken link or an empty file that is named like the source may be a failed download.
    # Under another name, an empty file is what mktemp leaves for an output.
    is_named_like_source = have_same_ending(name, source)
    if not os.path.exists(name):
        return not (is_pattern(name, ANYWHERE) or (os.path.islink(name) and is_named_like_source))
    if os.path.isfile(name) and not os.path.getsize(name):
        return not is_named_like_source
    return _holds_a_result(name)


def refuse_matches_as_outputs(paths: Sequence[str]) -> None:
    """Refuses to replace a file that a shell's pattern may have given along with the source.

    Only an earlier result is exempt. Neither --overwrite nor an empty file settles the doubt.
    """
    if any(map(os.path.exists, paths[1:])):
        for name in leading_matches(paths)[1:]:
            if not _holds_a_result(name):
                raise UnclearPathsError.of(
                    f"a pattern such as * may have given both {paths[0]} and {name}"
                )


def refuse_forgotten_output(words: Sequence[str]) -> None:
    """Refuses `-o photos/*.png`, in which the shell makes the first picture the output."""
    for index, word in enumerate(words):
        if word == "-o" or (len(word) > 2 and "--output".startswith(word)):
            paths = list(takewhile(lambda each: not each.startswith("-"), words[index + 1 :]))
            if len(paths) > 1 and _starts_with_matches(paths) and not _holds_a_result(paths[0]):
                raise InvalidOptionError(
                    f"{paths[0]} follows -o, but a pattern may have given both it and {paths[1]}."
                    "\nName the sources first, and then -o and the output."
                )


def _starts_with_matches(paths: Sequence[str]) -> bool:
    from imgmean.records.formats.table import IMAGE_ENDINGS

    first, second = paths[:2]
    if not (os.path.isfile(first) and os.path.lexists(second)):
        return False
    # These two cases also cover a pattern that spans folders, such as */*.png or */data.npy.
    are_images = all(name.lower().endswith(IMAGE_ENDINGS) for name in (first, second))
    have_one_name = os.path.basename(first) == os.path.basename(second)
    return are_images or have_one_name or len(leading_matches(paths)) > 1


def _holds_a_result(name: str) -> bool:
    from imgmean.outputs.destination import Destination

    with suppress(OSError):
        return bool(os.path.getsize(name)) and Destination(name).is_free()
    return False


def ending_of(name: str) -> str:
    return PurePath(name).suffix.lower()


def have_same_ending(name: str, other: str) -> bool:
    """Two names that have no ending do not count as having the same one."""
    return ending_of(name) == ending_of(other) != ""
