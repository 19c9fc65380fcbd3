"""The report: the channel values of a dataset, and where they came from."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from imgmean.errors import InvalidOptionError, UndeclaredError, printable
from imgmean.options import Options
from imgmean.presets import FRAMEWORKS, Preset, preset
from imgmean.sources.base import Source
from imgmean.totals import Combined, SkippedRecord, Totals
from imgmean.version import __version__

_WHITE = {"uint8": 255.0, "uint16": 65535.0}


@dataclass(frozen=True)
class Report:
    """docs/outputs.md says what each field means."""

    count: int
    skipped: int
    shape: list[int] | None
    no_mean_image: str | None
    pixel_type: str
    value_max: float | None
    channel_order: str
    channel_mean: list[float]
    channel_std: list[float]
    presets: dict[str, Preset]
    labels: dict[str, int]
    gray_as_color: int
    alpha_dropped: int
    skipped_records: list[SkippedRecord]
    source: str
    format: str
    fingerprint: str
    options: Options
    device: str
    seconds: float
    version: str

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2) + "\n"


def make_report(
    totals: Totals,
    combined: Combined,
    source: Source[Any],
    fingerprint: str,
    options: Options,
    device: str,
    seconds: float,
) -> Report:
    sums, pixel_type = combined.sums, totals.first.kind.pixel_type
    mean, std = sums.channel_mean(), sums.channel_std()
    order = _channel_order(totals, len(mean), options.channel_order)
    value_max = options.value_max or _WHITE.get(pixel_type)
    presets = {}
    for framework in FRAMEWORKS:
        with suppress(UndeclaredError):
            presets[framework] = preset(framework, mean, std, order, value_max)
    mixed_sizes = totals.mixed_sizes()
    return Report(
        count=sums.images,
        skipped=totals.skipped,
        shape=None if sums.pixel_sums is None else list(sums.pixel_sums.shape),
        no_mean_image=str(mixed_sizes) if mixed_sizes else None,
        pixel_type=pixel_type,
        value_max=value_max,
        channel_order=order,
        channel_mean=mean,
        channel_std=std,
        presets=presets,
        labels={str(label): count for label, count in sorted(totals.labels.items())},
        gray_as_color=combined.gray_as_color,
        alpha_dropped=combined.alpha_dropped,
        skipped_records=totals.first_skipped,
        source=printable(bytes(source.path)),
        format=source.format,
        fingerprint=fingerprint,
        options=options,
        device=device,
        seconds=round(seconds, 4),
        version=__version__,
    )


def _channel_order(totals: Totals, channels: int, declared: str | None) -> str:
    if channels == 1:
        return "gray"
    orders = {"bgr" if kind.encoded else declared for kind in totals.sums}
    if orders == {"bgr", "rgb"}:
        raise InvalidOptionError(
            f"{totals.source}: its raw records are declared as rgb, but its encoded ones decode "
            "to bgr, so the two cannot be summed.\nRebuild the dataset with one kind of record."
        )
    if channels not in (3, 4) or None in orders:
        return "unknown"
    return f"{orders.pop()}{'a' * (channels == 4)}"
