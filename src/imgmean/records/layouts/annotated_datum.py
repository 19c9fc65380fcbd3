"""The AnnotatedDatum of SSD and NVCaffe: a Datum with boxes."""

from collections import Counter
from dataclasses import replace

from imgmean.core.batches import Value
from imgmean.core.errors import BadRecordError
from imgmean.core.images import Unpacked
from imgmean.core.options import Options
from imgmean.records.layouts.datum import is_datum, parse, start_of, unpack_datum
from imgmean.records.layouts.messages_pb2 import AnnotatedDatum

_RENUMBERED = (
    "The boxes are in field 3 of their groups, not the standard 2: "
    "only the fork that wrote them sees them, and standard SSD sees none."
)


def is_annotated_datum(value: Value) -> bool:
    record = parse(AnnotatedDatum, value)
    return bool(record and is_datum(record.datum))


def unpack_annotated_datum(value: Value, options: Options) -> Unpacked:
    record = parse(AnnotatedDatum, value)
    if record is None or not record.datum:
        raise BadRecordError(f"is not an AnnotatedDatum, as the others are ({start_of(value)})")
    boxes: Counter[int] = Counter()
    notes: tuple[str, ...] = ()
    for group in record.annotation_group:
        if group.annotation:
            boxes[group.group_label] += len(group.annotation)
        elif group.renumbered_annotation:
            boxes[group.group_label] += len(group.renumbered_annotation)
            notes = (_RENUMBERED,)
    # The Datum's own label is a placeholder here.
    return replace(unpack_datum(record.datum, options), label=None, boxes=boxes, notes=notes)
