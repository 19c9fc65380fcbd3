"""Values that an array itself marks as no data."""

import h5py
import numpy as np
import pytest

import imgmean
from tests.support.records import noise


class Variable:
    """An array that gives a masked array when it is read, as netCDF4's variables do."""

    def __init__(self, array):
        self.shape, self._array = array.shape, array

    def __array__(self, dtype=None, copy=None):
        return self._array


def masked_images(dtype):
    images = noise(40, 3, 6, 7).astype(dtype) // 2
    return np.ma.masked_array(images, np.random.default_rng(0).random(images.shape) < 0.3)


def assert_masked_statistics(result, images):
    images = images.astype(float)
    np.testing.assert_allclose(result.mean, images.mean(0), rtol=1e-6)
    np.testing.assert_allclose(result.channel_mean, images.mean((0, 2, 3)))
    np.testing.assert_allclose(result.channel_std, images.std((0, 2, 3)))


FORMS = {
    "array": lambda images: (images, None),
    "channels last": lambda images: (images.transpose(0, 2, 3, 1), None),
    "images last": lambda images: (images.transpose(2, 3, 1, 0).copy(), "hwcn"),
    "variable": lambda images: (Variable(images), None),
    "items": lambda images: (list(images.transpose(0, 2, 3, 1)), None),
    "pairs": lambda images: (((image, 1) for image in images), None),
    "batches": lambda images: ([images[:25], images[25:]], None),
    "batches last": lambda images: ([images.transpose(2, 3, 1, 0)], "hwcn"),
    "lines": lambda images: ([[list(plane) for plane in image] for image in images], None),
}


@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize("form", FORMS)
def test_masked_values_are_left_out(form, dtype):
    source, axes = FORMS[form](images := masked_images(dtype))
    assert_masked_statistics(imgmean.compute(source, axes=axes), images)


@pytest.mark.parametrize("form", [np.asarray, list])
def test_a_nan_is_no_bad_record_if_it_means_no_data(form):
    images = masked_images("f4")
    assert_masked_statistics(imgmean.compute(form(images.filled(np.nan)), nodata="nan"), images)


@pytest.mark.parametrize(("dtype", "fill"), [("i2", -9999), ("f4", 9.96921e36), ("f4", np.nan)])
def test_a_declared_fill_value_is_left_out(dtype, fill, tmp_path):
    images = masked_images(dtype)
    with h5py.File(path := tmp_path / "a.nc", "w") as file:
        file["data"] = images.filled(fill)
        file["data"].attrs["_FillValue"] = np.array([fill], dtype)
        assert_masked_statistics(imgmean.compute(file["data"]), images)
    assert_masked_statistics(imgmean.compute(path, workers=0), images)
    if dtype == "i2":
        result = imgmean.compute(path, workers=0, nodata="none")
        np.testing.assert_allclose(result.channel_mean, images.filled(fill).mean((0, 2, 3)))
