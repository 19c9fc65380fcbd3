"""Encoded images, and records that are bad."""

import struct

import cv2
import numpy as np
import pytest

import imgmean
from imgmean.core import errors
from imgmean.records.formats.opencv import decode_as_opencv
from tests.support.records import blob, dimensions, encoded, image_file, noise, number, png, raw
from tests.support.reference import assert_result

PHOTO = cv2.GaussianBlur(noise(75, 100, 3), (0, 0), 1).transpose(2, 0, 1)
JPEG = image_file(".jpg", PHOTO)
PROGRESSIVE = image_file(".jpg", PHOTO, cv2.IMWRITE_JPEG_PROGRESSIVE, 1)
FLAGS = {"native": cv2.IMREAD_UNCHANGED, "color": cv2.IMREAD_COLOR, "gray": cv2.IMREAD_GRAYSCALE}
SAMPLINGS = {"411": 0x411111, "420": 0x221111, "422": 0x211111, "440": 0x121111, "444": 0x111111}


def by_opencv(file, color="native"):
    return cv2.imdecode(np.frombuffer(file, np.uint8), FLAGS[color])


def with_orientation(orientation, order):
    tiff = (b"II" if order == "<" else b"MM") + struct.pack(
        f"{order}HIHHHIHHI", 42, 8, 1, 0x0112, 3, 1, orientation, 0, 0
    )
    return JPEG[:2] + b"\xff\xe1" + struct.pack(">H", len(tiff) + 8) + b"Exif\0\0" + tiff + JPEG[2:]


def inserted(file, before, junk):
    return file.replace(before, junk + before, 1)


def sampled(name, luma):
    file = image_file(".jpg", PHOTO[:, :64, :64], cv2.IMWRITE_JPEG_SAMPLING_FACTOR, SAMPLINGS[name])
    place = file.index(b"\xff\xc0") + 11
    return file[:place] + bytes([luma]) + file[place + 1 :]


FILES = {
    **{
        name: image_file(".jpg", PHOTO, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, factors)
        for name, factors in SAMPLINGS.items()
    },
    **{f"exif-{turn}": with_orientation(turn, "<>"[turn % 2]) for turn in range(10)},
    "grey": image_file(".jpg", PHOTO[:1]),
    # The same blocks as 4:1:1 has, as a turn by 90 degrees lays them out.
    "441": sampled("411", 0x14),
    "progressive": PROGRESSIVE,
    "restarts": image_file(".jpg", PHOTO, cv2.IMWRITE_JPEG_RST_INTERVAL, 2),
}
HARMLESS = {
    "junk between segments": inserted(JPEG, b"\xff\xdb", b"\0junk"),
    "no end marker": JPEG[:-2],
    "bytes after the end": JPEG + b"\0\0trailer",
    "zeros in the scan header": JPEG.replace(b"\x11\x00\x3f\x00", b"\x11\x00\x00\x00", 1),
    "zeros before the end marker": JPEG[:-2] + bytes(99) + JPEG[-2:],
    "half a colour profile": inserted(JPEG, b"\xff\xdb", b"\xff\xe2\x00\x11ICC_PROFILE\0\x01\x02x"),
    "a wrong Adobe transform": JPEG[:2] + b"\xff\xee\x00\x0eAdobe\0d\0\0\0\0\x02" + JPEG[20:],
    "an unknown JFIF version": JPEG.replace(b"JFIF\0\x01", b"JFIF\0\x07", 1),
}
BAD = {
    "truncated JPEG": (encoded(JPEG[: len(JPEG) // 2]), "truncated or damaged JPEG"),
    "JPEG cut near its end": (encoded(JPEG[:-12]), "truncated or damaged JPEG"),
    "JPEG cut in its header": (encoded(JPEG[:100]), "truncated or damaged JPEG"),
    "JPEG with a hole": (encoded(JPEG[:1500] + JPEG[2000:]), "truncated or damaged JPEG"),
    "progressive without its last scan": (
        encoded(PROGRESSIVE[: PROGRESSIVE.rindex(b"\xff\xda")]),
        "truncated or damaged JPEG",
    ),
    "enormous JPEG": (
        encoded(
            JPEG.replace(struct.pack(">BHH", 8, 75, 100), struct.pack(">BHH", 8, 60000, 60000))
        ),
        "3x60000x60000, over the limit",
    ),
    "truncated PNG": (encoded(image_file(".png", PHOTO)[:-99]), "truncated or damaged PNG"),
    "no image": (encoded(b"<html>404</html>"), r"not a readable image file \(it starts 3c 68"),
    "empty": (b"", r"not a Caffe Datum .*\(it is empty\)"),
    "no protobuf": (b"\x80\x04\x95pickle", r"not a Caffe Datum .*\(it starts 80 04 95"),
    "no pixels": (number(5, 1), "not a Caffe Datum"),
    "too few bytes": (b"".join(dimensions((3, 6, 5))) + blob(4, bytes(89)), "3x6x5, but holds 89"),
    "negative sizes": (b"".join(dimensions((1, -1, -1))) + blob(4, b"x"), "1x-1x-1"),
}


@pytest.mark.parametrize("color", FLAGS)
@pytest.mark.parametrize("file", FILES.values(), ids=FILES)
def test_jpegs_decode_to_opencvs_pixels(file, color):
    np.testing.assert_array_equal(decode_as_opencv(file, color), by_opencv(file, color))


@pytest.mark.parametrize("file", HARMLESS.values(), ids=HARMLESS)
def test_harmless_faults_in_a_jpeg_change_nothing(file):
    assert file != JPEG
    np.testing.assert_array_equal(decode_as_opencv(file, "native"), by_opencv(JPEG))


@pytest.mark.parametrize(("record", "cause"), BAD.values(), ids=BAD)
def test_a_bad_record_is_named_or_skipped(record, cause, write, images):
    values = list(map(raw, images))
    dataset = write([*values[:7], record, *values[7:]])
    with pytest.raises(
        errors.BadRecordError, match=f'train: record "00000007" .*{cause}'
    ) as caught:
        imgmean.compute(dataset)
    assert '`on_error="skip"`' in str(caught.value)
    result = imgmean.compute(dataset, on_error="skip")
    assert_result(result, images)
    assert result.report.skipped == 1


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_nan_or_an_infinity_is_a_bad_record(value, write):
    images = noise(30, 1, 3, 3, dtype=np.float32)
    images[22, 0, 1, 1] = value
    with pytest.raises(errors.BadRecordError, match='"00000022" holds a NaN or an infinity'):
        imgmean.compute(write(map(raw, images)))


def test_all_skipped_records_are_counted_and_the_first_hundred_listed(write, images):
    report = imgmean.compute(write([b"bad"] * 150 + [raw(images[0])]), on_error="skip").report
    assert report.skipped == 150
    assert [record.key for record in report.skipped_records] == [f"{n:08}" for n in range(100)]


def test_skipping_every_record_is_an_error(write):
    with pytest.raises(errors.UnknownFormatError, match="none of its 3 records is usable"):
        imgmean.compute(write([encoded(b"bad")] * 3), on_error="skip")


def test_a_key_cannot_drive_the_terminal(write):
    with pytest.raises(errors.BadRecordError, match=r'record "é\\x1b\[2J\\xff\\n"'):
        imgmean.compute(write({"é".encode() + b"\x1b[2J\xff\n": encoded(b"bad")}))


def test_16_bit_images_keep_their_depth(write):
    images = noise(5, 3, 4, 6, dtype=np.uint16)
    result = imgmean.compute(write(map(png, images)))
    assert_result(result, images)
    assert (result.report.pixel_type, result.report.value_max) == ("uint16", 65535)


def test_an_encoded_records_declared_size_means_nothing(write, images):
    dataset = write(b"".join(dimensions((1, 99, 99))) + png(image) for image in images)
    assert_result(imgmean.compute(dataset), images)


@pytest.mark.parametrize("record", [raw, png])
@pytest.mark.parametrize("size", [(7, 5), "7x5"])
def test_resize_is_opencvs_bilinear(record, size, write):
    images = [noise(3, 7, 5), noise(3, 14, 10), noise(3, 3, 30), noise(3, 7, 5, seed=1)]
    expected = [cv2.resize(image.transpose(1, 2, 0), (5, 7)).transpose(2, 0, 1) for image in images]
    assert_result(imgmean.compute(write(map(record, images)), resize=size), expected)
