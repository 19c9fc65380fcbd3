"""The loops that NumPy would need several passes for. Only `compiler.py` runs this file.

They take bare addresses and check no bounds: call them only through the package's functions.
"""

from typing import Any

from llvmlite import ir
from numba import (
    boolean,
    cfunc,
    float32,
    float64,
    int32,
    int64,
    intp,
    njit,
    uint8,
    uint16,
    uint32,
    void,
)
from numba.extending import intrinsic
from numba.types import CPointer

# The loops are inlined and cannot raise, so they do not need Numba's runtime.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "forceinline": True}
# The sums of a tile stay in the core's cache. The squares of eight runs fit in 31 bits.
_BYTE_TILE, _FLOAT_TILE, _RUN = 131072, 16384, 4096
_LINE_BYTES, _START_BYTES, _AHEAD_BYTES, _BLOCK_GROUPS = 64, 1024, 4096, 64
_FLOAT_TAG = 0x35
_FOUR_TAGS = _FLOAT_TAG * 0x01010101
# Adding this to a float32's exponent carries into its sign bit only for a NaN or an infinity.
_EXPONENT, _EXPONENT_STEP, _SIGN = 0x7F800000, 0x00800000, 0x80000000


@intrinsic
def _prefetch_line(typing: Any, pointer: Any, offset: Any) -> Any:
    """Asks for a cache line ahead of its use. No address can make this fault."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, word = builder.gep(arguments[0], arguments[1:]), ir.IntType(32)
        type_ = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=type_)
        builder.call(prefetch, [address, word(0), word(2), word(1)])  # read, into L2, as data

    return void(pointer, intp), generate


@njit(**_OPTIONS)
def _prefetch(bytes_: Any, start: int, stop: int) -> None:
    """The processor's own prefetcher stops at the end of each page, and is slow to start again."""
    for offset in range(start, stop, _LINE_BYTES):
        _prefetch_line(bytes_, offset)


@njit(**_OPTIONS)
def _four(images: Any, first: int) -> Any:
    """Several images are added in one pass over the sums, which also hides memory's latency."""
    return images[first], images[first + 1], images[first + 2], images[first + 3]


@njit(**_OPTIONS)
def _add_byte_tile(images: Any, start: int, stop: int, plane: int, sums: Any, squares: Any) -> None:
    """The casts keep the compiler's vectors narrow."""
    for channel in range(start // plane, (stop - 1) // plane + 1):
        end = min(stop, (channel + 1) * plane)
        for run in range(max(start, channel * plane), end, _RUN):
            its_squares = int32(0)
            for pixel in range(run, min(run + _RUN, end)):
                added = uint16(0)
                for image in images:
                    value = int32(image[pixel])
                    added = uint16(added + value)
                    its_squares = int32(its_squares + int32(value * value))
                sums[pixel] += added
            squares[channel] += its_squares


@cfunc(
    void(CPointer(CPointer(uint8)), intp, intp, intp, CPointer(int32), CPointer(int64)), **_OPTIONS
)
def add_bytes(images: Any, count: int, channels: int, plane: int, sums: Any, squares: Any) -> None:
    for start in range(0, channels * plane, _BYTE_TILE):
        stop = min(start + _BYTE_TILE, channels * plane)
        for first in range(0, count - 7, 8):
            for later in range(first + 8, min(first + 16, count)):
                _prefetch(images[later], start, min(start + _START_BYTES, stop))
            eight = _four(images, first) + _four(images, first + 4)
            _add_byte_tile(eight, start, stop, plane, sums, squares)
        if count % 8 >= 4:
            _add_byte_tile(_four(images, count - count % 8), start, stop, plane, sums, squares)
        for other in range(count - count % 4, count):
            _add_byte_tile((images[other],), start, stop, plane, sums, squares)


@njit(**_OPTIONS)
def _add_float_tile(
    images: Any, start: int, stop: int, plane: int, origin: Any, sums: Any, squares: Any
) -> None:
    for channel in range(start // plane, (stop - 1) // plane + 1):
        its_origin = origin[channel]
        for pixel in range(max(start, channel * plane), min(stop, (channel + 1) * plane)):
            total, square = sums[pixel], squares[pixel]
            for image in images:
                value = float64(image[pixel])
                total += value
                square += (value - its_origin) * (value - its_origin)
            sums[pixel], squares[pixel] = total, square


@cfunc(void(CPointer(CPointer(float32)), intp, intp, intp, *[CPointer(float64)] * 3), **_OPTIONS)
def add_floats(
    images: Any, count: int, channels: int, plane: int, origin: Any, sums: Any, squares: Any
) -> None:
    for start in range(0, channels * plane, _FLOAT_TILE):
        stop = min(start + _FLOAT_TILE, channels * plane)
        for first in range(0, count - 3, 4):
            _add_float_tile(_four(images, first), start, stop, plane, origin, sums, squares)
        for other in range(count - count % 4, count):
            _add_float_tile((images[other],), start, stop, plane, origin, sums, squares)


@njit(**_OPTIONS)
def _untag_groups(words: Any, first: int, end: int, floats: Any, start: int) -> Any:
    """Each value is a tag and four bytes, so five little-endian words hold a group of four values.

    Returns zero if all their tags are right.
    """
    wrong = uint32(0)
    for group in range(first, end):
        at, to = 5 * group, start + 4 * group
        a, b, c, d, e = words[at], words[at + 1], words[at + 2], words[at + 3], words[at + 4]
        floats[to], floats[to + 1] = a >> 8 | b << 24, b >> 16 | c << 16
        floats[to + 2], floats[to + 3] = c >> 24 | d << 8, e
        tags = a & 0xFF | b & 0xFF00 | c & 0xFF0000 | d & 0xFF000000
        wrong = uint32(wrong | tags ^ _FOUR_TAGS)
    return wrong


@cfunc(
    boolean(CPointer(CPointer(uint32)), CPointer(CPointer(uint8)), intp, intp, CPointer(uint32)),
    **_OPTIONS,
)
def untag_floats(as_words: Any, as_bytes: Any, count: int, values: int, floats: Any) -> bool:
    """Strips the tags from unpacked floats, and returns whether all are tagged and finite."""
    wrong = uint32(0)
    for record in range(count):
        words, tail, start = as_words[record], as_bytes[record], record * values
        for first in range(0, values // 4, _BLOCK_GROUPS):
            end = min(first + _BLOCK_GROUPS, values // 4)
            _prefetch(tail, 20 * first + _AHEAD_BYTES, 20 * end + _AHEAD_BYTES)
            wrong = uint32(wrong | _untag_groups(words, first, end, floats, start))
        for value in range(values - values % 4, values):
            at = 5 * value
            low, high = tail[at + 1] | tail[at + 2] << 8, tail[at + 3] | tail[at + 4] << 8
            floats[start + value] = low | high << 16
            wrong = uint32(wrong | tail[at] ^ _FLOAT_TAG)
        for value in range(start, start + values):
            wrong = uint32(wrong | (floats[value] & _EXPONENT) + _EXPONENT_STEP & _SIGN)
    return bool(wrong == 0)


LOOPS = add_bytes, add_floats, untag_floats
