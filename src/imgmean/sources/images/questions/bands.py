"""Finds images that are stored as one file for each band."""

import re
from itertools import islice, pairwise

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
_NUMBERED = r"b0\d|b1[0-2]|b8a|(?:band|ch|channel)_?\d{1,3}"
_BANDS = rf"B\d\d?|(?i:{_NUMBERED}|red|green|blue|yellow|rgb|{_NOT_COLORS})"
_IN_A_FOLDER = re.compile(rf"(?<![A-Za-z\d])(?:{_BANDS})(?![A-Za-z\d])")
# These name many things, so they count only in a file's name. A bare "b1", and "w1" for a
# microscope's wavelength, count only in the name of a TIFF file.
_SHORT_BANDS = r"[RGBrgb]|(?<=[_.-])b\d|[bw]\d(?=.*\.(?i:tif))"
# Sentinel-2 puts the resolution after the band.
_IN_A_NAME = re.compile(rf"(?<![A-Za-z\d])(?:{_BANDS}|{_SHORT_BANDS})(?:_\d\dm)?(?=[_. -])")
_ROW_B = re.compile(r"[Bb](\d*)")
_NAMES_TRIED, _BANDS_TRIED, _FOLDERS_TRIED, _SCENES_DECODED = 12, 32, 4, 3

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
        named = list(filter(_IN_A_NAME.search, sample))
        seen = dict.fromkeys(band for name in named for band in _IN_A_NAME.findall(name))
        bands, tried, found = list(seen)[:_BANDS_TRIED], spread(named, _NAMES_TRIED), []
        for name in tried:
            scenes = ((_scene(tree, prefix, at, bands), at) for at in _IN_A_NAME.finditer(name))
            found += [(scene, at) for scene, at in scenes if scene][-1:]
        is_common = 4 * len(found) * len(named) >= len(sample) * len(tried)
        if is_common and _are_bands(tree, [scene for scene, _ in found]):
            scene, band = found[0]
            start = max(band.start() - 1, 0)
            return (
                scene,
                f"{'*' * bool(band.start())}{literal(band.string[start : band.end() + 1])}*",
            )
    return None


def _first_with_bands(tree: Tree) -> list[tuple[str, list[str]]]:
    """Returns a few folders at most, since each may have files decoded."""
    samples = (each for each in sampled_names(tree) if _IN_A_NAME.search("/".join(each[1])))
    return list(islice(samples, 4))


def _scene(tree: Tree, prefix: str, band: re.Match[str], bands: list[str]) -> Scene | None:
    """Returns the files whose names differ from this one's only in the band, if there are any."""
    before, after = band.string[: band.start()], stem_of(band.string)[band.end() :] + "."
    scene = {
        each: prefix + name
        for each in bands
        for name in starting_with(tree.images[prefix], before + each + after, 1)
    }
    # Single letters name many things, such as the right eye, so all three must be there.
    letters = {each.upper() for each in scene if len(each) == 1}
    if len(scene) < 2 or 0 < len(letters) < 3:
        return None
    return None if _is_a_numbering(tree, prefix, before, scene) else scene


def _is_a_numbering(tree: Tree, prefix: str, before: str, scene: Scene) -> bool:
    """Whether B02 is a well of a plate or a letter's picture, which A02 or C02 nearby shows."""
    numbers = [row[1] for band in scene if (row := _ROW_B.fullmatch(band))][:3]
    # A bare A may be the alpha band.
    starts = [before + row + each for each in numbers for row in ("ACac" if each else "Cc")]
    starts = [start + separator for start in starts for separator in "_.- "]
    folders = {prefix, *(re.sub(r"(?i)(?<![a-z])b(?![a-z])", row, prefix) for row in "ACac")}
    folders.update(islice(tree.images, _FOLDERS_TRIED))
    listings = (tree.images.get(each, ()) for each in folders)
    return any(starting_with(names, start, 1) for names in listings for start in starts)


def _in_folders(tree: Tree) -> tuple[Scene, str] | None:
    scenes: dict[str, Scene] = {}
    for prefix, names in tree.images.items():
        if band := _IN_A_FOLDER.search(prefix):
            path = prefix + names[0]
            scenes.setdefault(_IN_A_FOLDER.sub("", stem_of(path)), {})[band[0]] = path
    found = [scene for scene in scenes.values() if _are_alike(tree, scene)]
    if 2 * sum(map(len, found)) <= len(tree.images) or not _are_bands(tree, found):
        return None
    name, path = next(iter(found[0].items()))
    return found[0], f"{literal(next(part for part in path.split('/') if name in part))}/"


def _are_alike(tree: Tree, scene: Scene) -> bool:
    """Folders of bands hold about as many files as each other, which classes need not."""
    counts = sorted(len(tree.images[path[: path.rfind("/") + 1]]) for path in scene.values())
    return any(10 * fewer >= 9 * more for fewer, more in pairwise(counts))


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
