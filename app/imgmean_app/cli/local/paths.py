"""This module decides which paths of `imgmean compute` are sources, and which are outputs.

Without -o, the first path is a source. The first rule that fits decides about the later paths:

1. They are outputs if each is a new name, a mean or a report.
2. They are sources if each is a pattern.
3. They are sources if each is a dataset like the first, as a shell's pattern gives them.
4. They are outputs if only one is in doubt, and --overwrite clearly refers to that one.

If no rule fits, the command fails and asks for -o. It also does so if rule 1 or 4 would replace a
file that is no result, and that one shell pattern may have given along with the first path.
"""

import os
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from imgmean.core.errors import (
    ImgmeanError,
    SourceNotFoundError,
    UndeclaredError,
    UnknownFormatError,
    brief_names,
)
from imgmean.core.options import Options
from imgmean.core.output_marks import MARKED_BYTES, is_marked
from imgmean.storage.patterns import expand, is_pattern
from imgmean.storage.roots import ANYWHERE
from imgmean_app.cli.paths import (
    UnclearPathsError,
    ending_of,
    have_same_ending,
    is_clearly_an_output,
    refuse_matches_as_outputs,
)

_ARRAY_FORMATS = {"npy", "npz", "hdf5"}
_ARRAY_ENDINGS = (".npy", ".npz", ".h5", ".hdf5")


class _ArrayContents(NamedTuple):
    images: int | None
    shape: tuple[int, ...]
    pixel_type: str


def split_paths(
    paths: Sequence[str], outputs: Sequence[str], options: Options, readers: int | None
) -> tuple[Sequence[str], Sequence[str]]:
    """Returns the sources and the outputs. `outputs` are the paths given with -o."""
    first, *later = paths
    if outputs or not later:
        return paths, outputs
    if not (os.path.lexists(first) or is_pattern(first, ANYWHERE)):
        return [first], later  # The library reports the missing source when it opens it.
    if _is_marked_mean(first):
        raise UnclearPathsError.of(f"{first} is a mean that imgmean wrote")

    in_doubt = [name for name in later if not is_clearly_an_output(name, first)]
    if not in_doubt:
        refuse_matches_as_outputs(paths)
        return [first], later
    if all(is_pattern(name, ANYWHERE) for name in later):
        _require_matches(later, first)
        return paths, []
    may_all_be_sources = in_doubt == later and all(map(os.path.exists, paths))
    if may_all_be_sources and _are_alike(paths, options, readers):
        return paths, []
    if options.overwrite and len(in_doubt) == 1 and _is_meant_to_be_replaced(in_doubt[0], first):
        refuse_matches_as_outputs(paths)
        return [first], later

    reason = f"{in_doubt[0]} is neither a new name nor known to be a mean or a report"
    if may_all_be_sources:
        reason += f", and not all are datasets like {first}"
    raise UnclearPathsError.of(reason)


def _is_marked_mean(name: str) -> bool:
    with suppress(OSError), ANYWHERE.open(name) as file:
        return is_marked(file.read(MARKED_BYTES))
    return False


def _require_matches(patterns: Sequence[str], first: str) -> None:
    """After a plain path, a pattern that matches nothing may be meant as an output's name."""
    try:
        for pattern in patterns:
            expand(pattern, ANYWHERE)
    except SourceNotFoundError as error:
        if is_pattern(first, ANYWHERE):
            raise
        raise UnclearPathsError.of(error) from None


def _is_meant_to_be_replaced(name: str, source: str) -> bool:
    """A file that resembles the source may be a second source, even with --overwrite."""
    both_are_images = _is_image(name) and _is_image(source)
    both_lack_endings = os.path.isfile(source) and ending_of(name) == ending_of(source) == ""
    resembles_source = both_are_images or both_lack_endings or have_same_ending(name, source)
    return os.path.isfile(name) and not resembles_source


def _is_image(name: str) -> bool:
    from imgmean.records.formats.table import IMAGE_ENDINGS

    return name.lower().endswith(IMAGE_ENDINGS) and os.path.isfile(name)


def _are_alike(paths: Sequence[str], options: Options, readers: int | None) -> bool:
    if all(map(os.path.isdir, paths)) or all(map(_is_image, paths)):
        return True
    if not all(map(os.path.isfile, paths)):
        return False
    from imgmean.engine.pool import Pool

    _wait_for_writers(paths)
    # A reader process opens the files, because a damaged file could crash the command.
    with Pool(0 if readers == 0 else 1, may_fork=True) as pool:
        return pool.call(partial(_files_are_alike, paths, options))


def _wait_for_writers(paths: Sequence[str]) -> None:
    """Waits for the writers of array files, since a half-written file cannot be compared."""
    from imgmean.engine.waiting import Waiter

    first, waiter = paths[0], Waiter()
    arrays = [
        name for name in paths if ending_of(name) in _ARRAY_ENDINGS or have_same_ending(name, first)
    ]
    while wait_reason := waiter.detector.check_paths(arrays):
        waiter.wait(brief_names(paths), wait_reason, lambda: None)


def _files_are_alike(paths: Sequence[str], options: Options) -> bool:
    """Files are alike if they have one format. Array files are compared by their images."""
    from imgmean.sources.table import open_source

    try:
        formats = {open_source(name, options=options).format for name in paths}
    except ImgmeanError:
        return False
    return _arrays_are_alike(paths, options) if formats <= _ARRAY_FORMATS else len(formats) == 1


def _arrays_are_alike(paths: Sequence[str], options: Options) -> bool:
    """Compares shapes and types. The computation asks for `blank` or `axes` if it needs them."""
    options = replace(options, blank="keep")
    try:
        first, *later = _contents_of_all(paths, options)
    except UndeclaredError:
        # The shapes are compared as they are stored. An old mean needs `axes` too, and must get
        # the error that names -o.
        first, *later = _contents_of_all(paths, replace(options, axes="chw"))
    if any((each.shape, each.pixel_type) != (first.shape, first.pixel_type) for each in later):
        return False
    # An unmarked mean of grey float32 images looks like a file that holds one more of them.
    has_single_image = any(each.images == 1 for each in later)
    return not (first.pixel_type == "float32" and first.images != 1 and has_single_image)


def _contents_of_all(paths: Sequence[str], options: Options) -> list[_ArrayContents]:
    from imgmean.storage.scratch import scratch_folder

    with scratch_folder() as scratch:
        first = _array_contents(paths[0], options, scratch)
        try:
            return [first, *(_array_contents(name, options, scratch) for name in paths[1:])]
        except UnknownFormatError as error:  # an array that holds no images may be an output
            raise UnclearPathsError.of(error) from None


def _array_contents(name: str, options: Options, scratch: Path) -> _ArrayContents:
    from imgmean.core.batches import ArrayBatch
    from imgmean.sources.table import open_source

    source = open_source(name, options=options)
    snapshot = source.snapshot(scratch)
    for shard in snapshot.split(1):
        with closing(source.read(shard)) as batches:
            if isinstance(rows := next(batches, None), ArrayBatch):
                return _ArrayContents(snapshot.records, rows.pixels.shape[1:], rows.pixel_type)
    return _ArrayContents(0, (), "")
