"""A folder of images, at any depth. The folders at its top are the labels."""

import os
from collections.abc import Generator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from imgmean.core.batches import Record
from imgmean.core.errors import UndeclaredError, UnknownFormatError, printable
from imgmean.records.formats.table import is_image_file
from imgmean.sources.base import Source
from imgmean.sources.candidate import Candidate
from imgmean.sources.images.files import FilesSnapshot, file_reader
from imgmean.sources.images.image_list import Entries, Entry, image_record
from imgmean.sources.images.selection import Selection
from imgmean.sources.images.tree import Tree, is_image
from imgmean.sources.images.unmatched import (
    WatchedSelection,
    unmatched_in_folder,
    unmatched_in_list,
    with_pattern_notes,
)
from imgmean.storage.files import fingerprint_of, is_among
from imgmean.storage.roots import Roots, StrPath


def recognise(candidate: Candidate) -> "FolderSource | None":
    selection = Selection.of(candidate.options)
    source = FolderSource(candidate.name, candidate.path, candidate.roots, selection)
    if not candidate.path.is_dir():
        return source if is_image_file(candidate.start) else None
    # If the folder holds databases, the user almost surely meant one of them, not any images.
    with candidate.roots.listing(candidate.path) as entries:
        databases = sorted(
            entry.name
            for entry in entries
            if entry.is_dir(follow_symlinks=False)
            and looks_like_database(entry.path)
            and not (selection.include or selection.excludes(f"{entry.name}/"))
        )
    if databases:
        raise UnknownFormatError(
            f"{candidate.name}: this folder is not itself a dataset.\n"
            f"Name one of the databases in it: {', '.join(databases[:5])}."
        )
    return source if source.tree().may_hold_an_image() else None


def looks_like_database(folder: StrPath) -> bool:
    return any(os.path.lexists(os.path.join(folder, each)) for each in ("data.mdb", "CURRENT"))


@dataclass(frozen=True)
class FolderSource(Source[Entries]):
    """The images in the folder `path`, or the single image at `path`."""

    roots: Roots
    selection: Selection = Selection()
    label: str | None = None  # for the images directly in the folder
    format = "image folder"
    has_paths = True

    def tree(self) -> Tree:
        return Tree(self.name, self.path, self.roots, self.selection)

    def owns(self, real_path: Path) -> bool:
        if real_path == self.path or not (is_image(real_path.name) and self.path.is_dir()):
            return real_path == self.path
        tree = self.tree().walk()
        return tree.would_take(real_path) or is_among(real_path, self._in_full(tree.paths()))

    def files(self) -> list[str]:
        return self._in_full(self._whole_tree().paths()) if self.path.is_dir() else [str(self.path)]

    def fingerprint(self) -> str:
        return fingerprint_of("folder", self.files())

    def snapshot(self, scratch: Path) -> FilesSnapshot[Entry]:
        return with_pattern_notes(self.name, self.member_snapshot(scratch))

    def member_snapshot(self, scratch: Path) -> FilesSnapshot[Entry]:
        if not self.path.is_dir():
            if not self.selection.takes(self.path.name):
                raise self.selection.nothing_left(self.name)
            only: list[Entry] = [(self.path.name, self.label)]
            snapshot = FilesSnapshot(self.roots, self.path.parent, only, self.files())
            snapshot.unmatched = unmatched_in_list(
                self.selection, [self.path.name], str, self.roots
            )
            return snapshot
        tree = self._walk_with(watched := WatchedSelection.over(self.selection))
        unmatched = unmatched_in_folder(self, self.roots, watched, self._walk_with)
        if tree.images and not self.selection.answers_all:
            _ask_about(tree)
        elif self.selection and not tree.images:
            raise self.selection.nothing_left(self.name)
        entries: list[Entry] = []
        for prefix, names in tree.images.items():
            label = printable(prefix.partition("/")[0]) or self.label
            entries += [(prefix + name, label) for name in names]
        files = self._in_full([path for path, _ in entries])
        snapshot = FilesSnapshot(self.roots, self.path, entries, files)
        snapshot.passed_over, snapshot.unmatched = tree.passed_over, unmatched
        return snapshot

    def read(self, shard: Entries) -> Generator[Record]:
        (top, entries), read = shard, file_reader(self.roots)
        return (image_record(read, f"{top}/{entry[0]}", entry) for entry in entries)

    def _whole_tree(self) -> Tree:
        """Raises for a missing folder, so that a schedule sees it in the fingerprint."""
        tree = self.tree().walk()
        tree.refuse_missing_folders()
        return tree

    def _walk_with(self, selection: Selection) -> Tree:
        return replace(self, selection=selection)._whole_tree()

    def _in_full(self, paths: list[str]) -> list[str]:
        top = str(self.path)
        return [f"{top}/{path}" for path in paths]


def _ask_about(tree: Tree) -> None:
    """Raises UndeclaredError if the folder has two likely readings."""
    # Every list passes through `recognise` above, and is spared these imports.
    from imgmean.sources.images.questions import bands, data_files, masks

    tree.refuse_shared_folders()
    for kind in (masks.question, bands.question, data_files.question):
        if question := kind(tree):
            raise UndeclaredError(f"{tree.name}: {question}")


@dataclass(frozen=True)
class ImageFilesSource(Source[Entries]):
    """Image files that were named one by one, relative to the folder `path`.

    They have no labels.
    """

    roots: Roots
    given: tuple[str, ...]
    selection: Selection = Selection()
    format = "image files"
    has_paths = True

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(filter(self.selection.reaches, self.given)) if self.selection else self.given

    def owns(self, real_path: Path) -> bool:
        return is_among(real_path, self.files())

    def files(self) -> list[str]:
        return [os.path.join(self.path, name) for name in self.names]

    def fingerprint(self) -> str:
        return fingerprint_of("images", self.files())

    def snapshot(self, scratch: Path) -> FilesSnapshot[Entry]:
        if self.selection and not self.names:
            raise self.selection.nothing_left(self.name)
        entries: list[Entry] = [(name, None) for name in self.names]
        snapshot = FilesSnapshot(self.roots, self.path, entries, self.files())
        snapshot.passed_over = len(self.given) - len(entries)
        locate = partial(os.path.join, self.path)
        snapshot.unmatched = unmatched_in_list(self.selection, self.given, locate, self.roots)
        return snapshot

    def read(self, shard: Entries) -> Generator[Record]:
        (base, entries), read = shard, file_reader(self.roots)
        return (image_record(read, os.path.join(base, entry[0]), entry) for entry in entries)
