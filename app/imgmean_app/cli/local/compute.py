"""Compute a dataset's mean image, and the mean and std of each channel."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from imgmean.core.errors import InvalidOptionError
from imgmean_app.cli.local.computing import compute_and_save
from imgmean_app.cli.local.paths import split_paths
from imgmean_app.cli.option_flags import add_option_flags, options_from
from imgmean_app.cli.paths import add_output_flag, refuse_forgotten_output
from imgmean_app.cli.progress import progress_bar
from imgmean_app.cli.summary import summary

if TYPE_CHECKING:
    from imgmean.engine.cache import Cache

EXAMPLES = (
    "imgmean compute train_lmdb mean.binaryproto",
    "imgmean compute photos/ mean.npy --resize 256x256",
    "imgmean compute train_lmdb val_lmdb -o mean.binaryproto -o report.json",
    "imgmean compute photos/ --resize 256 --crop 224 --framework torchvision",
    "imgmean compute tiles/ --exclude '*_mask.tif' --nodata -9999",
    "imgmean compute train.h5 --key images --json",
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s SOURCE ... [-o OUTPUT] ... [options]\n       %(prog)s SOURCE OUTPUT ... [options]"
    )
    parser.add_argument(
        "paths",
        metavar="SOURCE",
        nargs="+",
        help="read a database, images, a list, arrays, a net or a pattern; "
        "several sources form one dataset",
    )
    add_output_flag(parser, "write this .binaryproto, .npy, .png or .json file; -o may repeat")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument(
        "--workers",
        type=int,
        metavar="N",
        help="use N reader processes (default: one per core, as far as memory allows)",
    )
    parser.add_argument(
        "--cache",
        metavar="DIR",
        type=Path,
        help="cache sums in DIR, so that later runs decode only what has changed",
    )
    parser.add_argument(
        "--cache-size", metavar="SIZE", help="limit the cache to SIZE (default: 4GiB)"
    )
    add_option_flags(parser)


def run(arguments: Namespace) -> None:
    options = options_from(arguments)
    refuse_forgotten_output(arguments.words)
    sources, outputs = split_paths(arguments.paths, arguments.outputs, options, arguments.workers)
    cache = _cache(arguments.cache, arguments.cache_size) if arguments.cache else None
    with progress_bar() as (on_progress, on_listing):
        report = compute_and_save(
            sources,
            outputs,
            options,
            arguments.workers,
            on_progress,
            cache=cache,
            on_listing=on_listing,
        ).report
    print(report.to_json() if arguments.json else summary(sources, report, outputs), end="")


def _cache(folder: Path, size: str | None) -> "Cache":
    from imgmean.engine.cache import Cache

    if size is None:
        return Cache(folder)
    from pydantic import ByteSize, TypeAdapter

    try:
        return Cache(folder, int(TypeAdapter(ByteSize).validate_python(size)))
    except ValueError:
        raise InvalidOptionError(
            f"--cache-size must be a size such as 500MB, not {size!r}."
        ) from None
