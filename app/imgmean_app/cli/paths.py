"""Which of a command's paths are sources, and which are outputs.

A shell turns `photos/*.png` into many paths, so a path's place alone must never make it an output.
"""

import os
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import PurePath

from imgmean.core.errors import ImgmeanError, InvalidOptionError, SourceNotFoundError
from imgmean.core.marks import MARKED_BYTES, is_marked
from imgmean.core.options import Options
from imgmean.storage.patterns import expand, is_pattern
from imgmean.storage.roots import ANYWHERE

_ARRAYS = ("npy", "npz", "hdf5")


class UnclearPathsError(InvalidOptionError):
    @classmethod
    def of(cls, cause: str) -> "UnclearPathsError":
        return cls(
            f"It is unclear which paths are sources and which are outputs: {cause}.\n"
            "Name each output with -o. All other paths are then sources."
        )


def add_output_flag(parser: ArgumentParser, text: str) -> None:
    parser.add_argument(
        "-o", "--output", dest="outputs", metavar="OUTPUT", action="append", default=[], help=text
    )


def split_paths(
    paths: Sequence[str], outputs: Sequence[str], options: Options, workers: int | None
) -> tuple[Sequence[str], Sequence[str]]:
    """The sources and the outputs of `imgmean compute`. `outputs` are those given with -o."""
    first, *later = paths
    if outputs or not later:
        return paths, outputs
    if not (os.path.lexists(first) or is_pattern(first, ANYWHERE)):
        return [first], later  # opening it gives the error
    if _is_mean(first):
        raise UnclearPathsError.of(f"{first} is a mean that imgmean wrote")
    others = [name for name in later if not _is_output(name, first)]
    if not others:
        return [first], later
    if all(is_pattern(name, ANYWHERE) for name in later):
        return _matching(paths), []
    reason = f"{others[0]} is neither a new name nor known to be a mean or a report"
    if len(others) == len(later) and all(map(os.path.exists, paths)):
        if _are_alike(paths, options, workers):
            return paths, []
        reason += f", and not all are datasets like {first}"
    if options.overwrite and len(others) == 1 and _may_be_overwritten(others[0], first):
        return [first], later
    raise UnclearPathsError.of(reason)


def split_remote_paths(
    paths: Sequence[str], outputs: Sequence[str], overwrite: bool
) -> tuple[str | list[str], str | None]:
    """A request's source, and its one output. The server's files cannot be seen from here."""
    if len(outputs) > 1:
        raise InvalidOptionError("This command takes one output. Pass -o only once.")
    if outputs or len(paths) == 1:
        return paths[0] if len(paths) == 1 else list(paths), outputs[0] if outputs else None
    if len(paths) > 2:
        raise UnclearPathsError.of(f"there are {len(paths):,}")
    source, output = paths
    if is_pattern(output, ANYWHERE) or os.path.isdir(output):
        raise UnclearPathsError.of(f"{output} is a pattern or a folder")
    if _have_one_ending(source, output) and (overwrite or not _is_output(output, source)):
        raise UnclearPathsError.of(f"{source} and {output} have the same ending")
    return source, output


def _is_output(name: str, first: str) -> bool:
    from imgmean.outputs.destination import Destination

    if not os.path.exists(name):
        is_broken_link = os.path.islink(name) and _have_one_ending(name, first)
        return not (is_broken_link or is_pattern(name, ANYWHERE))
    # An empty file is what mktemp leaves for an output, but also what a failed download leaves.
    if not os.path.getsize(name) and _have_one_ending(name, first):
        return False
    with suppress(OSError):
        return Destination(name).is_free()
    return False


def _is_mean(name: str) -> bool:
    with suppress(OSError), ANYWHERE.open(name) as file:
        return is_marked(file.read(MARKED_BYTES))
    return False


def _matching(paths: Sequence[str]) -> Sequence[str]:
    """A pattern that matches nothing may have been meant as an output's name."""
    for pattern in paths[1:]:
        try:
            expand(pattern, ANYWHERE)
        except SourceNotFoundError as error:
            if is_pattern(paths[0], ANYWHERE):
                raise
            raise UnclearPathsError.of(str(error).rstrip(".")) from None
    return paths


def _may_be_overwritten(name: str, first: str) -> bool:
    """Whether --overwrite leaves no doubt that this existing file is meant as an output."""
    both_images = _is_image(name) and _is_image(first)
    return os.path.isfile(name) and not (both_images or _have_one_ending(name, first, bare=True))


def _have_one_ending(name: str, other: str, bare: bool = False) -> bool:
    """With `bare`, two files without an ending count too."""
    ending, others = (PurePath(each).suffix.lower() for each in (name, other))
    return ending == others and bool(ending or (bare and os.path.isfile(other)))


def _is_image(name: str) -> bool:
    from imgmean.records.image_files import IMAGE_ENDINGS

    return name.lower().endswith(IMAGE_ENDINGS) and os.path.isfile(name)


def _are_alike(paths: Sequence[str], options: Options, workers: int | None) -> bool:
    if all(map(os.path.isdir, paths)) or all(map(_is_image, paths)):
        return True
    if not all(map(os.path.isfile, paths)):
        return False
    from imgmean.engine.pool import Pool

    with Pool(
        0 if workers == 0 else 1, may_fork=True
    ) as pool:  # a damaged file could crash its reader
        return pool.call(partial(_hold_like_data, paths, options))


def _hold_like_data(paths: Sequence[str], options: Options) -> bool:
    """Whether the files have one format or, for arrays, one shape of image and one type."""
    from imgmean.sources.table import open_source

    try:
        formats = {open_source(name, options=options).format for name in paths}
    except ImgmeanError:
        return False
    if not formats <= set(_ARRAYS):
        return len(formats) == 1
    (count, kind), later = _array_kind(paths[0], options), paths[1:]
    try:
        counts, kinds = zip(*(_array_kind(name, options) for name in later), strict=True)
    except ImgmeanError as error:
        raise UnclearPathsError.of(str(error).rstrip(".")) from None
    # The mean of grey float32 images looks like one more of them, unless it carries the mark.
    may_be_a_mean = count != 1 and 1 in counts and kind[1] == "float32"
    return set(kinds) == {kind} and not may_be_a_mean


def _array_kind(name: str, options: Options) -> tuple[int | None, tuple[tuple[int, ...], str]]:
    """How many images the file holds, and their shape and type."""
    from imgmean.core.batches import ArrayBatch
    from imgmean.sources.table import open_source
    from imgmean.storage.scratch import scratch_folder

    source = open_source(name, options=options)
    with scratch_folder() as scratch:
        snapshot = source.snapshot(scratch)
        for shard in snapshot.split(1):
            with closing(source.read(shard)) as batches:
                if isinstance(rows := next(batches, None), ArrayBatch):
                    return snapshot.records, (rows.pixels.shape[1:], rows.pixel_type)
    return 0, ((), "")
