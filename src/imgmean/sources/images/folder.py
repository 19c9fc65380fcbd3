"""A folder of images, at any depth. The folders at its top are the labels."""

import os
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from pathlib import Path

from imgmean.core.batches import Record
from imgmean.core.errors import UnknownFormatError, printable
from imgmean.records.formats.table import IMAGE_ENDINGS, is_image_file
from imgmean.sources.base import Source
from imgmean.sources.candidate import Candidate
from imgmean.sources.images.files import FilesSnapshot, file_reader
from imgmean.sources.images.image_list import Entries, Entry, image_record
from imgmean.storage.files import fingerprint_of, is_among, reading
from imgmean.storage.roots import Roots, StrPath


def recognise(candidate: Candidate) -> "FolderSource | None":
    source = FolderSource(candidate.name, candidate.path, candidate.roots)
    if not candidate.path.is_dir():
        return source if is_image_file(candidate.start) else None
    # If the folder holds databases, the user almost surely meant one of them, not any images.
    with candidate.roots.listing(candidate.path) as entries:
        databases = sorted(
            entry.name
            for entry in entries
            if entry.is_dir(follow_symlinks=False) and looks_like_database(entry.path)
        )
    if databases:
        raise UnknownFormatError(
            f"{candidate.name}: this folder is not itself a dataset.\n"
            f"Name one of the databases in it: {', '.join(databases[:5])}."
        )
    return source if source.has_an_image() else None


def looks_like_database(folder: StrPath) -> bool:
    return any(os.path.lexists(os.path.join(folder, each)) for each in ("data.mdb", "CURRENT"))


@dataclass(frozen=True)
class FolderSource(Source[Entries]):
    """The images in the folder `path`, or the single image at `path`."""

    roots: Roots
    label: str | None = None  # for the images directly in the folder
    format = "image folder"

    def has_an_image(self) -> bool:
        return any(self._walk())

    def owns(self, real_path: Path) -> bool:
        if real_path == self.path or not _is_image(real_path.name):
            return real_path == self.path
        # Writing an image there would add it to the dataset, also below a linked folder.
        files = self.files()
        folders = {
            os.path.realpath(each) for each in {str(self.path), *map(os.path.dirname, files)}
        }
        is_inside = self.path.is_dir() and any(map(real_path.is_relative_to, folders))
        return is_inside or is_among(real_path, files)

    def fingerprint(self) -> str:
        return fingerprint_of("folder", self.files())

    def snapshot(self, scratch: Path) -> FilesSnapshot[Entry]:
        found, top = list(self._walk()), self._top
        entries: list[Entry] = [(path, _label(path) or self.label) for path in found if path]
        snapshot = FilesSnapshot(self.roots, top, entries, [f"{top}/{path}" for path, _ in entries])
        snapshot.passed_over = len(found) - len(entries)
        return snapshot

    def read(self, shard: Entries) -> Generator[Record]:
        (top, entries), read = shard, file_reader(self.roots)
        return (image_record(read, f"{top}/{entry[0]}", entry) for entry in entries)

    @property
    def _top(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent

    def files(self) -> list[str]:
        top = self._top
        return [f"{top}/{path}" for path in self._walk() if path]

    def _walk(self) -> Iterator[str | None]:
        """Yields each image's relative path, and None for each entry that is passed over."""
        if not self.path.is_dir():
            yield self.path.name
            return
        pending: list[tuple[str, tuple[Path, ...]]] = [("", (self.path,))]
        while pending:
            prefix, (real, *above) = pending.pop()
            folders = []
            with reading(self.name), self.roots.listing(real) as entries:
                for entry in sorted(entries, key=lambda entry: entry.name):
                    if entry.name.startswith("."):
                        yield None
                    elif entry.is_symlink() and _is_image(entry.name):
                        yield prefix + entry.name  # it is checked against the roots when it is read
                    elif inner := self._as_folder(real, entry):
                        if inner not in (real, *above):  # a link back up would never end
                            folders.append((f"{prefix}{entry.name}/", (inner, real, *above)))
                    else:
                        yield prefix + entry.name if _is_image(entry.name) else None
            pending += reversed(folders)

    def _as_folder(self, parent: Path, entry: os.DirEntry[str]) -> Path | None:
        """Returns the entry's real path, if it is a folder to descend into."""
        if self.roots.allowed and entry.is_symlink():
            self.roots.resolve(parent / entry.name)  # refused whether or not anything is there
        if not entry.is_dir() or parent / entry.name == self.roots.private:
            return None
        return self.roots.resolve(parent / entry.name)


@dataclass(frozen=True)
class ImageFilesSource(Source[Entries]):
    """Image files that were named one by one, relative to the folder `path`.

    They have no labels.
    """

    roots: Roots
    names: tuple[str, ...]
    format = "image files"

    def owns(self, real_path: Path) -> bool:
        return is_among(real_path, self.files())

    def files(self) -> list[str]:
        return [os.path.join(self.path, name) for name in self.names]

    def fingerprint(self) -> str:
        return fingerprint_of("images", self.files())

    def snapshot(self, scratch: Path) -> FilesSnapshot[Entry]:
        entries: list[Entry] = [(name, None) for name in self.names]
        return FilesSnapshot(self.roots, self.path, entries, self.files())

    def read(self, shard: Entries) -> Generator[Record]:
        (base, entries), read = shard, file_reader(self.roots)
        return (image_record(read, os.path.join(base, entry[0]), entry) for entry in entries)


def _is_image(name: str) -> bool:
    return name.lower().endswith(IMAGE_ENDINGS)


def _label(path: str) -> str | None:
    folder, is_in_one, _ = path.partition("/")
    return printable(folder) if is_in_one else None
