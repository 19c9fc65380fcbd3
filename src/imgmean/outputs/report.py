"""The report: the channel values of a dataset, and where they came from."""

import json
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from imgmean.core.errors import UndeclaredError, printable
from imgmean.core.options import Options
from imgmean.engine.merge import Merged
from imgmean.outputs.presets import FRAMEWORKS, Preset, preset
from imgmean.records.layouts.table import ANNOTATED_DATUM
from imgmean.stats.table import StatisticFields
from imgmean.version import __version__


@dataclass(frozen=True, kw_only=True)
class Report(StatisticFields):
    """A dataset's report, whose fields docs/outputs.md describes.

    Fields with a default are missing from the stored reports of older jobs.
    """

    presets: dict[str, Preset]
    source: str
    sources: list[str] = field(default_factory=list)
    source_count: int = 1
    format: str
    layout: str | None
    base: str | None
    fingerprint: str
    options: Options
    seconds: float
    version: str

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2) + "\n"


def make_report(merged: Merged) -> Report:
    source, plan, fields = merged.source, merged.plan, merged.statistics.report()
    found = StatisticFields(**fields)
    fields["passed_over"] = found.passed_over + plan.passed_over
    fields["notes"] = [*found.notes, *plan.notes, *_notes(found, merged)]
    return Report(
        **fields,
        presets=dict(_presets(found)),
        source=source.location,
        sources=plan.sources,
        source_count=plan.source_count,
        format=source.format,
        layout=plan.layout.name if plan.layout else None,
        base=printable(bytes(plan.base)) if plan.base else None,
        fingerprint=plan.fingerprint,
        options=merged.statistics.context.options,
        seconds=round(max(time.time() - merged.started_at, 0), 4),
        version=__version__,
    )


def _presets(found: StatisticFields) -> Iterator[tuple[str, Preset]]:
    """Yields the presets, except those that need a channel order or range that is not known."""
    values = found.channel_mean, found.channel_std, found.channel_order, found.value_max
    for framework in FRAMEWORKS:
        with suppress(UndeclaredError):
            yield framework, preset(framework, *values)


def _notes(found: StatisticFields, merged: Merged) -> Iterator[str]:
    options, layout = merged.statistics.context.options, merged.plan.layout
    are_encoded = [kind.encoded for kind in merged.statistics.moments.sums]
    if layout and layout.name == ANNOTATED_DATUM.name and not found.boxes:
        yield "No box could be read from any record: there are none, or their field numbers differ."
    if options.color != "native" and not any(are_encoded):
        yield "color changed nothing: it is for encoded images, and these are raw."
    if options.jpeg_decoder == "cuda" and not found.gpu_decoded:
        yield "jpeg_decoder changed nothing: none of these is a JPEG that the GPU takes."
    if options.channel_order and all(are_encoded):
        yield "channel_order changed nothing: it is for raw images, and these are encoded."
