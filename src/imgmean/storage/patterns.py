"""Shell patterns, such as 'shards/*.h5' or 'train-{000..099}.npy', expanded within the roots."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fnmatch import translate
from pathlib import Path

from imgmean.core.errors import InvalidOptionError, SourceNotFoundError
from imgmean.storage.roots import Roots, StrPath

MAX_ALTERNATIVES = 100_000

_WILDCARD = re.compile(r"[*?]|\[[^/]+\]")
_BRACES = re.compile(r"\{[^{}]*(,|\.\.)[^{}]*\}")


# A match is a path, and whether a listing showed that it is a regular file and no link.
Match = tuple[str, bool]


def names_of(paths: StrPath | Sequence[StrPath]) -> tuple[str, ...]:
    """Returns one path or pattern, or a list of them, as a tuple of strings."""
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    return tuple(os.fspath(each) for each in several)


def is_pattern(name: str, roots: Roots) -> bool:
    """Whether the name is a pattern. A path that exists never is."""
    return bool(_WILDCARD.search(name) or _BRACES.search(name)) and not _exists(name, roots)


def expand(pattern: str, roots: Roots) -> list[Match]:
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
        if _matcher(name)(real_path.name) and any(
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


def _matches(pattern: str, roots: Roots) -> Iterator[Match]:
    folders, name = os.path.split(_with_a_name(pattern))
    wants_folders = pattern.endswith("/")
    for folder in _folders(folders, roots):
        literal = os.path.join(folder, name)
        for path, is_plain in _children(folder, name, roots):
            is_there = path != literal or _exists(path, roots)
            if is_there and (not wants_folders or roots.resolve(path).is_dir()):
                yield path, is_plain


def _folders(pattern: str, roots: Roots) -> list[str]:
    found = [""]
    for part in Path(pattern).parts:
        if part == "**":
            found = list(_at_any_depth(found, roots))
        else:
            found = [path for folder in found for path, _ in _children(folder, part, roots)]
    return found


def _children(folder: str, part: str, roots: Roots) -> list[Match]:
    """Returns the paths in `folder` that fit one part of a pattern. A plain name need not exist."""
    literal = os.path.join(folder, part)
    if not _WILDCARD.search(part) or _exists(literal, roots):
        return [(literal, False)]
    fits, prefix = _matcher(part), os.path.join(folder, "")
    with suppress(FileNotFoundError, NotADirectoryError), roots.listing(folder or ".") as entries:
        is_plain = {
            entry.name: entry.is_file(follow_symlinks=False)
            for entry in entries
            if fits(entry.name)
        }
        if roots.private and roots.resolve(folder) == roots.private.parent:
            is_plain.pop(roots.private.name, None)
        return [(prefix + name, is_plain[name]) for name in sorted(is_plain)]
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
            pending += [
                path for path, is_plain in reversed(inner) if not (is_plain or roots.is_file(path))
            ]


def _matcher(part: str) -> Callable[[str], object]:
    """Returns a test of names. As in a shell, a wildcard does not match a hidden file's dot."""
    return re.compile(("" if part.startswith(".") else r"(?!\.)") + translate(part)).match


def _exists(path: str, roots: Roots) -> bool:
    return os.path.lexists(roots.resolve(path))
