"""Finds patterns for all the masks of a tree, once one mask and its image are known.

A question is certain by then, so this may take a pass over all names.
"""

import re
from collections.abc import Sequence
from functools import cache, partial

from imgmean.sources.images.questions.mask_words import HINT, SEPARATORS
from imgmean.sources.images.questions.samples import Pair, look_at, series_of, spread, stem_of
from imgmean.sources.images.selection import Selection, literal
from imgmean.sources.images.tree import Tree

_SERIES_TRIED, _SERIES_CHECKED, _FILES_DECODED, _MAX_PATTERNS = 24, 6, 3, 8
_DIGITS = re.compile(r"\d+")

Series = list[str]  # the paths of files whose folders and names differ only in their numbers


def patterns_for_masks(tree: Tree, pair: Pair) -> list[str]:
    judge = _Judge(tree, pair)
    # A single flat picture with a name of its own is likelier a diagram than a mask.
    left = [each for each in judge.series if len(each) > 1 or judge.is_hinted(each[0])]
    left.sort(key=lambda each: (not judge.is_hinted(each[0]), -len(each)))
    patterns, mask = list[str](), pair[1]
    for _ in range(_MAX_PATTERNS):
        pattern = judge.pattern_for(mask)
        takes = Selection((pattern,)).includes
        patterns.append(pattern)
        left = [each for each in left if not takes(each[0])]
        if not (found := next(filter(judge.are_masks, left[:_SERIES_TRIED]), None)):
            break
        mask = found[0]
    # The last pattern may be so wide that it makes earlier ones needless.
    ends = [path for each in judge.series for path in _ends(each) if not takes(path)]
    needed = [each for each in patterns[:-1] if any(map(Selection((each,)).includes, ends))]
    return [*needed, pattern]


class _Judge:
    """Tells masks from images by comparing them with the known pair."""

    def __init__(self, tree: Tree, pair: Pair) -> None:
        self.image, self.mask = pair
        self.look = cache(partial(look_at, tree))
        self.image_words = set(HINT.findall(self.image))
        self.pixels_tell = bool(self._looks_like_a_mask(self.mask, is_hinted=True))
        series: dict[tuple[str, str, str], Series] = {}
        for prefix, names in tree.images.items():
            folder = _DIGITS.sub("0", prefix)
            for name in names:
                series.setdefault((folder, *series_of(name)), []).append(prefix + name)
        self.series = list(series.values())

    def is_hinted(self, path: str) -> bool:
        return not self.image_words.issuperset(HINT.findall(path))

    def are_masks(self, paths: Sequence[str]) -> bool:
        is_hinted = self.is_hinted(paths[0])
        tried = spread(paths, _FILES_DECODED) if self.pixels_tell else []
        looks = (self._looks_like_a_mask(path, is_hinted) for path in tried)
        votes = [each for each in looks if each is not None]
        if not votes:
            return is_hinted
        return 2 * sum(votes) > len(votes) if is_hinted else all(votes)

    def _looks_like_a_mask(self, path: str, is_hinted: bool) -> bool | None:
        image, look = self.look(self.image), self.look(path)
        if not (image and look):
            return None
        if not is_hinted:  # a blank file may as well be an empty tile
            return None if look.is_blank else look.has_few_values and image.is_photo
        return (look.is_flat and not image.is_flat) or (look.is_grey and not image.is_grey)

    def pattern_for(self, mask: str) -> str:
        """Returns the widest pattern that takes the mask and no images, by a word if possible."""
        for patterns in (_by_words(mask), _by_parts(mask), _by_place(mask)):
            if counts := {each: count for each in patterns if (count := self._masks_in(each))}:
                return max(counts, key=counts.__getitem__)
        return f"/{literal(mask)}"

    def _masks_in(self, pattern: str) -> int:
        """Returns about how many files the pattern takes, or 0 if images are among them."""
        takes = Selection((pattern,)).includes
        if takes(self.image):
            return 0
        taken = [list(filter(takes, each)) for each in self.series if any(map(takes, _ends(each)))]
        # Images are likeliest to hide among the series that no word marks.
        doubtful = [each for each in taken if not self.is_hinted(each[0])]
        checked = [*spread(doubtful, _SERIES_TRIED), *spread(taken, _SERIES_CHECKED)]
        is_clean = all(self.mask in each or self.are_masks(each) for each in checked)
        return sum(map(len, taken)) if is_clean else 0


def _ends(paths: Series) -> set[str]:
    return {paths[0], paths[len(paths) // 2], paths[-1]}


def _by_words(path: str) -> list[str]:
    *folders, name = path.split("/")
    patterns = []
    for folder in folders:
        if word := HINT.search(folder):
            patterns += [f"{literal(folder)}/", f"*{word[0]}*/"]
    for word in HINT.finditer(stem_of(name)):
        before = name[: word.start()]
        start = "*" * bool(before) + before[-1:] * before.endswith(tuple(SEPARATORS)) + word[0]
        patterns += [f"{start}.*"] * (word.end() == len(stem_of(name))) + [f"{start}*"]
    return patterns


def _by_parts(path: str) -> list[str]:
    *folders, name = path.split("/")
    head, tail = series_of(name)
    patterns = [f"{literal(each)}/" for each in folders]
    patterns += [_DIGITS.sub("*", each) for each in patterns if re.search("[A-Za-z]", each)]
    patterns += [f"{literal(head)}*"] * bool(head)
    return patterns + [f"*{literal(tail)}"] * bool(stem_of(tail))


def _by_place(path: str) -> list[str]:
    folder, slash, name = path.rpartition("/")
    head, tail = series_of(name)
    place, ending = f"/{literal(folder + slash)}", literal(name.rpartition(".")[2])
    patterns = [f"{place}*.{ending}", f"*.{ending}", f"{place}{literal(head)}*{literal(tail)}"]
    return [*patterns, _DIGITS.sub("*", literal(name))]
