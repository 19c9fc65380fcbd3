"""Finds masks by their pixels, where files pair up by name or by number."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice

from imgmean.sources.images.questions.mask_words import HINT, MAY_BE_A_CLASS, WORN_OR_NOT
from imgmean.sources.images.questions.samples import (
    Pair,
    common_start,
    look_at,
    series_of,
    shortened,
    spread,
    starting_with,
    stem_of,
)
from imgmean.sources.images.tree import Tree

_FOLDERS, _NEIGHBOURS, _NAMES, _NAMES_IN_LARGEST = 12, 3, 16, 192
_SERIES_TRIED, _SERIES_DECODED, _PAIRS_DECODED, _MAX_PARTNERS = 16, 6, 3, 4
_LOSSY_ENDINGS = (".jpg", ".jpeg")
_NUMBER = re.compile(r"\d(?:.*\d)?")


def find_pair(tree: Tree, prefixes: list[str]) -> Pair | None:
    """Returns a photo and its mask. `prefixes` are the tree's folders, sorted."""
    search = _Search(tree, prefixes)
    paired = (each for each in search.suspects() if any(map(search.partners, each)))
    return next(filter(None, map(search.pair_in, islice(paired, _SERIES_DECODED))), None)


class _Search:
    def __init__(self, tree: Tree, prefixes: list[str]) -> None:
        self.tree, self.prefixes = tree, prefixes
        self.look = cache(partial(look_at, tree))
        self.partners = cache(self._partners)
        self.heads: dict[str, list[str]] = {}  # what stands before the numbers, by folder
        self.series: list[list[str]] = []
        largest = max(tree.images, key=lambda prefix: len(tree.images[prefix]))
        # Folders of images and of masks often alternate, so even steps could meet only one kind.
        starts = spread(range(len(prefixes)), _FOLDERS)
        self.folders = [prefix for start in starts for prefix in prefixes[start : start + 2]]
        self.folders = list(dict.fromkeys([largest, *self.folders]))
        for prefix in self.folders:
            self._sample(prefix, _NAMES_IN_LARGEST if prefix == largest else _NAMES)

    def _sample(self, prefix: str, count: int) -> None:
        names, series = self.tree.images[prefix], dict[tuple[str, str], list[str]]()
        for start in spread(range(0, len(names), 4), count // 4):
            for name in names[start : start + 4]:
                series.setdefault(series_of(name), []).append(prefix + name)
        self.heads[prefix] = list(dict.fromkeys(head for head, _ in series))[:_MAX_PARTNERS]
        self.series += sorted(series.values(), key=len, reverse=True)[:_SERIES_DECODED]

    def suspects(self) -> list[list[str]]:
        """Returns a few files of each series that may be masks, the likeliest first."""
        hinted, others = [], []
        for paths in self.series:
            if HINT.search(paths[0]):
                hinted.append(paths)
            elif not paths[0].lower().endswith(_LOSSY_ENDINGS):  # masks are seldom saved so
                others.append(paths)
        found = [*spread(hinted, _SERIES_DECODED), *others][:_SERIES_TRIED]
        return [list(spread(paths, _PAIRS_DECODED)) for paths in found]

    def pair_in(self, paths: list[str]) -> Pair | None:
        pairs = []
        for tried, path in enumerate(paths, 1):
            if image := self._photo_of(path):
                pairs.append((image, path))
            elif 2 * (tried - len(pairs)) >= len(paths):
                return None
        # Blank files alone may be a class, such as the empty tiles of a map.
        looks = (self.look(mask) for _, mask in pairs)
        if not any(look and not look.is_blank for look in looks):
            return None
        return None if self.tree.selection.names_each(*pairs[0]) else pairs[0]

    def _photo_of(self, path: str) -> str | None:
        partners = self.partners(path)
        if not (partners and (mask := self.look(path))):
            return None
        # Under a word that names no class, large even areas are enough, as in a cut-out photo.
        is_named = not all(map(MAY_BE_A_CLASS.fullmatch, _own_hints(path, partners[0])))
        if not (mask.is_flat or is_named):
            return None
        if mask.is_flat and _own_hints(path, partners[0]) and not self.look(partners[0]):
            return partners[0]  # it is too large to decode here, as only a photo would be
        photos = {each: look for each in partners if (look := self.look(each)) and look.is_photo}
        for image, look in photos.items():
            if _own_hints(path, image):
                if mask.is_flat or mask.evenness > look.evenness + 0.25:
                    return image
            # Several photos of one name are classes, and so are files of different sizes.
            elif len(photos) == 1 and mask.has_few_values and look.size == mask.size:
                return image
        return None

    def _partners(self, path: str) -> list[str]:
        """Returns the nearest files with this one's name or number, unless they are classes."""
        prefix, name = path[: path.rfind("/") + 1], path.rpartition("/")[2]
        levels: dict[tuple[int, int], list[str]] = {}
        is_hinted = bool(HINT.search(path))
        for folder in dict.fromkeys(self._around(prefix)):
            # The nearest folder may hold another kind of mask, so one without a hint comes first.
            hints = len(HINT.findall(folder)) if is_hinted else 0
            levels.setdefault((hints, -common_start([folder, path]).count("/")), []).append(folder)
        for _, folders in sorted(levels.items()):
            namesakes = (each for folder in folders for each in self._namesakes(folder, name))
            others = (each for each in namesakes if each != path)
            if found := list(islice(others, _MAX_PARTNERS + 1)):
                is_crowd = len(found) > _MAX_PARTNERS and not _own_hints(path, found[0])
                return [] if is_crowd or any(map(WORN_OR_NOT.search, [path, *found])) else found
        return []

    def _around(self, prefix: str) -> list[str]:
        """Returns the folder, its twins in other branches, its neighbours and the sampled ones."""
        parts, twins = prefix.split("/"), []
        for other in self.folders:
            depth = common_start([other, prefix]).count("/")
            twins.append("/".join([*other.split("/")[: depth + 1], *parts[depth + 1 :]]))
        place = bisect_left(self.prefixes, prefix)
        near = self.prefixes[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS + 1]
        return [prefix, *filter(self.tree.images.__contains__, twins), *near, *self.folders]

    def _namesakes(self, folder: str, name: str) -> Iterator[str]:
        names, stem = self.tree.images[folder], stem_of(name)
        starts = [f"{each}." for each in shortened(stem)]
        if number := _NUMBER.search(stem):
            heads = self.heads.get(folder) or [series_of(names[0])[0]]
            starts += (head + number[0] + each for head in heads for each in "._")
        found = (each for start in starts for each in starting_with(names, start, _MAX_PARTNERS))
        return (folder + each for each in dict.fromkeys(found))


def _own_hints(mask: str, image: str) -> set[str]:
    return set(HINT.findall(mask)).difference(HINT.findall(image))
