"""This module formats reports and mean files for the terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from imgmean.core.errors import brief_names, printable
from imgmean_app.cli.option_flags import with_flags

if TYPE_CHECKING:
    from imgmean.outputs.mean_files import MeanFile
    from imgmean.outputs.report import Report

_MAX_CHANNELS_SHOWN = 8
_MAX_ITEMS_SHOWN = 5


def summary(source: str | Sequence[str], report: "Report", outputs: Sequence[str]) -> str:
    shape = "x".join(map(str, report.shape)) if report.shape else "of differing sizes"
    order = report.channel_order
    if order == "unknown" and len(report.channel_mean) in (3, 4):
        order += " (declare it with --channel-order to get RGB values)"
    rows = [
        ("order", order),
        ("mean", _numbers(report.channel_mean)),
        ("std", _numbers(report.channel_std)),
    ]
    if len(report.channel_mean) <= _MAX_CHANNELS_SHOWN:
        for framework, preset in report.presets.items():
            if framework != "timm":  # Its line would repeat torchvision's.
                rows.append((framework, f"{preset.snippet}  # {preset.order}, {preset.range}"))
    if not report.shape:
        rows.append(("shapes", _counts(report.shapes)))
    if report.boxes:
        rows.append(("boxes", _counts({f"label {key}": n for key, n in report.boxes.items()})))
    if report.base and report.format not in ("image folder", "several"):
        rows.append(("paths from", report.base))
    if report.passed_over:
        rows.append(("passed over", f"{report.passed_over:,} hidden, or not images"))
    rows += [("note", with_flags(note)) for note in report.notes]
    if report.reused:
        rows.append(("reused", f"{report.reused:,} from the cache"))
    if report.gpu_decoded:
        rows.append(("decoded", f"{report.gpu_decoded:,} on the GPU, not exactly as Caffe would"))
    if report.gray_as_color:
        rows.append(("grey", f"{report.gray_as_color:,} counted as colour"))
    if report.alpha_dropped:
        rows.append(("alpha", f"dropped from {report.alpha_dropped:,}"))
    if report.skipped:
        rows.append(("skipped", f"{report.skipped:,}"))
        shown = report.skipped_records[:_MAX_ITEMS_SHOWN]
        rows += [("", f'"{record.key}" {with_flags(record.reason)}') for record in shown]
    # The sources that were read differ from those given if a pattern was expanded.
    if report.sources and list(source[: len(report.sources)]) != report.sources:
        rows.append(("read", brief_names(report.sources, report.source_count)))
    rows += [("wrote", output) for output in outputs]
    heading = (
        f"{brief_names(source)}: {report.count:,} image{'s' * (report.count != 1)}, {shape}, "
        f"{report.pixel_type}, in {report.seconds:.2f} s on {report.device}"
    )
    return f"{printable(heading)}\n{table(rows)}"


def mean_file_summary(name: str, file: "MeanFile") -> str:
    rows = [
        ("stored as", file.stored_as),
        ("mean", f"{_numbers(file.channel_mean)} (in stored order)"),
        ("range", f"{file.mean.min():.6g} to {file.mean.max():.6g}"),
    ]
    return f"{name}: {'x'.join(map(str, file.mean.shape))}\n{table(rows)}"


def table(rows: list[tuple[str, str]]) -> str:
    return "".join(f"  {name:<12} {printable(text)}\n" for name, text in rows)


def _counts(counts: dict[str, int]) -> str:
    shown = [f"{count:,} of {name}" for name, count in counts.items()]
    return ", ".join(shown[:_MAX_ITEMS_SHOWN] + ["..."] * (len(shown) > _MAX_ITEMS_SHOWN))


def _numbers(values: list[float]) -> str:
    shown = ", ".join(f"{value:.6g}" for value in values[:_MAX_CHANNELS_SHOWN])
    return shown + (", ... (--json has them all)" if values[_MAX_CHANNELS_SHOWN:] else "")
