"""The report: the channel values of a dataset, and where they came from."""

import json
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field

from imgmean.core.errors import UndeclaredError, printable
from imgmean.core.options import Options
from imgmean.engine.merge import Merged
from imgmean.outputs.presets import FRAMEWORKS, Preset, Reading, preset
from imgmean.records.formats.table import NOT_THE_FILES_OWN
from imgmean.records.layouts.table import ANNOTATED_DATUM
from imgmean.stats.table import StatisticFields
from imgmean.version import __version__


@dataclass(frozen=True, kw_only=True)
class Report(StatisticFields):
    """A dataset's report, whose fields docs/outputs.md describes.

    Fields with a default are missing from the stored reports of older jobs.
    """

    presets: dict[str, Preset]
    presets_left_out: dict[str, str] = field(default_factory=dict)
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
    presets, left_out = _presets(found, merged)
    return Report(
        **fields,
        presets=presets,
        presets_left_out=left_out,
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


def _presets(found: StatisticFields, merged: Merged) -> tuple[dict[str, Preset], dict[str, str]]:
    """Returns the presets, and for each one that is left out, why and how to get it."""
    statistics, moments = merged.statistics, merged.statistics.moments
    has_colors = any(kind.has_colors for kind in moments.sums) and not moments.has_bands
    reading = Reading(
        statistics.context.options,
        was_resized=bool(statistics.summary.resized),
        is_caffes_only=NOT_THE_FILES_OWN in found.notes,
        has_colors=has_colors,
        is_raw=has_colors or not merged.plan.is_encoded,
    )
    presets, left_out = dict[str, Preset](), dict[str, str]()
    for framework in FRAMEWORKS:
        try:
            presets[framework] = preset(framework, found, reading)
        except UndeclaredError as error:
            left_out[framework] = str(error)
    return presets, left_out


def _notes(found: StatisticFields, merged: Merged) -> Iterator[str]:
    options, layout = merged.statistics.context.options, merged.plan.layout
    are_encoded = [kind.has_colors for kind in merged.statistics.moments.sums]
    if layout and layout.name == ANNOTATED_DATUM.name and not found.boxes:
        yield "No box could be read from any record: there are none, or their field numbers differ."
    is_deep = found.pixel_type != "uint8" and all(are_encoded)
    if is_deep and found.channel_order == "bgra" and found.channel_std[3]:
        yield (
            "The files call their fourth channel alpha, so every preset but caffe leaves it out. "
            "If it is a band, take the values from the mean and std."
        )
    if options.color != "native" and not any(are_encoded):
        yield "color changed nothing: it is for encoded images, and these are raw."
    if options.jpeg_decoder == "cuda" and not found.gpu_decoded:
        yield "jpeg_decoder changed nothing: none of these is a JPEG that the GPU takes."
    if options.channel_order and all(are_encoded):
        yield "channel_order changed nothing: it is for raw images, and these are encoded."
