"""Other image formats: their white and true colours, and Caffe's pixels in Caffe's sources."""

import io
import struct

import cv2
import imagecodecs
import numpy as np
import PIL.Image
import pytest
import tifffile

import imgmean
from imgmean.core import errors
from tests.support.databases import write_lmdb
from tests.support.datasets import write_text
from tests.support.records import encoded, image_file, noise
from tests.support.reference import assert_result

RGB = noise(16, 16, 3, dtype=np.uint16)


def planes(picture):
    return np.atleast_3d(picture).transpose(2, 0, 1)[::-1]


def netpbm(kind, picture, maxval):
    header = b"P%d\n# a comment\n16 16\n%d\n" % (kind, maxval)
    if kind < 4:
        return header + " ".join(map(str, picture.ravel())).encode()
    return header + picture.astype(">u2" if maxval > 255 else "u1").tobytes()


def bmp_16(masks, value):
    extra = struct.pack("<3I", *masks) if masks else b""
    start = 54 + len(extra)
    fields = start + 8, 0, start, 40, 2, 2, 1, 16, 3 * bool(masks), 8, 0, 0, 0, 0
    return b"BM" + struct.pack("<IIIIiiHHIIiiII", *fields) + extra + struct.pack("<H", value) * 4


def tiff(picture, **settings):
    tifffile.imwrite(file := io.BytesIO(), picture, **settings)
    return file.getvalue()


@pytest.fixture
def compute(tmp_path):
    def of_files(*files, **options):
        for index, file in enumerate(files):
            (tmp_path / f"{index}.png").write_bytes(file)  # the contents tell the format
        return imgmean.compute(tmp_path, workers=0, **options)

    return of_files


WITH_WHITE = {
    "binary PGM": (lambda picture, white: netpbm(5, picture, white), 1, [100, 255, 4095, 65535]),
    "text PGM": (lambda picture, white: netpbm(2, picture, white), 1, [100, 4095]),
    "binary PPM": (lambda picture, white: netpbm(6, picture, white), 3, [15, 1023]),
    "text PPM": (lambda picture, white: netpbm(3, picture, white), 3, [255]),
    **{
        f"{codec} of {channels}": (
            lambda picture, white, codec=codec: imagecodecs.jpeg2k_encode(
                picture, bitspersample=white.bit_length(), reversible=True, codecformat=codec
            ),
            channels,
            [15, 255, 4095, 65535],
        )
        for codec in ("jp2", "j2k")
        for channels in (1, 3)
    },
    "AVIF": (
        lambda picture, white: imagecodecs.avif_encode(
            picture, 100, bitspersample=white.bit_length()
        ),
        3,
        [255, 1023, 4095],
    ),
}


@pytest.mark.parametrize(("write", "channels", "whites"), WITH_WHITE.values(), ids=WITH_WHITE)
def test_white_comes_from_the_file(write, channels, whites, compute):
    for white in whites:
        picture = (RGB if channels == 3 else RGB[..., 0]) % np.uint32(white + 1)
        picture = picture.astype(np.uint8 if white < 256 else np.uint16)
        result = compute(file := write(picture, white))
        assert_result(result, [planes(picture)])
        expected = np.atleast_3d(picture).mean(axis=(0, 1)) / white
        assert result.normalization("torchvision")[0] == pytest.approx(expected)
        in_8_bits = np.broadcast_to(planes(picture) / white * 255, (3, 16, 16))
        np.testing.assert_allclose(compute(file, color="color").mean, in_8_bits, atol=0.501)


def test_files_with_different_whites_are_not_summed_as_they_are(compute):
    files = [netpbm(5, np.full((16, 16), white // 5), white) for white in (100, 200)]
    with pytest.raises(errors.MixedPixelsError, match=r"white at 200.*white at 100"):
        compute(*files)
    assert compute(*files, color="gray").channel_mean == [51]
    assert compute(*files, value_max=255).channel_mean == [30]


def test_jpeg_2000_may_have_bands_and_signs(compute):
    bands = noise(16, 16, 5, dtype=np.int16) // 4
    file = imagecodecs.jpeg2k_encode(bands, reversible=True)
    assert_result(compute(file), [bands.transpose(2, 0, 1)])


@pytest.mark.parametrize(
    ("masks", "value", "expected"),
    [
        (None, 0x7FFF, [255, 255, 255]),
        (None, 0x7C00, [0, 0, 255]),
        ((0xF800, 0x7E0, 0x1F), 0x07FF, [255, 255, 0]),
    ],
)
def test_16_bit_bmps_reach_white(masks, value, expected, compute):
    assert compute(bmp_16(masks, value)).channel_mean == expected


@pytest.mark.parametrize("format", ["BMP", "PNG", "GIF", "TIFF"])
def test_a_palette_gives_its_colours(format, compute):
    picture = PIL.Image.fromarray(noise(16, 16, 3)).quantize(16)
    picture.save(file := io.BytesIO(), format)
    assert_result(compute(file.getvalue()), [planes(np.asarray(picture.convert("RGB")))])


def test_an_os2_bmps_palette_gives_its_colours(compute):
    header = struct.pack("<IIIIHHHH", 40, 0, 32, 12, 2, 2, 1, 1)
    file = b"BM" + header + bytes([10, 20, 30, 0, 0, 0]) + bytes(8)
    assert compute(file).channel_mean == [10, 20, 30]


@pytest.mark.parametrize(
    ("file", "named"),
    [
        (imagecodecs.jpeg8_encode(RGB >> 4, bitspersample=12), "a 12-bit JPEG"),
        (
            imagecodecs.jpeg8_encode(RGB[..., 0].copy(), lossless=True, bitspersample=16),
            "a lossless",
        ),
        (imagecodecs.jpegxl_encode(RGB), "a JPEG XL file"),
        (b"\0\0\0\x18ftypheic" + bytes(99), "a HEIC file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_sound_file_that_we_do_not_read_is_named(file, named, compute):
    with pytest.raises(errors.BadRecordError, match=f"is {named}.*does not read"):
        compute(file)


@pytest.mark.parametrize(
    "file",
    [
        netpbm(5, RGB[..., 0], 65535),
        netpbm(2, RGB[..., 0], 65535),
        imagecodecs.jpeg2k_encode(RGB, reversible=True),
        image_file(".bmp", noise(1, 64, 64)),
    ],
    ids=["binary PGM", "text PGM", "JPEG 2000", "BMP"],
)
def test_a_truncated_file_is_damaged(file, compute):
    for keep in (13, len(file) // 2):
        with pytest.raises(errors.BadRecordError, match="truncated or damaged"):
            compute(file[:keep])


def test_a_damaged_jpeg_with_a_rare_sampling_is_not_summed(compute):
    """4:4:1 has as many blocks in a unit as 4:1:1, so such a file can be relabelled."""
    photo = cv2.GaussianBlur(noise(128, 128, 3), (0, 0), 1).transpose(2, 0, 1)
    file = image_file(".jpg", photo, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, 0x411111)
    place = file.index(b"\xff\xc0") + 11
    file = file[:place] + b"\x14" + file[place + 1 :]
    expected = cv2.imdecode(np.frombuffer(file, np.uint8), cv2.IMREAD_COLOR)
    assert_result(compute(file), [expected.transpose(2, 0, 1)])
    for damaged in (file[:1500] + file[2000:], file[:2000] + file[-2:]):
        with pytest.raises(errors.BadRecordError, match="truncated or damaged JPEG"):
            compute(damaged)


CAFFE_MISREADS = {
    "alpha": (tiff(noise(8, 8, 4), photometric="rgb"), "does not read some of these files"),
    "16-bit BMP": (bmp_16(None, 0x7FFF), "does not read some of these files"),
    "pages": (tiff(noise(2, 8, 8), photometric="minisblack"), "does not read some of these files"),
    "16-bit PNG": (image_file(".png", noise(3, 8, 8, dtype=np.uint16)), "cut to 8"),
    "16-bit TIFF": (tiff(RGB), "cut to 8"),
    "plain TIFF": (tiff(noise(8, 8, 3)), None),
    "plain PGM": (netpbm(5, noise(16, 16), 255), None),
}


@pytest.mark.parametrize(("file", "note"), CAFFE_MISREADS.values(), ids=CAFFE_MISREADS)
@pytest.mark.parametrize("source", ["list", "lmdb"])
def test_a_caffe_source_keeps_caffes_pixels_and_says_so(source, file, note, tmp_path):
    (tmp_path / "a.tif").write_bytes(file)
    write_text(tmp_path / "list", ["a.tif 0"]), write_lmdb(tmp_path / "lmdb", [encoded(file)])
    result = imgmean.compute(tmp_path / source, workers=0, color="color")
    assert_result(result, [cv2.imread(str(tmp_path / "a.tif")).transpose(2, 0, 1)])
    assert [note in each for each in result.report.notes] == [True] * bool(note)


def test_a_list_gives_the_files_own_pixels_on_request(tmp_path):
    bands = noise(13, 8, 8, dtype=np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", bands, planarconfig="separate")
    path = write_text(tmp_path / "list", ["a.tif 0"])
    with pytest.raises(errors.UndeclaredError, match=r'13 bands.*\n.*`color="native"`'):
        imgmean.compute(path, workers=0)
    for option in ({"color": "native"}, {"framework": "torchvision"}):
        assert_result(imgmean.compute(path, workers=0, **option), [bands])


def test_a_mean_among_the_images_is_passed_over(images, compute, tmp_path):
    files = [image_file(".png", image) for image in images]
    imgmean.compute(images // 2).save(tmp_path / "mean.png")
    result = compute(*files)
    assert_result(result, images)
    assert (result.report.passed_over, "was passed over" in result.report.notes[0]) == (1, True)


def test_no_preset_is_made_from_the_other_librarys_pixels(tmp_path):
    (tmp_path / "a.tif").write_bytes(tiff(picture := noise(8, 8, 4), photometric="rgb"))
    path = write_text(tmp_path / "list", ["a.tif 0"])
    assert list(imgmean.compute(path, workers=0).report.presets) == [
        "caffe",
        "mmengine",
        "opencv",
        "albumentations",
    ]
    presets = imgmean.compute(path, workers=0, framework="timm").report.presets
    assert list(presets) == ["torchvision", "timm", "detectron2"]
    assert presets["timm"].mean == pytest.approx(picture[..., :3].mean(axis=(0, 1)) / 255)
