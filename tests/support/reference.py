"""The plain way to a mean, to which every fast way is held."""

import numpy as np

from imgmean.records.layouts.messages_pb2 import Datum
from tests.support.records import blob, number


def parse_raw(value):
    datum = Datum.FromString(value)
    pixels = np.frombuffer(datum.data, np.uint8) if datum.data else np.float32(datum.float_data)
    return pixels.reshape(datum.channels, datum.height, datum.width), datum.label


def assert_statistics(images, mean, channel_mean, channel_std):
    """Integer means must be exact. `images` may differ in size, if there is no `mean`."""
    is_float = images[0].dtype.kind == "f"
    values = np.hstack([image.reshape(len(image), -1) for image in images]).astype(np.longdouble)
    slack = 1e-12 * float(np.abs(values).max()) * is_float
    if len({image.shape for image in images}) > 1:
        assert mean is None
    else:
        expected = (np.sum(images, axis=0, dtype=np.float64) / len(images)).astype(np.float32)
        assert (mean.dtype, mean.shape) == (expected.dtype, expected.shape)
        np.testing.assert_allclose(mean, expected, rtol=2e-7 * is_float, atol=slack)
    np.testing.assert_allclose(channel_mean, np.float64(values.mean(axis=1)), 1e-13, slack)
    np.testing.assert_allclose(
        channel_std, np.float64(values.std(axis=1)), 1e-7 if is_float else 1e-13
    )


def assert_result(result, images):
    assert result.count == len(images)
    assert_statistics(images, result.mean, result.channel_mean, result.channel_std)


def assert_masked_result(result, images):
    """`images` is a masked array, and numpy.ma gives the expected values."""
    images = np.ma.masked_array(np.float64(images.filled(0)), np.ma.getmaskarray(images))
    by_channel = images.swapaxes(0, 1).reshape(images.shape[1], -1)
    channel_mean, mean = by_channel.mean(axis=1), images.mean(axis=0)
    np.testing.assert_allclose(result.channel_mean, channel_mean, 1e-12)
    np.testing.assert_allclose(result.channel_std, by_channel.std(axis=1), 1e-7)
    filled = np.where(np.ma.getmaskarray(mean), channel_mean.reshape(-1, 1, 1), mean)
    np.testing.assert_allclose(result.mean, filled, 2e-7, 1e-12)
    assert result.count == len(images)
    assert result.report.nodata_values == by_channel.mask.sum(axis=1).tolist()
    assert result.report.never_valid_pixels == np.ma.count_masked(mean)


def mean_file(images):
    """Caffe's file for these images, written by hand."""
    mean = (np.sum(images, axis=0, dtype=np.float64) / len(images)).astype("<f4")
    sizes = b"".join(number(field, size) for field, size in enumerate((1, *mean.shape), 1))
    return sizes + blob(5, mean.tobytes())
