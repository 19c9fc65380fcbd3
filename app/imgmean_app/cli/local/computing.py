"""The local commands compute a mean and write its files through this module."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from imgmean.core.options import Options

if TYPE_CHECKING:
    from imgmean.engine.cache import Cache
    from imgmean.engine.computation import OnListing, OnProgress
    from imgmean.outputs.result import Result


def compute_and_save(
    source: str | Sequence[str],
    outputs: Sequence[str],
    options: Options,
    readers: int | None = None,
    on_progress: "OnProgress" = lambda done, total: None,
    only_binaryproto: bool = False,
    cache: "Cache | None" = None,
    on_listing: "OnListing | None" = None,
) -> "Result":
    from imgmean.api import compute_paths
    from imgmean.engine.pool import Pool
    from imgmean.outputs.destination import Destination, save

    destinations = [
        Destination(name, options.overwrite, is_binaryproto=only_binaryproto).deferred()
        for name in outputs
    ]
    with Pool(readers, may_fork=True) as pool:
        result = compute_paths(source, options, pool, destinations, on_progress, cache, on_listing)
    save(destinations, result.mean, result.report, result.source)
    return result
