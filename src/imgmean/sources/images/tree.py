"""The walk through a folder of images, which reads each real folder once."""

import os
import re
import sys
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from imgmean.core.errors import (
    ImgmeanError,
    SourceNotFoundError,
    UndeclaredError,
    brief_names,
    printable,
)
from imgmean.records.formats.table import IMAGE_ENDINGS
from imgmean.sources.images.selection import Selection, literal
from imgmean.storage.files import reading
from imgmean.storage.overlap import overlapped
from imgmean.storage.roots import Roots

ARCHIVE_ENDINGS = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst", ".7z")
DATA_ENDINGS = (
    *(".npy", ".npz", ".h5", ".hdf5", ".hdf", ".he5", ".nc", ".mat", ".mdb", ".ldb", ".parquet"),
    *(".arrow", ".tfrecord", ".tfrecords", ".tfrec", ".rec", ".beton", ".mds", ".nii", ".nii.gz"),
    *(".dcm", ".fits", "-ubyte", "-ubyte.gz", *ARCHIVE_ENDINGS),
)
_DOCUMENT_ENDINGS = (
    *(".txt", ".md", ".rst", ".pdf", ".html", ".json", ".jsonl", ".xml", ".yaml", ".yml", ".toml"),
    *(".py", ".pyc", ".sh", ".ipynb", ".log", ".prototxt", ".binaryproto", "readme", "license"),
)
DATABASE_FILES = ("data.mdb", "CURRENT")
# Recognising a folder looks at no more entries than this, so that it is quick for any folder.
GLANCED_ENTRIES = 256
_NUMBERED_SHARD = re.compile(r"-\d{5}-of-\d{5}$")
# A class may have a dot in its name ("st.bernard", "001.ak47"), so only known endings count.
_PLAINLY_A_FILE = re.compile(
    r"(readme|licen[cs]e|makefile)$|.*\.(txt|md|rst|[ct]sv|jsonl?|xml|ya?ml|toml|ini|cfg|log|html?"
    r"|pdf|py|sh|ipynb|pkl|pth?|ckpt|bin|db|gz|mp4|avi|prototxt|binaryproto|caffemodel|cache|lock)$"
)


def is_image(name: str) -> bool:
    return name.lower().endswith(IMAGE_ENDINGS)


def _is_data(name: str) -> bool:
    return name.lower().endswith(DATA_ENDINGS) or (
        "-of-" in name and bool(_NUMBERED_SHARD.search(name))
    )


class _Place(NamedTuple):
    prefix: str  # the path from the top, which is empty or ends in a slash
    real: str
    links: int  # how many links lead here


class _Contents(NamedTuple):
    """A folder's entries. Hidden ones are only counted."""

    images: list[str]
    others: list[tuple[str, bool, bool]]  # a name, whether it is a link, and whether a folder
    entries: int


class Tree:
    """What a walk has found. All paths are relative to the top."""

    def __init__(self, name: str, top: Path, roots: Roots, selection: Selection) -> None:
        self.name, self.top, self.roots, self.selection = name, top, roots, selection
        self.images: dict[str, list[str]] = {}  # the sorted names that are taken, by prefix
        self.data_files: list[str] = []  # files of other formats that may hold images
        self.unknown_files: list[str] = []  # the remaining files, other than documents
        self.databases: list[str] = []  # the folders at the top that look like one
        self.passed_over = 0
        self._entries_left = sys.maxsize
        self._has_left_out = False
        self._dangling: list[str] = []
        self._shared: list[tuple[str, str]] = []  # two prefixes of one folder, in two labels
        self._places: dict[str, list[_Place]] = {}  # by real path

    def walk(self) -> "Tree":
        deque(self._steps(), maxlen=0)
        self.images = dict(sorted(self.images.items(), key=lambda item: item[0].split("/")))
        return self

    def glance(self) -> bool:
        """Whether there may be an image. It walks only as far as the first sign of one."""
        self._entries_left = GLANCED_ENTRIES
        return any(
            self.images or self._has_left_out or self._dangling or not self._entries_left
            for _ in self._steps()
        )

    def paths(self, start: str = "") -> list[str]:
        return [f"{start}{prefix}{name}" for prefix, names in self.images.items() for name in names]

    def would_take(self, real_path: Path) -> bool:
        """Whether an image that is written there would join the dataset."""
        for folder in real_path.parents:
            if places := self._places.get(str(folder)):
                rest = str(real_path.relative_to(folder))
                return any(self.selection.reaches(place.prefix + rest) for place in places)
        return False

    def refuse_missing_folders(self) -> None:
        if missing := [link for link in self._dangling if self._is_wanted(link)]:
            raise SourceNotFoundError(
                f"{self.name}: a link leads nowhere, so images may be missing: "
                f"{printable(brief_names(missing))}.\nMount or mend what it points at, "
                f'or pass `exclude="/{literal(missing[0])}"`.'
            )

    def refuse_shared_folders(self) -> None:
        for first, second in self._shared:
            if any(prefix.startswith(first) for prefix in self.images):
                one, other = first.rstrip("/"), second.rstrip("/")
                raise UndeclaredError(
                    f"{self.name}: {printable(one)} and {printable(other)} lead to one folder, "
                    f'so its images have two labels.\nPass `exclude="/{literal(other)}"` to keep '
                    f'the first, or `exclude="/{literal(one)}"` to keep the second.'
                )

    def _is_wanted(self, link: str) -> bool:
        """Whether `include` would take images from the link, if it were like the other folders."""
        depth = link.count("/") + 1
        examples = ((prefix + names[0]).split("/") for prefix, names in self.images.items())
        tails = ("/".join(parts[depth:] or parts[-1:]) for parts in examples)
        return not self.images or any(self.selection.includes(f"{link}/{each}") for each in tails)

    def _steps(self) -> Iterator[None]:
        """Lists one folder in each step. Links wait, so that a folder's real place comes first."""
        linked = deque([_Place("", str(self.top), 0)])
        while linked:
            if not self._claim(top := linked.popleft()):
                continue
            pending = [overlapped(self._read, [top])]  # the folders still to come at each depth
            while pending:
                if not (found := next(pending[-1], None)):
                    pending.pop()
                elif (place := found[0]) is top or self._claim(place):
                    inner = self._take(*found)
                    linked += (each for each in inner if each.links > place.links)
                    below = [each for each in inner if each.links == place.links]
                    pending.append(overlapped(self._read, below))
                    yield

    def _claim(self, place: _Place) -> bool:
        """Whether to list the folder. A second listing serves a link that only `include` names."""
        earlier, includes = self._places.setdefault(place.real, []), self.selection.includes
        is_included = includes(place.prefix)
        if not earlier or (is_included and not any(includes(each.prefix) for each in earlier)):
            earlier.append(place)
            return True
        first = earlier[-1]
        has_two_labels = first.prefix.partition("/")[0] != place.prefix.partition("/")[0]
        if has_two_labels and first.links == place.links and is_included == includes(first.prefix):
            self._shared.append((first.prefix, place.prefix))
        return False

    def _read(self, place: _Place) -> tuple[_Place, _Contents | ImgmeanError]:
        """Lists a folder, perhaps ahead of its turn and in another thread."""
        images, others, count = [], [], 0
        try:
            with reading(self.name), self.roots.listing(place.real) as entries:
                for entry in islice(entries, self._entries_left):
                    count += 1
                    if (name := entry.name).startswith("."):
                        continue
                    is_folder = entry.is_dir(follow_symlinks=False)
                    if is_image(name) and not is_folder:
                        images.append(name)  # a link is checked against the roots when it is read
                    else:
                        others.append((name, entry.is_symlink(), is_folder))
        except ImgmeanError as error:
            return place, error
        return place, _Contents(images, others, count)

    def _take(self, place: _Place, contents: _Contents | ImgmeanError) -> list[_Place]:
        """Records a folder's files, and returns the folders in it."""
        if isinstance(contents, ImgmeanError):
            raise contents
        (names, others, count), inner = contents, []
        for name, is_link, is_folder in others:
            if is_link or is_folder:
                if self.selection.excludes(f"{place.prefix}{name}/"):
                    self._has_left_out = True
                    continue
                if folder := self._as_folder(place, name, is_link):
                    inner.append(folder)
                    continue
            if name in DATABASE_FILES and place.prefix.count("/") == 1 and not place.links:
                self.databases.append(place.prefix[:-1])
            is_document = name.lower().endswith(_DOCUMENT_ENDINGS)
            if not is_document and self.selection.takes(path := place.prefix + name):
                (self.data_files if _is_data(name) else self.unknown_files).append(path)
        self._entries_left = max(self._entries_left - count, 0)
        if self.selection:
            self._has_left_out |= bool(names)
            names = [name for name in names if self.selection.takes(place.prefix + name)]
        if (first := self._places[place.real][0]) is not place:
            names = list(set(names).difference(self.images.get(first.prefix, ())))
            count = len(inner)  # the first listing has counted the files
        self.passed_over += count - len(inner) - len(names)
        if names:
            self.images[place.prefix] = sorted(names)
        return sorted(inner)

    def _as_folder(self, parent: _Place, name: str, is_link: bool) -> _Place | None:
        path, real = parent.prefix + name, os.path.join(parent.real, name)
        if not is_link:
            is_private = real == str(self.roots.private)
            return None if is_private else _Place(f"{path}/", real, parent.links)
        if self.roots.allowed:
            self.roots.resolve(real)  # the link is refused whether or not anything is there
        if os.path.isdir(real):
            return _Place(f"{path}/", str(self.roots.resolve(real)), parent.links + 1)
        is_file = _is_data(name) or _PLAINLY_A_FILE.match(name.lower())
        if not (is_file or os.path.exists(real)):
            self._dangling.append(path)
        return None
