"""Finds and opens the members of several sources, quickly enough to do so on every use."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from imgmean.core.errors import InvalidOptionError, brief_names, printable
from imgmean.core.options import Options
from imgmean.records.formats.table import IMAGE_ENDINGS
from imgmean.sources.base import Source
from imgmean.sources.images.folder import FolderSource, ImageFilesSource
from imgmean.sources.images.selection import Selection
from imgmean.storage.files import reading, version_of
from imgmean.storage.overlap import overlapped
from imgmean.storage.patterns import Match, expand, is_pattern
from imgmean.storage.roots import Roots

# An array file is recognised from its own bytes alone, so the answer holds until the file changes.
_ARRAY_ENDINGS = (".npy", ".npz", ".h5", ".hdf5")
_MAX_REMEMBERED = 200_000

OpenOne = Callable[[str, Roots, Options, Path | None], Source[Any]]


class Members:
    """Opens members for one use of a dataset. It resolves each of their folders only once."""

    def __init__(self, roots: Roots, options: Options, open_one: OpenOne) -> None:
        self._roots, self._options, self._open_one = roots, options, open_one
        self._arrays = _remembered_arrays(roots, repr(options))
        self._real_folder = cache(lambda folder: os.path.join(roots.resolve(folder), ""))

    def find(self, given: tuple[str, ...], most: int | None = None) -> list[Match]:
        """Returns the paths that were given, with each pattern replaced by its matches.

        With `most`, it stops at about that many.
        """
        matches: list[Match] = []
        with reading(brief_names(given)):
            for name in given:
                is_a_pattern = is_pattern(name, self._roots)
                matches += expand(name, self._roots, most) if is_a_pattern else [(name, False)]
                if most and len(matches) >= most:
                    break
        return matches

    def open_all(self, matches: list[Match]) -> list[Source[Any]]:
        """Opens the members. All single image files become one member, since there may be many."""
        opened = list(overlapped(self._open_unless_image, matches))
        images = [name for (name, _), member in zip(matches, opened, strict=True) if not member]
        members = list(filter(None, opened))
        if sum(map(is_folder, members)) > 1:
            members = [_labelled(member) for member in members]
        return members + [self.images(images)] * bool(images)

    def images(self, names: list[str]) -> ImageFilesSource:
        roots, selection = self._roots, Selection.of(self._options)
        return ImageFilesSource(brief_names(names), roots.base, roots, tuple(names), selection)

    def open(self, name: str, is_plain: bool = False) -> Source[Any]:
        """Opens one member. An array file is recognised again only if it has changed."""
        roots = self._roots
        if not (name.endswith(_ARRAY_ENDINGS) and (is_plain or roots.is_file(name))):
            return self._open_one(name, roots, self._options, None)
        real = self._real_path(name, is_plain)
        try:
            version = real, version_of(os.stat(real))
        except OSError:  # opening the file will report the error
            return self._open_one(name, roots, self._options, None)
        known = self._arrays.get(name)
        if not known or known[0] != version:
            if len(self._arrays) >= _MAX_REMEMBERED:
                self._arrays.clear()
            member = self._open_one(name, roots, self._options, Path(real))
            known = self._arrays[name] = version, member
        return known[1]

    def refuse_overlap(self, matches: list[Match], members: list[Source[Any]]) -> None:
        """Refuses a file that is in two sources, since it would be counted twice."""
        owners: dict[str, tuple[int, str]] = {}
        real_folder = cache(lambda folder: os.path.join(os.path.realpath(folder), ""))
        is_plain = dict(matches)

        def claim(file: str, owner: tuple[int, str]) -> None:
            if (other := owners.setdefault(file, owner)) != owner:
                raise InvalidOptionError(
                    f"{other[1]} and {owner[1]} overlap: both hold {file}.\n"
                    "Name each image only once."
                )

        for index, member in enumerate(members):
            if isinstance(member, ImageFilesSource):  # each of its files was named on its own
                paths = overlapped(lambda name: self._real_path(name, is_plain[name]), member.names)
                for place, (name, path) in enumerate(zip(member.names, paths, strict=True)):
                    claim(path, (-1 - place, name))
                continue
            with reading(member.name):
                owner = index, member.name
                for file in member.files():
                    folder, slash, name = os.fspath(file).rpartition("/")
                    claim(real_folder(folder + slash) + name, owner)

    def _open_unless_image(self, match: Match) -> Source[Any] | None:
        name, is_plain = match
        is_image = name.lower().endswith(IMAGE_ENDINGS) and (is_plain or self._roots.is_file(name))
        return None if is_image else self.open(name, is_plain)

    def _real_path(self, file: str, is_plain: bool) -> str:
        folder, slash, name = file.rpartition("/")
        if is_plain or not os.path.islink(os.path.join(self._roots.base, file)):
            return self._real_folder(folder + slash) + name
        return str(self._roots.resolve(file))


@lru_cache(maxsize=4)
def _remembered_arrays(roots: Roots, options: str) -> dict[str, tuple[object, Source[Any]]]:
    """Returns the array files that this process has opened, by name, each with its version.

    The process keeps them, and not the source, because the source is pickled with every shard.
    """
    return {}


def is_folder(member: Source[Any]) -> bool:
    return isinstance(member, FolderSource) and member.path.is_dir()


def _labelled(member: Source[Any]) -> Source[Any]:
    if not (isinstance(member, FolderSource) and is_folder(member)):
        return member
    name = Path(member.name).name
    return replace(member, label=printable(member.path.name if name in ("", "..") else name))
