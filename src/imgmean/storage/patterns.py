"""Shell patterns, such as 'shards/*.h5' or 'train-{000..099}.npy', expanded within the roots."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import translate
from itertools import filterfalse, islice
from operator import itemgetter
from pathlib import Path

from imgmean.core.errors import InvalidOptionError, SourceNotFoundError
from imgmean.storage.roots import Roots, StrPath

MAX_ALTERNATIVES = 100_000

_WILDCARD = re.compile(r"[*?]|\[[^/]+\]")
_BRACES = re.compile(r"\{[^{}]*(,|\.\.)[^{}]*\}")


# A match is a path, and whether a listing showed that it is a regular file and no link.
Match = tuple[str, bool]
_Children = Callable[[str, str, Roots], Iterable[Match]]


def names_of(paths: StrPath | Sequence[StrPath]) -> tuple[str, ...]:
    """Returns one path or pattern, or a list of them, as a tuple of strings."""
    several = [paths] if isinstance(paths, str | os.PathLike) else paths
    return tuple(os.fspath(each) for each in several)


def is_pattern(name: str, roots: Roots) -> bool:
    """Whether the name is a pattern. A path that exists never is."""
    return bool(_WILDCARD.search(name) or _BRACES.search(name)) and not _exists(name, roots)


def expand(pattern: str, roots: Roots, most: int | None = None) -> list[Match]:
    """Returns the paths that match, in order. Every alternative in braces must match something.

    With `most`, it lists no more than it takes to find that many, which may be any of the matches.
    """
    paths: list[Match] = []
    for alternative in _alternatives(pattern):
        if most is None:
            found = list(_matches(alternative, roots, _sorted_children))
        elif len(paths) < most:
            found = sorted(islice(_matches(alternative, roots, _children), most - len(paths)))
        else:
            break
        if not found:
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
            roots.resolve(folder) == real_path.parent
            for folder in _folders(folders, roots, _sorted_children)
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


def _matches(pattern: str, roots: Roots, children: _Children) -> Iterator[Match]:
    folders, name = os.path.split(_with_a_name(pattern))
    wants_folders = pattern.endswith("/")
    for folder in _folders(folders, roots, children):
        literal = os.path.join(folder, name)
        for path, is_plain in children(folder, name, roots):
            is_there = path != literal or _exists(path, roots)
            if is_there and (not wants_folders or roots.resolve(path).is_dir()):
                yield path, is_plain


def _folders(pattern: str, roots: Roots, children: _Children) -> Iterable[str]:
    def inside(folders: Iterable[str], part: str) -> Iterator[str]:
        return (path for folder in folders for path, _ in children(folder, part, roots))

    found: Iterable[str] = [""]
    for part in Path(pattern).parts:
        found = _at_any_depth(found, roots) if part == "**" else inside(found, part)
    return found


def _children(folder: str, part: str, roots: Roots) -> Iterator[Match]:
    """Yields the paths in `folder` that fit one part of a pattern. A plain name need not exist."""
    literal = os.path.join(folder, part)
    if not _WILDCARD.search(part) or _exists(literal, roots):
        yield literal, False
        return
    fits, prefix, private = _matcher(part), os.path.join(folder, ""), None
    if roots.private and roots.resolve(folder) == roots.private.parent:
        private = roots.private.name
    with suppress(FileNotFoundError, NotADirectoryError), roots.listing(folder or ".") as entries:
        for entry in entries:
            if fits(name := entry.name) and name != private:
                yield prefix + name, entry.is_file(follow_symlinks=False)


def _sorted_children(folder: str, part: str, roots: Roots) -> list[Match]:
    return sorted(_children(folder, part, roots), key=itemgetter(0))


def _at_any_depth(folders: Iterable[str], roots: Roots) -> Iterator[str]:
    """Yields the folders and all below them, each once however many links lead to it."""
    pending, seen = list(folders)[::-1], set[Path]()
    while pending:
        folder = pending.pop()
        if (real := roots.resolve(folder)) not in seen and real.is_dir():
            seen.add(real)
            yield folder
            inner = (path for path, is_plain in _children(folder, "*", roots) if not is_plain)
            pending += sorted(filterfalse(roots.is_file, inner), reverse=True)


def _matcher(part: str) -> Callable[[str], object]:
    """Returns a test of names. As in a shell, a wildcard does not match a hidden file's dot."""
    return re.compile(("" if part.startswith(".") else r"(?!\.)") + translate(part)).match


def _exists(path: str, roots: Roots) -> bool:
    return os.path.lexists(roots.resolve(path))
