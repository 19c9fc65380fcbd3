"""This module formats reports and mean files for the terminal."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from imgmean.core.errors import brief_names, printable
from imgmean_app.cli.option_flags import with_flags

if TYPE_CHECKING:
    from imgmean.outputs.mean_files import MeanFile
    from imgmean.outputs.report import Report

# These would repeat the values of torchvision and of opencv.
_SHOWN_ON_REQUEST = ("timm", "albumentations", "detectron2")
_MAX_CHANNELS_SHOWN = 16
_MAX_LABELS_SHOWN = 10
_MAX_ITEMS_SHOWN = 5
_ORDER_OPTION = "`channel_order"


def summary(source: str | Sequence[str], report: "Report", outputs: Sequence[str]) -> str:
    shape = "x".join(map(str, report.shape)) if report.shape else "of differing sizes"
    order = report.channel_order
    if not report.options.framework and _lacks_order(report):
        order += " (declare it with --channel-order to get RGB values)"
    rows = [
        ("order", order),
        ("mean", _numbers(report.channel_mean)),
        ("std", _numbers(report.channel_std)),
        *_preset_rows(report),
        *_count_rows(report),
        *_nodata_rows(report),
    ]
    if report.base and report.format not in ("image folder", "several"):
        rows.append(("paths from", report.base))
    if report.passed_over:
        rows.append(("passed over", f"{report.passed_over:,} hidden, excluded or not images"))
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
        f"{brief_names(source)}: {_counted(report.count, 'image')}, {shape}, "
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
    width = max(12, *(len(name) for name, _ in rows))
    return "".join(f"  {name:<{width}} {printable(text)}\n" for name, text in rows)


def _lacks_order(report: "Report") -> bool:
    """Returns whether a preset is left out until the channel order is declared."""
    if report.presets_left_out or "torchvision" in report.presets:
        return any(_ORDER_OPTION in reason for reason in report.presets_left_out.values())
    # The stored reports of older jobs give no reasons.
    return report.channel_order == "unknown" and len(report.channel_mean) in (3, 4)


def _preset_rows(report: "Report") -> Iterator[tuple[str, str]]:
    lines = {
        name: f"{preset.snippet}  # {preset.order}, {preset.range}"
        for name, preset in report.presets.items()
    }
    if chosen := report.options.framework:
        text = lines.get(chosen) or f"left out: {with_flags(report.presets_left_out[chosen])}"
        first, *others = text.split("\n")
        yield chosen, first
        yield from (("", line) for line in others)
        return
    if len(report.channel_mean) > _MAX_CHANNELS_SHOWN:
        yield "presets", "too long to show; --framework NAME prints one"
        return
    yield from ((name, line) for name, line in lines.items() if name not in _SHOWN_ON_REQUEST)
    remedy = report.presets_left_out.get("torchvision", "").partition("\n")[2]
    if _ORDER_OPTION in remedy:
        yield "torchvision", "left out until the order is declared"
    elif remedy:
        yield "torchvision", f"left out; to get it, {with_flags(remedy[0].lower() + remedy[1:])}"


def _count_rows(report: "Report") -> Iterator[tuple[str, str]]:
    if report.labels and _has_folder_labels(report):
        yield "labels", _counts(report.labels, report.labels_left_out, "label", _MAX_LABELS_SHOWN)
    if not report.shape:
        yield "shapes", _counts(report.shapes, report.shapes_left_out, "shape")
    if report.boxes:
        boxes = {f"label {label}": count for label, count in report.boxes.items()}
        yield "boxes", _counts(boxes, report.boxes_left_out, "label", unit="")


def _has_folder_labels(report: "Report") -> bool:
    """Folder names show what was summed, such as train beside val. A database's numbers do not."""
    if report.format in ("image folder", "several") and not report.layout:
        return True
    return not all(label.removeprefix("-").isdecimal() for label in report.labels)


def _nodata_rows(report: "Report") -> Iterator[tuple[str, str]]:
    if gaps := report.nodata_values:
        text = f"{_counted(sum(gaps), 'value')} left out"
        if len(set(gaps)) > 1:
            text += f"; by channel: {_numbers(gaps, 'd')}"
        elif len(gaps) > 1:
            text += f", {gaps[0]:,} in each channel"
        yield "nodata", text
    if never := report.never_valid_pixels:
        yield "never valid", f"{_counted(never, 'pixel')}, filled with the channel's mean"


def _counts(
    counts: dict[str, int],
    left_out: int,
    noun: str,
    most: int = _MAX_ITEMS_SHOWN,
    unit: str = "image",
) -> str:
    """Lists the first counts, and sums the others with those that the report has `left_out`."""
    entries = list(counts.items())
    shown = [f"{name} ({count:,})" for name, count in entries[:most]]
    others = [count for _, count in entries[most:]]
    if rest := sum(others) + left_out:
        more = (
            f"over {len(others):,} more {noun}s"
            if left_out
            else _counted(len(others), f"more {noun}")
        )
        shown.append(f"and {more} ({_counted(rest, unit) if unit else f'{rest:,} in all'})")
    return ", ".join(shown)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _numbers(values: Sequence[float], style: str = ".6g") -> str:
    shown = ", ".join(format(value, style) for value in values[:_MAX_CHANNELS_SHOWN])
    others = len(values) - _MAX_CHANNELS_SHOWN
    return shown + (f", and {others:,} more (--json has them all)" if others > 0 else "")
