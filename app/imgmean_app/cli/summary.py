"""A report, for people to read."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from imgmean.report import Report

_MAX_CHANNELS_SHOWN = 8
_MAX_SKIPS_SHOWN = 5


def summary(source: str, report: "Report", outputs: Sequence[str]) -> str:
    shape = "x".join(map(str, report.shape)) if report.shape else "of differing sizes"
    order = report.channel_order
    if order == "unknown" and len(report.channel_mean) in (3, 4):
        order += " (declare it with --channel-order to get RGB values)"
    rows = [
        ("order", order),
        ("mean", _numbers(report.channel_mean)),
        ("std", _numbers(report.channel_std)),
    ]
    if preset := report.presets.get("torchvision"):
        rows.append(
            ("torchvision", f"mean=[{_numbers(preset.mean)}], std=[{_numbers(preset.std)}]")
        )
    if report.gray_as_color:
        rows.append(("grey", f"{report.gray_as_color:,} counted as colour"))
    if report.alpha_dropped:
        rows.append(("alpha", f"dropped from {report.alpha_dropped:,}"))
    if report.skipped:
        rows.append(("skipped", f"{report.skipped:,}"))
        shown = report.skipped_records[:_MAX_SKIPS_SHOWN]
        rows += [("", f'"{record.key}" {record.reason}') for record in shown]
    rows += [("wrote", output) for output in outputs]
    heading = (
        f"{source}: {report.count:,} image{'s' * (report.count != 1)}, {shape}, "
        f"{report.pixel_type}, in {report.seconds:.2f} s on {report.device}\n"
    )
    return heading + "".join(f"  {name:<12} {text}\n" for name, text in rows)


def _numbers(values: list[float]) -> str:
    shown = ", ".join(f"{value:.6g}" for value in values[:_MAX_CHANNELS_SHOWN])
    return shown + (", ... (--json has them all)" if values[_MAX_CHANNELS_SHOWN:] else "")
