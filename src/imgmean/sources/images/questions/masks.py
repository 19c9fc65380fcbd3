"""Finds masks or label images that lie beside the images they describe."""

from collections.abc import Sequence

from imgmean.core.errors import printable
from imgmean.sources.images.questions.mask_pairs import find_pair
from imgmean.sources.images.questions.mask_patterns import patterns_for_masks
from imgmean.sources.images.questions.mask_words import (
    IMAGES,
    MASK,
    MAY_BE_A_CLASS,
    SEPARATORS,
    WORN_OR_NOT,
)
from imgmean.sources.images.questions.samples import (
    Pair,
    look_at,
    sampled_names,
    spread,
    starting_with,
    stem_of,
)
from imgmean.sources.images.selection import Selection
from imgmean.sources.images.tree import Tree

_FOLDERS_TRIED, _MASKS_TRIED, _PAIRS_DECODED = 12, 8, 3
_FOLDERS_SEARCHED, _FEW_SIBLINGS = 200, 4


def question(tree: Tree) -> str | None:
    prefixes = sorted(tree.images)
    pair = _in_folders(tree, prefixes) or _in_names(tree) or find_pair(tree, prefixes)
    return pair and _ask(tree, pair)


def _in_folders(tree: Tree, prefixes: list[str]) -> Pair | None:
    names = {name for prefix in prefixes for name in prefix.split("/")}
    if not (mask_names := {name for name in names if MASK.search(name)}):
        return None
    folders = set()
    for prefix in prefixes:
        parts = prefix.split("/")
        folders |= {
            ("".join(f"{part}/" for part in parts[:depth]), name)
            for depth, name in enumerate(parts)
            if name in mask_names
        }
    for parent, name in spread(sorted(folders), _FOLDERS_TRIED):
        if pair := _pair_beside(tree, prefixes, parent, name):
            return pair
    return None


def _pair_beside(tree: Tree, prefixes: list[str], parent: str, name: str) -> Pair | None:
    """Returns an image and its mask, if the folder `name` holds masks and is not a class."""
    siblings: dict[str, list[str]] = {}
    for prefix in starting_with(prefixes, parent):
        siblings.setdefault(_child(parent, prefix), []).append(prefix)
    if any(map(WORN_OR_NOT.search, siblings)):
        return None
    masks = [
        (prefix, file)
        for prefix in spread(siblings[name], _MASKS_TRIED)
        for file in spread(tree.images[prefix], -(-_MASKS_TRIED // len(siblings[name])))
    ]
    others = [each for each in siblings if not MASK.search(each)]
    named = [each for each in others if IMAGES.search(each)]
    others = list(spread(others, _FOLDERS_SEARCHED))
    folders = [prefix for each in named or others for prefix in siblings[each]]
    pairs = []
    for prefix, file in masks:
        core = _core(file)
        twins = (parent + each + prefix.removeprefix(parent + name) for each in named or others)
        tried = [*filter(tree.images.__contains__, twins), *spread(folders, _FOLDERS_SEARCHED)]
        found = (each + image for each in tried if (image := _image_of(tree.images[each], core)))
        if match := next(found, None):
            pairs.append((match, prefix + file))
    if 2 * len(pairs) >= len(masks):
        # Among classes, "mirror_image" or "mask_images" proves nothing.
        is_plain = bool(named) and len(others) <= _FEW_SIBLINGS and not IMAGES.search(name)
        is_likely = is_plain or _look_like_masks(tree, pairs, name)
    elif named:  # each object may have a mask of its own, under a name of its own
        pairs = [(folders[0] + tree.images[folders[0]][0], "".join(mask)) for mask in masks]
        is_likely = _look_like_masks(tree, pairs, name)
    else:
        return None
    return pairs[0] if is_likely and not tree.selection.names_each(*pairs[0]) else None


def _in_names(tree: Tree) -> Pair | None:
    for prefix, sample in sampled_names(tree):
        names, pairs = tree.images[prefix], []
        for name in sample:
            if (word := MASK.search(stem_of(name))) and not WORN_OR_NOT.search(name):
                before, after = name[: word.start()], stem_of(name)[word.end() :]
                cores = [f"{before}{each}{after}" for each in ("image", "img")]
                cores.append(_core(name))
                if image := next(filter(None, (_image_of(names, each) for each in cores)), None):
                    pairs.append((prefix + image, prefix + name))
        if 8 * len(pairs) < len(sample) or tree.selection.names_each(*pairs[0]):
            continue
        image, mask = (path.removeprefix(prefix) for path in pairs[0])
        # "cat_mask_1" and "cat_hat_1" share their start too, but are not an image and its mask.
        is_plain = stem_of(image) == _core(mask) or IMAGES.search(image)
        if is_plain or _look_like_masks(tree, pairs, "mask"):
            return pairs[0]
    return None


def _core(mask: str) -> str:
    """Returns what a mask's name has in common with its image's name."""
    stem = stem_of(mask)
    if word := MASK.search(stem):
        return stem[: word.start()].rstrip(SEPARATORS) or stem[word.end() :].lstrip(SEPARATORS)
    return stem.removesuffix("_L")  # CamVid's suffix


def _image_of(names: Sequence[str], core: str) -> str | None:
    """Returns the name that is `core`, perhaps with a suffix, and is not a mask's."""
    for separator in "._-" if core else "":
        for name in starting_with(names, core + separator, 4):
            if not (MASK.search(name) or WORN_OR_NOT.search(name)):
                return name
    return None


def _look_like_masks(tree: Tree, pairs: list[Pair], name: str) -> bool:
    """Whether the supposed masks differ from their images as masks do. A class's files do not."""
    word = MASK.search(name)
    may_be_a_class = bool(word and MAY_BE_A_CLASS.fullmatch(word[0]))
    votes = []
    for image_path, mask_path in spread(pairs, _PAIRS_DECODED):
        if not (mask := look_at(tree, mask_path)):
            votes.append(not may_be_a_class)
        elif not (image := look_at(tree, image_path)):
            votes.append(mask.is_flat)
        else:
            is_flatter = mask.is_flat and not (image.is_flat and may_be_a_class)
            votes.append(is_flatter or (mask.is_grey and not image.is_grey))
    return 2 * sum(votes) > len(votes)


def _child(parent: str, path: str) -> str:
    """Returns the folder in `parent` that holds the path, or "" if `parent` itself holds it."""
    name, is_folder, _ = path.removeprefix(parent).partition("/")
    return name if is_folder else ""


def _ask(tree: Tree, pair: Pair) -> str:
    """The images are chosen by `exclude`, so that those in a place not foreseen are still read."""
    patterns, paths = patterns_for_masks(tree, pair), tree.paths()
    masks = sum(map(Selection(tuple(patterns)).includes, paths))
    for_images, for_masks = (
        " with ".join(f'`{option}="{each}"`' for each in patterns)
        for option in ("exclude", "include")
    )
    # A further `include` would add to the one that was given, and not narrow it.
    note = "in place of the present `include`" if tree.selection.include else f"{masks:,} files"
    return (
        f"masks seem to lie beside the images: {printable(pair[1])} beside {printable(pair[0])}.\n"
        f"Pass {for_images} for the images ({len(paths) - masks:,} of {len(paths):,} files), "
        f'{for_masks} for the masks ({note}), or `include="*"` for all files together.'
    )
