"""This module tells whether a shell may have made some arguments out of one pattern."""

import locale
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise


def leading_matches(paths: Sequence[str]) -> Sequence[str]:
    """Returns the most paths from the start that `PREFIX*` or `PREFIX*.ENDING` expands to.

    They lie in one folder, are sorted, and are all that the pattern matches.
    """
    folder, first = os.path.split(paths[0])
    try:
        entries = os.listdir(folder or ".")
    except (OSError, ValueError):
        return []
    # A wildcard does not match a hidden file's dot.
    entries = [name for name in entries if name.startswith(".") == first.startswith(".")]
    longest: Sequence[str] = []
    for ending in {"", os.path.splitext(first)[1]}:
        matches = [name for name in entries if name.endswith(ending)]
        for length in range(len(first) + 1):
            matches = [name for name in matches if name.startswith(first[:length])]
            if len(longest) < len(matches) <= len(paths):
                run = [os.path.split(path) for path in paths[: len(matches)]]
                is_complete = set(run) == {(folder, name) for name in matches}
                if is_complete and _may_be_sorted([name for _, name in run]):
                    longest = paths[: len(matches)]
    return longest


def _may_be_sorted(names: Sequence[str]) -> bool:
    return all(_may_precede(*pair) for pair in pairwise(names)) or _is_sorted_in_our_locale(names)


def _may_precede(one: str, other: str) -> bool:
    """Whether some shell, in some locale, sorts `one` before `other`."""
    if one < other:
        return True
    one, other = one.casefold(), other.casefold()
    differing = next((a + b for a, b in zip(one, other, strict=False) if a != b), "")
    # Locales disagree about case, punctuation and accents, and some shells sort numbers by value.
    is_settled = differing.isascii() and differing.isalnum()
    return not is_settled or one < other or _by_value(one) <= _by_value(other)


def _by_value(name: str) -> str:
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(255), name)


def _is_sorted_in_our_locale(names: Sequence[str]) -> bool:
    """A few locales reorder even plain letters: Czech sorts "ch" after "h"."""
    before = locale.setlocale(locale.LC_COLLATE)
    with suppress(locale.Error, OSError, ValueError):
        try:
            locale.setlocale(locale.LC_COLLATE, "")
            return all(locale.strcoll(*pair) <= 0 for pair in pairwise(names))
        finally:
            locale.setlocale(locale.LC_COLLATE, before)
    return False
