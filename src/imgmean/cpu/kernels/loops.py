"""The two loops that NumPy would need several passes for.

They take bare addresses and check no bounds: call them only through the package's functions.
Run with a file descriptor, this writes a checksum and their machine code to it.
"""

import sys
from typing import Any

import llvmlite.binding as llvm
from numba import boolean, cfunc, int32, int64, intp, njit, uint8, uint16, uint32, void
from numba.types import CPointer
from xxhash import xxh3_64_digest

# The loops are inlined and cannot raise, so they do not need Numba's runtime.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "forceinline": True}
# The sums of a tile stay in the core's cache. The squares of four runs fit in 31 bits.
_TILE, _RUN = 65536, 8192
_FLOAT_TAG = 0x35
_FOUR_TAGS = _FLOAT_TAG * 0x01010101


@njit(**_OPTIONS)
def _add_tile(images: Any, start: int, stop: int, sums: Any) -> int:
    """Adds a tile to `sums`, and returns its sum of squares.

    The casts keep the compiler's vectors narrow.
    """
    total = 0
    for run in range(start, stop, _RUN):
        squares = int32(0)
        for pixel in range(run, min(run + _RUN, stop)):
            added = uint16(0)
            for image in images:
                value = int32(image[pixel])
                added = uint16(added + value)
                squares = int32(squares + int32(value * value))
            sums[pixel] += added
        total += squares
    return total


@cfunc(
    void(CPointer(CPointer(uint8)), intp, intp, intp, CPointer(int32), CPointer(int64)), **_OPTIONS
)
def add_bytes(images: Any, count: int, channels: int, plane: int, sums: Any, squares: Any) -> None:
    for channel in range(channels):
        end = (channel + 1) * plane
        for start in range(channel * plane, end, _TILE):
            stop = min(start + _TILE, end)
            for first in range(0, count - 3, 4):
                four = images[first], images[first + 1], images[first + 2], images[first + 3]
                squares[channel] += _add_tile(four, start, stop, sums)
            for other in range(count - count % 4, count):
                squares[channel] += _add_tile((images[other],), start, stop, sums)


@cfunc(
    boolean(CPointer(CPointer(uint32)), CPointer(CPointer(uint8)), intp, intp, CPointer(uint32)),
    **_OPTIONS,
)
def untag_floats(as_words: Any, as_bytes: Any, count: int, values: int, floats: Any) -> bool:
    """Strips the tags from unpacked floats, and returns whether all the tags were right.

    Each value is a tag and four bytes, so five little-endian words hold four values.
    """
    wrong = uint32(0)
    for record in range(count):
        words, tail, start = as_words[record], as_bytes[record], record * values
        for group in range(values // 4):
            at, to = 5 * group, start + 4 * group
            a, b, c, d = words[at], words[at + 1], words[at + 2], words[at + 3]
            e = words[at + 4]
            floats[to], floats[to + 1] = a >> 8 | b << 24, b >> 16 | c << 16
            floats[to + 2], floats[to + 3] = c >> 24 | d << 8, e
            tags = a & 0xFF | b & 0xFF00 | c & 0xFF0000 | d & 0xFF000000
            wrong = uint32(wrong | tags ^ _FOUR_TAGS)
        for value in range(values - values % 4, values):
            at = 5 * value
            low, high = tail[at + 1] | tail[at + 2] << 8, tail[at + 3] | tail[at + 4] << 8
            floats[start + value] = low | high << 16
            wrong = uint32(wrong | tail[at] ^ _FLOAT_TAG)
    return bool(wrong == 0)


def _object_code() -> bytes:
    """Returns object code for this processor, with each loop under its Python name."""
    module = llvm.parse_assembly("")
    for loop in (add_bytes, untag_floats):
        part = llvm.parse_assembly(loop.inspect_llvm())
        part.get_function(loop.native_name).name = loop.__name__
        module.link_in(part)
    needs = [each.name for each in module.functions if each.is_declaration]
    if needs := [name for name in needs if not name.startswith("llvm.")]:
        sys.exit(f"the loops would need {', '.join(needs)}")
    machine = llvm.Target.from_default_triple().create_target_machine(
        llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten(), opt=3, jit=True
    )
    return bytes(machine.emit_object(module))


if __name__ == "__main__":
    code = _object_code()
    with open(int(sys.argv[1]), "wb") as file:
        file.write(xxh3_64_digest(code) + code)
