"""The report: the channel values of a dataset, and where they came from."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from imgmean.errors import InvalidOptionError, UndeclaredError, printable
from imgmean.options import Options
from imgmean.plan import Plan
from imgmean.presets import FRAMEWORKS, Preset, preset
from imgmean.records.image import shape_text
from imgmean.records.layouts import ANNOTATED_DATUM
from imgmean.sources.base import Source
from imgmean.totals import Combined, SkippedRecord, Totals, by_label
from imgmean.version import __version__

_SHAPES_SHOWN = 100
WHITE = {"uint8": 255.0, "uint16": 65535.0}


@dataclass(frozen=True)
class Report:
    """docs/outputs.md says what each field means."""

    count: int
    skipped: int
    reused: int = field(default=0, kw_only=True)
    shape: list[int] | None
    no_mean_image: str | None
    pixel_type: str
    value_max: float | None
    channel_order: str
    channel_mean: list[float]
    channel_std: list[float]
    presets: dict[str, Preset]
    labels: dict[str, int]
    shapes: dict[str, int]
    boxes: dict[str, int]
    passed_over: int
    notes: list[str]
    gray_as_color: int
    alpha_dropped: int
    skipped_records: list[SkippedRecord]
    source: str
    sources: list[str] = field(default_factory=list, kw_only=True)
    source_count: int = field(default=1, kw_only=True)
    format: str
    layout: str | None
    base: str | None
    fingerprint: str
    options: Options
    device: str
    gpu_decoded: int = field(default=0, kw_only=True)
    seconds: float
    version: str

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2) + "\n"


class Origin(NamedTuple):
    """Where totals came from."""

    source: Source[Any]
    plan: Plan
    fingerprint: str
    options: Options
    seconds: float


def make_report(totals: Totals, combined: Combined, origin: Origin) -> Report:
    source, plan, fingerprint, options, seconds = origin
    sums, pixel_type = combined.sums, totals.first.kind.pixel_type
    mean, std = sums.channel_mean(), sums.channel_std()
    order = _channel_order(totals, len(mean), source.decoded_order, options.channel_order)
    value_max = options.value_max or WHITE.get(pixel_type)
    presets = {}
    for framework in FRAMEWORKS:
        with suppress(UndeclaredError):
            presets[framework] = preset(framework, mean, std, order, value_max)
    mixed_sizes = totals.mixed_sizes()
    return Report(
        count=sums.images,
        skipped=totals.skipped,
        reused=totals.reused,
        shape=None if sums.pixel_sums is None else list(sums.pixel_sums.shape),
        no_mean_image=str(mixed_sizes) if mixed_sizes else None,
        pixel_type=pixel_type,
        value_max=value_max,
        channel_order=order,
        channel_mean=mean,
        channel_std=std,
        presets=presets,
        labels={str(label): count for label, count in by_label(totals.labels)},
        shapes={
            shape_text(shape): count for shape, count in totals.shapes.most_common(_SHAPES_SHOWN)
        },
        boxes={str(label): count for label, count in by_label(totals.boxes)},
        passed_over=totals.passed_over + plan.passed_over,
        notes=sorted(totals.notes) + plan.notes + list(_notes(totals, origin)),
        gray_as_color=combined.gray_as_color,
        alpha_dropped=combined.alpha_dropped,
        skipped_records=totals.first_skipped,
        source=source.location,
        sources=plan.sources,
        source_count=plan.source_count,
        format=source.format,
        layout=plan.layout.name if plan.layout else None,
        base=printable(bytes(plan.base)) if plan.base else None,
        fingerprint=fingerprint,
        options=options,
        device="cuda" if totals.on_gpu else "cpu",
        gpu_decoded=totals.gpu_decoded,
        seconds=round(seconds, 4),
        version=__version__,
    )


def _notes(totals: Totals, origin: Origin) -> Iterator[str]:
    options, layout = origin.options, origin.plan.layout
    if layout and layout.name == ANNOTATED_DATUM.name and not totals.boxes:
        yield "No box could be read from any record: it has none, or numbers their fields anew."
    if options.color != "native" and not any(kind.encoded for kind in totals.sums):
        yield "color changed nothing: it is for encoded images, and these are raw."
    if options.jpeg_decoder == "cuda" and not totals.gpu_decoded:
        yield "jpeg_decoder changed nothing: none of these is a JPEG that the GPU takes."
    if options.channel_order and all(kind.encoded for kind in totals.sums):
        yield "channel_order changed nothing: it is for raw images, and these are encoded."


def _channel_order(totals: Totals, channels: int, decoded: str, declared: str | None) -> str:
    if channels == 1:
        return "gray"
    orders = {decoded if kind.encoded else declared for kind in totals.sums}
    if orders == {"bgr", "rgb"}:
        raise InvalidOptionError(
            f"{totals.source}: its raw records are declared as {declared}, but its encoded ones "
            f"are {decoded}, so the two cannot be summed.\nRebuild it with one kind of record."
        )
    if channels not in (3, 4) or None in orders:
        return "unknown"
    return f"{orders.pop()}{'a' * (channels == 4)}"
