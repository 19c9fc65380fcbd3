"""Patterns of `include` and `exclude` that match nothing.

Such a pattern gets a note, since a schedule's pattern may have no match yet. It is an error if it
names a part of the dataset in another spelling, since the wrong images would then be summed.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from imgmean.core.errors import ForbiddenPathError, InvalidOptionError, printable
from imgmean.sources.base import Snapshot, Source, Unmatched
from imgmean.sources.images.selection import Selection, as_matched, expression_of, literal
from imgmean.storage.roots import Roots, StrPath

AnySnapshot = TypeVar("AnySnapshot", bound=Snapshot[Any])


@dataclass(frozen=True)
class WatchedSelection(Selection):
    """A selection that finds out, during a walk, which patterns match no path."""

    pending: dict[str, re.Pattern[str]] = field(default_factory=dict)

    @classmethod
    def over(cls, selection: Selection) -> "WatchedSelection":
        patterns = selection.include + selection.exclude
        pending = {each: expression_of(each) for each in patterns}
        return cls(selection.include, selection.exclude, pending)

    def excludes(self, path: str) -> bool:
        for pattern, expression in tuple(self.pending.items()):
            if expression.search(path):
                del self.pending[pattern]
        return super().excludes(path)


def unmatched_in_folder(
    source: Source[Any],
    roots: Roots,
    watched: WatchedSelection,
    walk: Callable[[Selection], object],
) -> list[Unmatched]:
    """Returns the patterns that `watched` saw no match for. `walk` lists the folder again."""

    def matches(pattern: str) -> bool:
        trial = WatchedSelection(watched.include, watched.exclude, {"": expression_of(pattern)})
        walk(trial)
        return not trial.pending

    def meant(pattern: str) -> str:
        rests = _rests(pattern, source.name, source.path, roots)
        return next(filter(matches, (f"/{rest}" for rest in rests if rest)), "")

    return _unmatched(watched, watched.pending.__contains__, meant)


def unmatched_in_list(
    selection: Selection, written: Sequence[str], locate: Callable[[str], str], roots: Roots
) -> list[Unmatched]:
    """Returns the patterns that match no listed path. `locate` tells where such a path leads."""
    paths = list(map(as_matched, written)) if selection else []

    def matches(pattern: str) -> bool:
        return any(map(expression_of(pattern).search, paths))

    def meant(pattern: str) -> str:
        shared = os.path.commonprefix(list(written))  # noqa: RUF071 (the next line cuts at a slash)
        folder = shared[: shared.rfind("/") + 1]
        rests = list(_rests(pattern, folder, _real(locate(folder), roots), roots))
        if start := literal(as_matched(folder)):
            rests.append(as_matched(pattern))
        return next(filter(matches, (f"/{start}{rest}" for rest in rests if rest)), "")

    return _unmatched(selection, lambda pattern: not matches(pattern), meant)


def unmatched_in_all(
    members: Sequence[tuple[Source[Any], Snapshot[Any]]], roots: Roots
) -> list[Unmatched]:
    """Returns the patterns that match in no member. Raises for one that aims at some members."""
    if len(members) == 1:
        return list(members[0][1].unmatched)
    found: dict[Unmatched, dict[int, str]] = {}
    for index, (_, snapshot) in enumerate(members):
        for each in snapshot.unmatched:
            found.setdefault(each._replace(meant=""), {})[index] = each.meant
    unmatched = [each for each in found if len(found[each]) == len(members)]
    for each in unmatched:
        spellings, sources = list(found[each].values()), [member for member, _ in members]
        named = [one for one in sources if _names(each.pattern.removeprefix("!"), one, roots)]
        # A pattern that fits the name of every member does not single any out.
        aimed_at = named if len(named) < len(sources) else []
        aimed_at += [one for one, meant in zip(sources, spellings, strict=True) if meant]
        if aimed_at:
            raise InvalidOptionError(
                f"{printable(aimed_at[0].name)}: {_quoted(each.option, each.pattern)} matches "
                "nothing, since patterns see the paths inside each source and not its name.\n"
                "Name only the sources that you want, or name the folder that holds them all."
            )
    return unmatched


def with_pattern_notes(name: str, snapshot: AnySnapshot) -> AnySnapshot:
    """Adds a note for each unmatched pattern of a whole dataset, or raises for a misspelt one."""
    for option, pattern, meant in snapshot.unmatched:
        given = _quoted(option, pattern)
        if meant:
            raise InvalidOptionError(
                f"{name}: {given} matches nothing, since patterns see the paths as the dataset "
                f"has them.\nPass {_quoted(option, meant)}."
            )
        note = f"{given} matches none of the images found, so it had no effect."
        snapshot.notes = [*snapshot.notes, note]
    return snapshot


def _unmatched(
    selection: Selection, is_unmatched: Callable[[str], bool], meant: Callable[[str], str]
) -> list[Unmatched]:
    found = []
    for option, patterns in (("include", selection.include), ("exclude", selection.exclude)):
        for pattern in filter(is_unmatched, dict.fromkeys(patterns)):
            other = meant(pattern.removeprefix("!"))
            found.append(Unmatched(option, pattern, other and "!" * (pattern[0] == "!") + other))
    return found


def _rests(pattern: str, name: str, real: Path | None, roots: Roots) -> Iterator[str]:
    """Yields what follows each start of the pattern that names a folder, by its path or name."""
    parts, ending = pattern.split("/"), f"/{os.path.normpath(name)}"
    for count in range(1, len(parts) + 1):
        if start := "/".join(parts[:count]):
            is_its_name = ending.endswith(f"/{as_matched(start)}")
            if is_its_name or (real and _real(start, roots) == real):
                yield "/".join(parts[count:]).lstrip("/")


def _names(pattern: str, member: Source[Any], roots: Roots) -> bool:
    """Whether the pattern matches a whole member, or a folder above it, in some spelling."""
    if member.format == "image files":  # patterns have already seen these names
        return False
    name, expression = os.path.normpath(member.name), expression_of(pattern)
    whole = f"{os.path.abspath(roots.base / name)}/"
    first = 0 if name.startswith("/") else max(len(whole) - len(name) - 2, 0)
    tails = (whole[slash.end() :] for slash in re.compile("/").finditer(whole, first))
    real = _real(pattern, roots)
    return any(map(expression.search, tails)) or bool(real and member.path.is_relative_to(real))


def _real(path: StrPath, roots: Roots) -> Path | None:
    with suppress(ForbiddenPathError):
        return roots.resolve(path)
    return None


def _quoted(option: str, pattern: str) -> str:
    return f'`{option}="{printable(pattern)}"`'
