"""A quick look at a dataset: what it is, and a few records from all over it."""

import base64
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from imgmean.core.batches import Record
from imgmean.core.channels import order_name, white_of
from imgmean.core.errors import AmbiguousRecordError, BadRecordError, EmptyDatasetError, printable
from imgmean.core.images import Image
from imgmean.core.options import Options
from imgmean.outputs.pictures import picture_of, png_of
from imgmean.records.decoding import decoded
from imgmean.records.unbatching import first_records, records_of
from imgmean.sources.base import Source
from imgmean.sources.table import open_source
from imgmean.storage.roots import Roots

SAMPLES = 8
THUMBNAIL_SIDE = 128
# A shard may hold nothing but labels. This limit avoids reading such a shard to its end.
_BATCHES_A_SHARD = SAMPLES


@dataclass(frozen=True)
class Sample:
    key: str
    label: str | None
    shape: list[int]
    pixel_type: str
    channel_order: str
    thumbnail: str  # a PNG, as a data: URL


@dataclass(frozen=True)
class BadSample:
    key: str
    reason: str


@dataclass(frozen=True)
class Preview:
    format: str
    layout: str | None
    records: int | None  # None if the dataset keeps no count
    shape: list[int] | None  # None unless all the samples agree
    samples: list[Sample]
    bad_samples: list[BadSample]


def preview(location: str, roots: Roots, options: Options, scratch: Path) -> Preview:
    """Samples a dataset. It opens databases and decodes files, so call it in a reader process."""
    source = open_source(location, roots, options)
    options = source.adjust(options)
    options = replace(options, color=options.color or "native", on_error="fail")
    snapshot = source.snapshot(scratch)
    whole, layout = snapshot.split(1), None
    for shard in whole[:1]:
        with closing(source.read(shard)) as batches:
            layout = first_records(source.name, batches, options)[0]
    # Datasets are often sorted by class, so the first records alone would all look alike. Take one
    # record from each shard, and add the first records only if there are too few shards.
    quotas = [(shard, 1) for shard in snapshot.split(SAMPLES)] + [(each, SAMPLES) for each in whole]
    found: dict[str, Sample | BadSample] = {}
    for shard, quota in quotas:
        with closing(source.read(shard)) as batches:
            some = (records_of(batch, layout) for batch in islice(batches, _BATCHES_A_SHARD))
            for record in islice(chain.from_iterable(some), quota):
                if record.key not in found and len(found) < SAMPLES:
                    found[record.key] = _sample(record, source, options)
    samples = [each for each in found.values() if isinstance(each, Sample)]
    bad_samples = [each for each in found.values() if isinstance(each, BadSample)]
    if not found:
        raise EmptyDatasetError.of(source.name)
    shapes = {tuple(sample.shape) for sample in samples}
    shape = list(shapes.pop()) if len(shapes) == 1 else None
    layout_name = layout.name if layout else None
    return Preview(source.format, layout_name, snapshot.records, shape, samples, bad_samples)


def _sample(record: Record, source: Source[Any], options: Options) -> Sample | BadSample:
    try:
        image = decoded(record.unpack(options), options)[0]
    except AmbiguousRecordError as error:
        raise error.about(source.name, record.key) from error
    except BadRecordError as error:
        return BadSample(record.key, printable(str(error)))
    colors = source.decoded_order if image.has_colors else options.channel_order
    order = order_name(len(image.pixels), colors)
    png = _thumbnail(image, order, white_of(image.kind, options))
    return Sample(
        key=record.key,
        label=None if image.label is None else str(image.label),
        shape=list(image.pixels.shape),
        pixel_type=image.pixel_type,
        channel_order=order,
        thumbnail=f"data:image/png;base64,{base64.b64encode(png).decode()}",
    )


def _thumbnail(image: Image, order: str, value_max: float | None) -> bytes:
    """Draws the image as mean.png draws a mean, but opaque: a fourth channel may be depth."""
    channels, height, width = image.pixels.shape
    step = max(1, max(height, width) // (4 * THUMBNAIL_SIDE))
    planes = image.pixels[: 3 if channels == 4 else None, ::step, ::step]
    if image.valid is not None:  # the zeros that stand for no data would flatten the contrast
        valid = image.valid[: len(planes), ::step, ::step]
        planes = np.where(valid, planes, planes[valid].min() if valid.any() else 0)
    small = picture_of(planes, order, value_max)
    if (scale := THUMBNAIL_SIDE / max(height, width)) < 1:
        size = max(1, round(width * scale)), max(1, round(height * scale))
        small = cv2.resize(small, size, interpolation=cv2.INTER_AREA)
    return png_of(small)
