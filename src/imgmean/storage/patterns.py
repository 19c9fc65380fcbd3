"""Shell patterns, such as 'shards/*.h5' or 'train-{000..099}.npy', expanded within the roots."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from imgmean.core.errors import InvalidOptionError, SourceNotFoundError
from imgmean.storage.roots import Roots

MAX_ALTERNATIVES = 100_000

_WILDCARD = re.compile(r"[*?]|\[[^/]+\]")
_BRACES = re.compile(r"\{[^{}]*(,|\.\.)[^{}]*\}")


def is_pattern(name: str, roots: Roots) -> bool:
    """Whether the name is a pattern. A path that exists never is."""
    return bool(_WILDCARD.search(name) or _BRACES.search(name)) and not _exists(name, roots)


def expand(pattern: str, roots: Roots) -> list[str]:
    """Returns the paths that match, in order. Every alternative in braces must match something."""
    paths = []
    for alternative in _alternatives(pattern):
        if not (found := list(_matches(alternative, roots))):
            cause = (
                "nothing matches this" if alternative == pattern else f"{alternative} is missing"
            )
            raise SourceNotFoundError(f"{pattern}: no such file or folder: {cause}.")
        paths += found
    return paths


def would_match(pattern: str, real_path: Path, roots: Roots) -> bool:
    """Whether a file that is written to this path would be among the matches."""
    for alternative in _alternatives(pattern):
        folders, name = os.path.split(_with_a_name(alternative))
        if _fits(real_path.name, name) and any(
            roots.resolve(folder) == real_path.parent for folder in _folders(folders, roots)
        ):
            return True
    return False


def _alternatives(pattern: str) -> list[str]:
    if not _BRACES.search(pattern):
        return [pattern]
    import bracex  # few sources have braces, and every import slows a command's start

    try:
        return bracex.expand(pattern, limit=MAX_ALTERNATIVES)
    except bracex.ExpansionLimitException:
        raise InvalidOptionError(
            f"{pattern}: its braces are over the limit of {MAX_ALTERNATIVES:,} paths."
        ) from None


def _with_a_name(pattern: str) -> str:
    """Turns a final ** into *, since a folder is read at any depth anyway."""
    return re.sub(r"(?<![^/])\*\*$", "*", pattern.rstrip("/") or pattern)


def _matches(pattern: str, roots: Roots) -> Iterator[str]:
    folders, name = os.path.split(_with_a_name(pattern))
    for folder in _folders(folders, roots):
        for path in _children(folder, name, roots):
            is_there = _exists(path, roots) if path == os.path.join(folder, name) else True
            if is_there and (not pattern.endswith("/") or roots.resolve(path).is_dir()):
                yield path


def _folders(pattern: str, roots: Roots) -> list[str]:
    found = [""]
    for part in Path(pattern).parts:
        if part == "**":
            found = list(_at_any_depth(found, roots))
        else:
            found = [path for folder in found for path in _children(folder, part, roots)]
    return found


def _children(folder: str, part: str, roots: Roots) -> list[str]:
    """Returns the paths in `folder` that fit one part of a pattern. A plain name need not exist."""
    literal = os.path.join(folder, part)
    if not _WILDCARD.search(part) or _exists(literal, roots):
        return [literal]
    with suppress(FileNotFoundError, NotADirectoryError), roots.listing(folder or ".") as entries:
        names = sorted(entry.name for entry in entries if _fits(entry.name, part))
        is_beside_state = roots.private and roots.resolve(folder) == roots.private.parent
        state = roots.private.name if roots.private and is_beside_state else None
        return [os.path.join(folder, name) for name in names if name != state]
    return []


def _at_any_depth(folders: list[str], roots: Roots) -> Iterator[str]:
    """Yields the folders and all below them, each once however many links lead to it."""
    pending, seen = folders[::-1], set[Path]()
    while pending:
        folder = pending.pop()
        if (real := roots.resolve(folder)) not in seen and real.is_dir():
            seen.add(real)
            yield folder
            inner = _children(folder, "*", roots)
            pending += [path for path in reversed(inner) if not roots.is_file(path)]


def _fits(name: str, part: str) -> bool:
    """Whether the name fits. As in a shell, a wildcard does not match a hidden file's dot."""
    return fnmatchcase(name, part) and (part.startswith(".") or not name.startswith("."))


def _exists(path: str, roots: Roots) -> bool:
    return os.path.lexists(roots.resolve(path))
