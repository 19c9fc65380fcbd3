"""The batches that a source reads from a shard, and those that decoding produces.

A source yields a `ValueBatch`, an `ArrayBatch` or a single `Record`. Decoding turns each into
`ImageBatch`es, which the statistics add. All of them are lent: their memory may be reused as soon
as the next one is asked for.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from imgmean.core.errors import printable
from imgmean.core.images import Array, Image, Images, Kind, Label, Unpacked
from imgmean.core.options import Options

# A batch of this size is summed while it is still in the core's own cache.
BATCH_BYTES = 1024 * 1024
BATCH_RECORDS = 2048
# Images of this size or more are handled one by one. Smaller ones are worth copying side by side.
LEND_FROM_BYTES = 32 * 1024

Value = bytes | memoryview


@dataclass(frozen=True)
class ValueBatch:
    """Consecutive records of a database, as they are stored."""

    values: Sequence[Value]  # `Slices`, where the source can give them without copying
    keys: Callable[[], Sequence[bytes]]  # a function, since most batches are summed without keys
    prefix: str = ""  # goes before a key in errors

    def name_of(self, key: bytes) -> str:
        return self.prefix + printable(key)

    def part(self, start: int, stop: int) -> "ValueBatch":
        return ValueBatch(self.values[start:stop], lambda: self.keys()[start:stop], self.prefix)


@dataclass(frozen=True)
class ArrayBatch:
    """Consecutive rows of an array, each of which is an image."""

    prefix: str  # a row's key is this prefix and the row's index
    start: int  # the first row's index
    pixels: Array  # images x channels x height x width, of a type that `summable` returns
    pixel_type: str  # the type in which they were stored
    labels: Array | None
    nodata: float | None = None  # the value that the array declares to mean "no data"
    unmasked: Array | None = None  # like `pixels`, and false where a NumPy mask hides a value

    def rows(self, start: int, stop: int) -> "ArrayBatch":
        def cut(array: Array | None) -> Array | None:
            return None if array is None else array[start:stop]

        labels, unmasked, pixels = cut(self.labels), cut(self.unmasked), self.pixels[start:stop]
        return replace(
            self, start=self.start + start, pixels=pixels, labels=labels, unmasked=unmasked
        )


class Record(NamedTuple):
    """One image that has not been read yet."""

    key: str
    # This raises BadRecordError, with a message that completes the words "This record".
    unpack: Callable[[Options], Unpacked]
    # The cache hashes this value. With the key and the options, it must decide the image.
    content: Callable[[], object] | None = None
    # If a record with a zeroed sector turns out to be bad, its database is damaged.
    has_zeroed_sector: Callable[[], bool] = lambda: False


Batch = ValueBatch | ArrayBatch | Record


class ImageBatch(NamedTuple):
    """Decoded images of one kind and one shape."""

    pixels: Images
    kind: Kind
    labels: Array | Sequence[Label]  # one for each image, or none at all
    # Only a batch of one image has a key. The first image of each kind and shape comes alone, so
    # that an error about it can name it.
    key: str = ""
    boxes: Mapping[int, int] | None = None  # how many boxes have each label
    notes: Sequence[str] = ()  # remarks for the report
    # Like `pixels`, and false where there is no data. Those pixels are zero. None if all are valid.
    valid: Array | None = None
    is_resized: bool = False

    @staticmethod
    def of(image: Image, key: str) -> "ImageBatch":
        labels = () if image.label is None else (image.label,)
        valid = None if image.valid is None else image.valid[None]
        return ImageBatch(
            [image.pixels],
            image.kind,
            labels,
            key,
            image.boxes,
            image.notes,
            valid,
            image.is_resized,
        )
