"""A folder of images, at any depth. The folders at its top are the labels."""

import os
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import compress, islice
from pathlib import Path

from imgmean.core.batches import Record
from imgmean.core.errors import EmptyDatasetError, UndeclaredError, UnknownFormatError, printable
from imgmean.core.options import Options
from imgmean.records.formats.table import is_image_file
from imgmean.sources.candidate import Candidate
from imgmean.sources.images.files import FilesSnapshot, FilesSource
from imgmean.sources.images.image_list import Entries, Entry, image_records
from imgmean.sources.images.selection import Selection
from imgmean.sources.images.tree import DATABASE_FILES, GLANCED_ENTRIES, Tree, is_image
from imgmean.sources.images.unmatched import (
    WatchedSelection,
    unmatched_in_folder,
    unmatched_in_list,
    with_pattern_notes,
)
from imgmean.sources.other_formats import refuse_folder
from imgmean.storage.file_sets import FileSet
from imgmean.storage.overlap import overlapped
from imgmean.storage.roots import Roots, StrPath


def recognise(candidate: Candidate) -> "FolderSource | None":
    selection = Selection.of(candidate.options)
    source = FolderSource(candidate.name, candidate.path, candidate.roots, selection)
    if not candidate.path.is_dir():
        return source if is_image_file(candidate.start) else None
    # The walk finds any databases that lie beyond these first entries.
    with candidate.roots.listing(candidate.path) as entries:
        folders = [
            entry
            for entry in islice(entries, GLANCED_ENTRIES)
            if entry.is_dir(follow_symlinks=False) and not selection.excludes(f"{entry.name}/")
        ]
        are_databases = overlapped(looks_like_database, folders)
        source.refuse_databases(entry.name for entry in compress(folders, are_databases))
    return source if Tree(source.name, source.path, source.roots, selection).glance() else None


def looks_like_database(folder: StrPath) -> bool:
    return any(os.path.lexists(os.path.join(folder, each)) for each in DATABASE_FILES)


@dataclass(frozen=True)
class FolderSource(FilesSource[Entry, Tree | None]):
    """The images in the folder `path`, or the single image at `path`, which has no tree."""

    roots: Roots
    selection: Selection = Selection()
    label: str | None = None  # for the images directly in the folder
    format = "image folder"
    kind = "folder"

    def list_afresh(self) -> tuple[FileSet, Tree | None]:
        if not self.path.is_dir():
            return FileSet([str(self.path)]), None
        tree = self._walk_with(WatchedSelection.over(self.selection))
        return self._files_in(tree), tree

    def refuse_databases(self, names: Iterable[str]) -> None:
        """If the folder holds databases, the user almost surely meant one, and not any images."""
        if not self.selection.include and (databases := sorted(set(names))):
            raise UnknownFormatError(
                f"{self.name}: this folder is not itself a dataset.\n"
                f"Name one of the databases in it: {', '.join(databases[:5])}."
            )

    def owns(self, real_path: Path) -> bool:
        if real_path == self.path or not (is_image(real_path.name) and self.path.is_dir()):
            return real_path == self.path
        files, tree = self.kept or (None, None)
        tree = tree or Tree(self.name, self.path, self.roots, self.selection).walk()
        return tree.would_take(real_path) or (files or self._files_in(tree)).includes(real_path)

    def plainly_owns(self, real_path: Path) -> bool:
        return real_path == self.path or (
            is_image(real_path.name)
            and real_path.is_relative_to(self.path)
            and self.selection.reaches(str(real_path.relative_to(self.path)))
        )

    def snapshot(self, scratch: Path) -> FilesSnapshot[Entry]:
        return with_pattern_notes(self.name, self.member_snapshot(scratch))

    def member_snapshot(self, scratch: Path) -> FilesSnapshot[Entry]:
        files, tree = self.listing()
        if not tree:
            if not self.selection.takes(self.path.name):
                raise self.selection.nothing_left(self.name)
            only: list[Entry] = [(self.path.name, self.label)]
            snapshot = FilesSnapshot(self.roots, self.path.parent, only, files)
            snapshot.unmatched = unmatched_in_list(
                self.selection, [self.path.name], str, self.roots
            )
            return snapshot
        assert isinstance(tree.selection, WatchedSelection)
        unmatched = unmatched_in_folder(self, self.roots, tree.selection, self._walk_with)
        if tree.images and not self.selection.answers_all:
            _ask_about(tree)
        elif self.selection and not tree.images:
            raise self.selection.nothing_left(self.name)
        elif not tree.images:
            refuse_folder(Candidate(self.name, self.path, self.roots, Options()))
            raise EmptyDatasetError(f"{self.name}: this folder holds no images.")
        entries: list[Entry] = []
        for prefix, names in tree.images.items():
            label = printable(prefix.partition("/")[0]) or self.label
            entries += [(prefix + name, label) for name in names]
        snapshot = FilesSnapshot(self.roots, self.path, entries, files)
        snapshot.passed_over, snapshot.unmatched = tree.passed_over, unmatched
        return snapshot

    def read(self, shard: Entries) -> Generator[Record]:
        top, entries = shard
        return image_records(self.roots, f"{top}/".__add__, entries)

    def _walk_with(self, selection: Selection) -> Tree:
        """Raises for a missing folder, so that a schedule sees it in the fingerprint."""
        tree = Tree(self.name, self.path, self.roots, selection).walk()
        self.refuse_databases(tree.databases)
        tree.refuse_missing_folders()
        return tree

    def _files_in(self, tree: Tree) -> FileSet:
        return FileSet(tree.paths(f"{self.path}/"))


def _ask_about(tree: Tree) -> None:
    """Raises UndeclaredError if the folder has two likely readings."""
    # Every list passes through `recognise` above, and is spared these imports.
    from imgmean.sources.images.questions import bands, data_files, masks

    tree.refuse_shared_folders()
    for kind in (masks.question, bands.question, data_files.question):
        if question := kind(tree):
            raise UndeclaredError(f"{tree.name}: {question}")


@dataclass(frozen=True)
class ImageFilesSource(FilesSource[Entry, None]):
    """Image files that were named one by one, relative to the folder `path`.

    They have no labels.
    """

    roots: Roots
    given: tuple[str, ...]
    selection: Selection = Selection()
    format = "image files"
    kind = "images"

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(filter(self.selection.reaches, self.given)) if self.selection else self.given

    def owns(self, real_path: Path) -> bool:
        return self.listing()[0].includes(real_path)

    def list_afresh(self) -> tuple[FileSet, None]:
        folder = os.path.join(self.path, "")
        return FileSet([each if each[0] == "/" else folder + each for each in self.names]), None

    def snapshot(self, scratch: Path) -> FilesSnapshot[Entry]:
        if self.selection and not self.names:
            raise self.selection.nothing_left(self.name)
        entries: list[Entry] = [(name, None) for name in self.names]
        snapshot = FilesSnapshot(self.roots, self.path, entries, self.listing()[0])
        snapshot.passed_over = len(self.given) - len(entries)
        locate = partial(os.path.join, self.path)
        snapshot.unmatched = unmatched_in_list(self.selection, self.given, locate, self.roots)
        return snapshot

    def read(self, shard: Entries) -> Generator[Record]:
        base, entries = shard
        return image_records(self.roots, partial(os.path.join, base), entries)
