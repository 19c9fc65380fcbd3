"""Finds masks or label images that lie beside the images they describe."""

import re
from collections import Counter
from collections.abc import Sequence

from imgmean.core.errors import printable
from imgmean.sources.images.questions.samples import (
    look_at,
    sampled_names,
    spread,
    starting_with,
    stem_of,
)
from imgmean.sources.images.selection import Selection, literal
from imgmean.sources.images.tree import Tree

_MASK_WORDS = (
    r"masks?|labels?|labelids|lbls?|annotations?|annots?|anns?|segmentations?|segs?|segmaps?"
    r"|gts?|gtfine|gtcoarse|ground[ _-]?truths?|trimaps?|mattes?|semantic|panoptic"
)
# A word ends at anything but a letter, or where a capital follows, as in "SegmentationClass".
_WORD = r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z])|(?<=train)|(?<=val)|(?<=test))(?i:{})(?![a-z])"
_MASK = re.compile(_WORD.format(_MASK_WORDS))
_IMAGES = re.compile(_WORD.format("images?|imgs?|jpegimages|pngimages|leftimg8bit"))
_WORN_OR_NOT = re.compile(r"(?i)(?<![a-z])(with|without|no|non|not|un)[ _-]?(mask|label)")
_MAY_BE_A_CLASS = re.compile(r"(?i)mask|label|gt|ann|matte|seg")
_SEPARATORS = "_-. "
_FOLDERS_TRIED, _MASKS_TRIED, _PAIRS_DECODED = 12, 8, 3
_FOLDERS_SEARCHED, _FEW_SIBLINGS = 200, 4

Pair = tuple[str, str]  # the paths of an image and its mask


def question(tree: Tree) -> str | None:
    return _about_folders(tree) or _about_names(tree)


def _about_folders(tree: Tree) -> str | None:
    prefixes = sorted(tree.images)
    names = {name for prefix in prefixes for name in prefix.split("/")}
    if not (mask_names := {name for name in names if _MASK.search(name)}):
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
            image, mask = pair
            sibling = _child(parent, image)
            masks = _pattern(parent, name, image)
            images = sibling and _pattern(parent, sibling, mask)
            # An `include` would drop the other splits where they lie side by side with this one.
            children = {_child(parent, each) for each in starting_with(prefixes, parent)}
            others = children - mask_names
            is_alone = len(others) == 1 or sum(bool(_IMAGES.search(each)) for each in others) == 1
            return _ask(tree, pair, images if is_alone else "", masks)
    return None


def _pair_beside(tree: Tree, prefixes: list[str], parent: str, name: str) -> Pair | None:
    """Returns an image and its mask, if the folder `name` holds masks and is not a class."""
    siblings: dict[str, list[str]] = {}
    for prefix in starting_with(prefixes, parent):
        siblings.setdefault(_child(parent, prefix), []).append(prefix)
    if any(map(_WORN_OR_NOT.search, siblings)):
        return None
    masks = [
        (prefix, file)
        for prefix in spread(siblings[name], _MASKS_TRIED)
        for file in spread(tree.images[prefix], -(-_MASKS_TRIED // len(siblings[name])))
    ]
    others = [each for each in siblings if not _MASK.search(each)]
    named = [each for each in others if _IMAGES.search(each)]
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
        is_plain = bool(named) and len(others) <= _FEW_SIBLINGS and not _IMAGES.search(name)
        is_likely = is_plain or _look_like_masks(tree, pairs, name)
    elif named:  # each object may have a mask of its own, under a name of its own
        pairs = [(folders[0] + tree.images[folders[0]][0], "".join(mask)) for mask in masks]
        is_likely = _look_like_masks(tree, pairs, name)
    else:
        return None
    return pairs[0] if is_likely and not tree.selection.names_each(*pairs[0]) else None


def _about_names(tree: Tree) -> str | None:
    for prefix, sample in sampled_names(tree):
        names, pairs, words = tree.images[prefix], [], Counter[str]()
        for name in sample:
            if (word := _MASK.search(stem_of(name))) and not _WORN_OR_NOT.search(name):
                before, after = name[: word.start()], stem_of(name)[word.end() :]
                cores = [f"{before}{each}{after}" for each in ("image", "img")]
                cores.append(_core(name))
                if image := next(filter(None, (_image_of(names, each) for each in cores)), None):
                    pairs.append((prefix + image, prefix + name))
                    words[_name_pattern(name, word)] += 1
        if 8 * len(pairs) < len(sample) or tree.selection.names_each(*pairs[0]):
            continue
        image, mask = (path.removeprefix(prefix) for path in pairs[0])
        # "cat_mask_1" and "cat_hat_1" share their start too, but are not an image and its mask.
        is_plain = stem_of(image) == _core(mask) or _IMAGES.search(image)
        if is_plain or _look_like_masks(tree, pairs, "mask"):
            ending = image.rpartition(".")[2]
            images = "" if mask.endswith(ending) else f"*.{ending}"
            return _ask(tree, pairs[0], images, words.most_common(1)[0][0])
    return None


def _name_pattern(name: str, word: re.Match[str]) -> str:
    start = max(word.start() - 1, 0)
    start += bool(word.start() and name[start] not in _SEPARATORS)
    is_last = word.end() == len(stem_of(name))
    return f"{'*' * bool(word.start())}{name[start : word.end()]}{'.*' if is_last else '*'}"


def _core(mask: str) -> str:
    """Returns what a mask's name has in common with its image's name."""
    stem = stem_of(mask)
    if word := _MASK.search(stem):
        return stem[: word.start()].rstrip(_SEPARATORS) or stem[word.end() :].lstrip(_SEPARATORS)
    return stem.removesuffix("_L")  # CamVid's suffix


def _image_of(names: Sequence[str], core: str) -> str | None:
    """Returns the name that is `core`, perhaps with a suffix, and is not a mask's."""
    for separator in "._-" if core else "":
        for name in starting_with(names, core + separator)[:4]:
            if not (_MASK.search(name) or _WORN_OR_NOT.search(name)):
                return name
    return None


def _look_like_masks(tree: Tree, pairs: list[Pair], name: str) -> bool:
    """Whether the supposed masks differ from their images as masks do. A class's files do not."""
    word = _MASK.search(name)
    may_be_a_class = bool(word and _MAY_BE_A_CLASS.fullmatch(word[0]))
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


def _pattern(parent: str, name: str, unwanted: str) -> str:
    """Returns a pattern for the folders of this name, or for just this one if that is needed."""
    anywhere = f"{literal(name)}/"
    return f"/{literal(parent + name)}/" if Selection((anywhere,)).takes(unwanted) else anywhere


def _ask(tree: Tree, pair: Pair, images: str, masks: str) -> str:
    # A further `include` would add to the one that was given, and not narrow it.
    is_narrowed = bool(tree.selection.include)
    for_images = f'include="{images}"' if images and not is_narrowed else f'exclude="{masks}"'
    for_masks = f'exclude="{images}"' if images and is_narrowed else f'include="{masks}"'
    return (
        f"masks seem to lie beside the images: {printable(pair[1])} beside {printable(pair[0])}.\n"
        f"Pass `{for_images}` for the images, `{for_masks}` for the masks, "
        'or `include="*"` for all files together.'
    )
