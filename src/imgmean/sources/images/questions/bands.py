"""Finds images that are stored as one file for each band."""

import re

from imgmean.core.errors import brief_names, printable
from imgmean.sources.images.questions.samples import (
    look_at,
    sampled_names,
    spread,
    starting_with,
    stem_of,
)
from imgmean.sources.images.selection import literal
from imgmean.sources.images.tree import Tree

_NOT_COLORS = r"nir|swir_?\d{0,2}|rededge\d?|vv|vh|hh|hv|dapi|gfp"
_BANDS = (
    rf"B\d\d?|B8A|(?i:b0\d|b1[0-2]|b8a|band_?\d{{1,3}}|red|green|blue|yellow|rgb|{_NOT_COLORS})"
)
_ANYWHERE = re.compile(rf"(?<![A-Za-z\d])(?:{_BANDS})(?![A-Za-z\d])")
# Sentinel-2 puts the resolution after the band.
_AT_THE_END = re.compile(rf"(?<![A-Za-z\d])({_BANDS}|b\d(?=\.(?i:tif)))(?:_\d\dm)?\.\w+$")
_SCENES_DECODED = 3

Scene = dict[str, str]  # the paths of one image's files, by band


def question(tree: Tree) -> str | None:
    if not (found := _in_names(tree) or _in_folders(tree)):
        return None
    scene, pattern = found
    instead = " in place of the present patterns" if tree.selection.include else ""
    return (
        f"each image seems to have one file for each band: "
        f"{printable(brief_names(list(scene.values())))}.\n"
        f'Pass `include="{pattern}"`{instead} for one band, and likewise for each other band, '
        'or `include="*"` to pool all bands as grey images.'
    )


def _in_names(tree: Tree) -> tuple[Scene, str] | None:
    for prefix, sample in _first_with_bands(tree):
        scenes: dict[str, Scene] = {}
        for name in sample:
            if band := _AT_THE_END.search(name):
                scenes.setdefault(name[: band.start()], {})[band[1]] = prefix + name
        found = [
            scene
            for start, scene in scenes.items()
            if len(scene) > 1 and not _is_a_numbering(tree.images[prefix], start, scene)
        ]
        if 4 * sum(map(len, found)) >= len(sample) and _are_bands(tree, found):
            name = next(iter(found[0].values())).removeprefix(prefix)
            band = _AT_THE_END.search(name)
            start = max(band.start() - 1, 0) if band else 0
            return found[0], f"{'*' * bool(start)}{literal(stem_of(name)[start:])}.*"
    return None


def _first_with_bands(tree: Tree) -> list[tuple[str, list[str]]]:
    """Returns a few folders at most, since each may have files decoded."""
    samples = [each for each in sampled_names(tree) if any(map(_AT_THE_END.search, each[1]))]
    return samples[:4]


def _is_a_numbering(names: list[str], start: str, scene: Scene) -> bool:
    """Whether B02 is a well of a plate or the like, which A02 or C02 beside it shows."""
    numbers = [band[1:] for band in scene if band[0] in "Bb" and band[1:].isdigit()]
    return any(starting_with(names, start + row + each) for each in numbers for row in "ACac")


def _in_folders(tree: Tree) -> tuple[Scene, str] | None:
    scenes: dict[str, Scene] = {}
    for prefix, names in tree.images.items():
        if band := _ANYWHERE.search(prefix):
            path = prefix + names[0]
            scenes.setdefault(_ANYWHERE.sub("", stem_of(path)), {})[band[0]] = path
    found = [scene for scene in scenes.values() if len(scene) > 1]
    if 2 * sum(map(len, found)) <= len(tree.images) or not _are_bands(tree, found):
        return None
    name, path = next(iter(found[0].items()))
    return found[0], f"{literal(next(part for part in path.split('/') if name in part))}/"


def _are_bands(tree: Tree, scenes: list[Scene]) -> bool:
    """Bands are grey, which tells them from photos such as shirt_red and shirt_blue."""
    if tree.selection.names_each(*list(scenes[0].values())[:2]):
        return False
    for scene in spread(scenes, _SCENES_DECODED):
        if any(re.fullmatch(_NOT_COLORS, band.lower()) for band in scene):
            return True
        looks = (look_at(tree, path) for path in list(scene.values())[:2])
        if any(look and not look.is_grey for look in looks):
            return False
    return True
