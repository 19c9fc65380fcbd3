"""The compiled loops' own edges."""

import numpy as np
import pytest

from imgmean.core.slices import ScatteredImages
from imgmean.cpu import kernels
from tests.support.records import noise, pixel_field


@pytest.fixture(autouse=True)
def loaded():
    assert kernels.wait_until_ready()


@pytest.mark.parametrize("values", [1, 2, 3, 4, 5, 63, 64, 67, 1030])
def test_floats_are_untagged_at_any_alignment_and_every_tag_is_checked(values):
    expected, found = noise(3, values, dtype=np.float32), np.empty((3, values), np.float32)
    rows = b"".join(b"?" + pixel_field(row, packed=False) for row in expected)
    fields = np.frombuffer(rows, np.uint8).reshape(3, -1).copy()[:, 1:]
    assert kernels.untag_floats(fields, found)
    assert found.tobytes() == expected.tobytes()
    for tag in range(0, 5 * values, 5):
        fields[1, tag] ^= 1 << tag % 8
        assert not kernels.untag_floats(list(fields), found)
        fields[1, tag] ^= 1 << tag % 8


@pytest.mark.parametrize("image", [noise(9), noise(20)[::2], noise(10, dtype=np.uint16)])
def test_a_loop_is_never_given_memory_that_is_not_the_images(image):
    with pytest.raises(TypeError, match="10 dense values of uint8"):
        kernels.add_bytes([image], np.zeros(10, np.int32), 1)


@pytest.mark.parametrize("offset", [-1, 91, 2**62])
def test_a_loop_is_never_given_memory_outside_a_buffer(offset):
    images = ScatteredImages(noise(100), np.array([0, 90, offset]), (1, 2, 5))
    with pytest.raises(IndexError, match="outside its buffer"):
        kernels.add_bytes(images, np.zeros(10, np.int32), 1)


@pytest.mark.parametrize("place", [0, 33, 66])
@pytest.mark.parametrize("value", [np.nan, -np.nan, np.inf, -np.inf, 3.4e38, -3.4e38, -0.0, 1e-45])
def test_untagging_finds_exactly_the_floats_that_are_not_finite(value, place):
    floats = noise(67, dtype=np.float32)
    floats[place] = value
    field = np.frombuffer(pixel_field(floats, packed=False), np.uint8)
    assert kernels.untag_floats([field], np.empty((1, 67), np.float32)) == np.isfinite(value)
