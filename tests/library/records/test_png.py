"""The quick way through a PNG gives OpenCV's pixels, or leaves the file to OpenCV."""

import io
import struct
import zlib
from unittest import mock

import cv2
import numpy as np
import PIL.Image
import pytest

from imgmean.records.formats.opencv import decode_as_opencv
from imgmean.records.formats.png import decode_plain_png
from tests.support.records import noise

FLAGS = {"native": cv2.IMREAD_UNCHANGED, "color": cv2.IMREAD_COLOR, "gray": cv2.IMREAD_GRAYSCALE}
PIXELS = noise(131, 129, 4) // 16 + np.arange(129, dtype=np.uint8)[:, np.newaxis]


def by_opencv(file, color):
    return cv2.imdecode(np.frombuffer(file, np.uint8), FLAGS[color])


def by_pillow(mode, **settings):
    PIL.Image.fromarray(PIXELS).convert(mode).save(file := io.BytesIO(), "PNG", **settings)
    return file.getvalue()


def chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def grey_png(*chunks, interlace=0):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 129, 131, 8, 0, 0, 0, interlace))
    return b"\x89PNG\r\n\x1a\n" + header + b"".join(chunks) + chunk(b"IEND", b"")


ROWS = np.insert(PIXELS[..., 0], 0, np.arange(131) % 5, axis=1).tobytes()  # with every filter
DATA = zlib.compress(ROWS)


def colors_taken(file):
    taken = []
    for color in FLAGS:
        if (found := decode_plain_png(file, color)) is not None:
            np.testing.assert_array_equal(found, by_opencv(file, color), strict=True)
            taken.append(color)
    return taken


@pytest.mark.parametrize(
    ("file", "colors"),
    [
        (by_pillow("RGB"), ["native", "color"]),
        (by_pillow("RGB", dpi=(72, 72), icc_profile=b"none"), ["native", "color"]),
        (by_pillow("RGBA"), ["native"]),
        (by_pillow("L") + b"trailing bytes", ["native", "gray"]),
        *(
            (cv2.imencode(".png", PIXELS[..., :channels] * np.uint16(300))[1].tobytes(), ["native"])
            for channels in (1, 3, 4)
        ),
        (grey_png(chunk(b"IDAT", DATA[:1]), chunk(b"IDAT", DATA[1:])), ["native", "gray"]),
        (
            grey_png(chunk(b"gAMA", b"\0\1\0\0"), chunk(b"sBIT", b"\4"), chunk(b"IDAT", DATA)),
            ["native", "gray"],
        ),
        (by_pillow("LA"), []),
        (by_pillow("P"), []),
        (by_pillow("RGB", transparency=(1, 2, 3)), []),
        (by_pillow("RGB", exif=b"MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0\6\0\0\0\0\0\0"), []),
        (by_pillow("L", save_all=True, append_images=[PIL.Image.new("L", (129, 131))]), []),
        (grey_png(chunk(b"IDAT", DATA), interlace=1), []),
        (grey_png(chunk(b"IDAT", DATA[:9]), chunk(b"tEXt", b"a\0b"), chunk(b"IDAT", DATA[9:])), []),
        (grey_png(chunk(b"IDAT", zlib.compress(ROWS[:-1]))), []),
        (grey_png(chunk(b"IDAT", zlib.compress(ROWS + b"\0"))), []),
        (grey_png(chunk(b"IDAT", zlib.compress(b"\5" + ROWS[1:]))), []),
        (grey_png(chunk(b"IDAT", DATA[:-4] + bytes(4))), []),
        (grey_png(), []),
    ],
    ids=lambda value: f"{len(value)}-bytes" if isinstance(value, bytes) else "+".join(value),
)
def test_only_plain_files_are_taken(file, colors):
    assert colors_taken(file) == colors


def test_a_file_with_any_changed_or_missing_byte_is_not_taken():
    file = grey_png(chunk(b"tEXt", b"a\0b"), chunk(b"IDAT", DATA))
    for place in (*range(8, 80), *range(80, len(file), 97), *range(len(file) - 24, len(file))):
        changed = file[:place] + bytes([file[place] ^ 1 << place % 8]) + file[place + 1 :]
        assert not colors_taken(changed), place
        assert not colors_taken(file[:place]), place


def test_a_plain_file_never_reaches_opencv():
    file = by_pillow("RGB")
    with mock.patch.object(cv2, "imdecode", side_effect=AssertionError):
        np.testing.assert_array_equal(decode_as_opencv(file, "color"), PIXELS[..., 2::-1])
