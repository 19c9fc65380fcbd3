"""The layouts of a database's records, and how one is recognised.

A bad record raises BadRecordError with a message that completes the words "This record".
"""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from imgmean.core.batches import Value
from imgmean.core.errors import UnknownFormatError, printable
from imgmean.core.images import EncodedImage, Unpacked
from imgmean.core.options import Options
from imgmean.records.formats.table import is_image_file
from imgmean.records.layouts.annotated_datum import is_annotated_datum, unpack_annotated_datum
from imgmean.records.layouts.caffe2 import is_tensor_protos, unpack_tensor_protos
from imgmean.records.layouts.datum import is_datum, start_of, unpack_datum

_RECORDS_TRIED = 100
_PICKLE = re.compile(rb"\x80[\x02-\x05].*\.", re.DOTALL)


class Layout(NamedTuple):
    name: str
    fits: Callable[[Value], bool]
    unpack: Callable[[Value, Options], Unpacked]
    image_keys: bytes = b""  # the prefix of the keys that hold images; others are passed over


def _unpack_bare_file(value: Value, options: Options) -> Unpacked:
    return EncodedImage(bytes(value), None)


DATUM = Layout("Datum", is_datum, unpack_datum)
ANNOTATED_DATUM = Layout("AnnotatedDatum", is_annotated_datum, unpack_annotated_datum)
# The first layout that fits is used.
LAYOUTS = (
    Layout("scene text", is_image_file, _unpack_bare_file, b"image-"),
    Layout("image files", is_image_file, _unpack_bare_file),
    DATUM,
    ANNOTATED_DATUM,
    Layout("TensorProtos", is_tensor_protos, unpack_tensor_protos),
)


def recognise(
    name: str, records: Iterable[tuple[bytes, Value]], options: Options
) -> tuple[Layout, tuple[bytes, Value]] | None:
    """Returns the first record that has a known layout, with that layout.

    Returns None if there are no records.
    """
    refusal = None
    for tried, (key, value) in enumerate(records, 1):
        for layout in LAYOUTS:
            has_its_key = not layout.image_keys or re.fullmatch(layout.image_keys + rb"\d{9}", key)
            if has_its_key and layout.fits(value):
                return layout, (key, value)
        if key in (b"__keys__", b"__len__") or _PICKLE.fullmatch(value):
            raise UnknownFormatError(
                f'{name}: its records are pickled (see "{printable(key)}"), and loading a pickle '
                "can run any code.\nIf you trust it, pass your own loader's images to "
                "imgmean.compute()."
            )
        refusal = refusal or _refusal(name, key, value)
        if tried >= _RECORDS_TRIED and options.on_error == "fail":
            break
    if refusal:
        raise refusal
    return None


def _refusal(name: str, key: bytes, value: Value) -> UnknownFormatError:
    if re.fullmatch(rb"label-\d{9}|num-samples", key):
        return UnknownFormatError(
            f"{name}: this scene-text database holds only labels.\nName the images' own folder."
        )
    return UnknownFormatError(
        f'{name}: its records are in no layout that we know: see "{printable(key)}" '
        f"({start_of(value)}).\nWe read Datum, AnnotatedDatum, Caffe2 TensorProtos and image "
        "files. For others, pass your own loader's images to imgmean.compute()."
    )
