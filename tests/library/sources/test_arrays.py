"""HDF5, NumPy's files, and arrays and iterables from Python."""

import os
import tracemalloc

import cv2
import h5py
import numpy as np
import PIL.Image
import pytest

import imgmean
from imgmean.core import errors
from tests.support.databases import overwrite
from tests.support.datasets import write_hdf5, write_hdf5_list
from tests.support.records import noise
from tests.support.reference import assert_result

TYPES = ["?", "u1", "i1", "u2", ">u2", "i2", "i4", "u4", "i8", "u8", "f2", "f4", ">f4", "f8"]


@pytest.fixture(params=["memory", "npy", "npz", "h5"])
def stored(request, tmp_path):
    def store(array):
        path = tmp_path / f"images.{request.param}"
        {"npy": np.save, "npz": np.savez, "h5": write_hdf5}.get(request.param, lambda *_: None)(
            path, array
        )
        return array if request.param == "memory" else path

    return store


class Tensor:
    """As much of a PyTorch tensor as we may rely on."""

    def __init__(self, array):
        self.shape, self.item, self._array = array.shape, array.item, array

    def __array__(self, dtype=None, copy=None):
        return self._array

    def __getitem__(self, index):
        return Tensor(np.asarray(self._array[index]))


class Dataset:
    """A map-style PyTorch dataset, which need not raise past its end."""

    def __init__(self, images):
        self._images = images

    def __len__(self):
        return len(self._images)

    def __getitem__(self, index):
        return Tensor(self._images[index % len(self)]), Tensor(np.array(index % 2))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (0, 2, 3, 1)], ids=["chw", "hwc"])
def test_any_numeric_type(dtype, order, stored):
    dtype = np.dtype(dtype)
    values = noise(9, 3, 6, 7, dtype="i4").astype("i8")
    images = values > 0 if dtype.kind == "b" else values / 2**20 if dtype.kind == "f" else values
    images = (np.abs(images) if dtype.kind == "u" else images).astype(dtype)
    result = imgmean.compute(stored(images.transpose(order)), workers=0)
    assert_result(result, images.astype(float) if dtype.itemsize > 2 else images)
    assert result.report.pixel_type == dtype.name


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ((28, 28), [1, 28, 28]),
        ((28, 28, 1), [1, 28, 28]),
        ((30, 40, 2), [2, 30, 40]),
        ((200, 9, 9), [200, 9, 9]),
        ((1, 1, 99), [1, 1, 99]),
        ((3, 9, 3), None),
        ((9, 9, 200), None),
        ((48, 64, 13), None),
        ((99, 1, 1), [99, 1, 1]),
        ((28, 3), None),
    ],
    ids=str,
)
def test_axes_are_recognised_or_asked_for(shape, expected):
    images = noise(5, *shape)
    if expected:
        assert imgmean.compute(images).report.shape == expected
    else:
        with pytest.raises(errors.UndeclaredError, match="`axes="):
            imgmean.compute(images)


def test_declared_axes(stored):
    images = noise(5, 3, 9, 3)
    assert_result(imgmean.compute(stored(images), axes="chw"), images)
    assert_result(imgmean.compute(stored(images), axes="hwc"), images.transpose(0, 3, 1, 2))


def test_a_nan_names_its_row(stored):
    images = noise(900, 1, 30, 30, dtype=np.float32)
    images[777, 0, 1, 1] = np.nan
    with pytest.raises(errors.BadRecordError, match='row 777" holds a NaN'):
        imgmean.compute(stored(images))
    assert_result(imgmean.compute(stored(images), on_error="skip"), np.delete(images, 777, 0))


@pytest.mark.parametrize(
    ("array", "refusal"),
    [
        (np.zeros((0, 3, 6, 6)), "is empty"),
        (np.zeros((5, 784)), "Reshape it|Pass `key`"),
        (np.zeros((5, 6, 6), complex), "not real numbers"),
    ],
)
def test_an_array_that_is_no_images(array, refusal, stored):
    with pytest.raises(imgmean.ImgmeanError, match=refusal):
        imgmean.compute(stored(array))


@pytest.mark.parametrize("ending", ["npy", "npz", "h5"])
def test_a_file_is_streamed_and_a_truncated_one_is_damaged(ending, tmp_path):
    path, images = tmp_path / f"images.{ending}", np.full((20_000, 3, 32, 32), 7, np.uint8)
    {"npy": np.save, "npz": np.savez, "h5": write_hdf5}[ending](path, images)
    imgmean.compute(path, workers=0)  # for its imports
    tracemalloc.start()
    assert imgmean.compute(path, workers=0).channel_mean == [7] * 3
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < images.nbytes / 6
    os.truncate(path, images.nbytes // 2)
    with pytest.raises(errors.DamagedDatabaseError):
        imgmean.compute(path, on_error="skip")


def test_an_npz_that_fails_its_checksum(tmp_path):
    np.savez(tmp_path / "a.npz", noise(99, 3, 20, 20))
    overwrite(tmp_path / "a.npz", 90_000, b"damage")
    with pytest.raises(errors.DamagedDatabaseError, match="CRC"):
        imgmean.compute(tmp_path / "a.npz")


@pytest.mark.parametrize("change", [(b"(330,", b"(130,"), (b"\1\0v\0", b"\1\0t\0")])
def test_an_npz_whose_header_is_damaged_to_end_the_array_early(change, tmp_path):
    np.savez(path := tmp_path / "a.npz", noise(330, 3, 40, 40))
    path.write_bytes(path.read_bytes().replace(*change, 1))
    with pytest.raises(errors.DamagedDatabaseError, match="CRC"):
        imgmean.compute(path, workers=0)


def test_a_pickle_in_a_npy_is_not_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.empty((2, 6, 6), object))
    with pytest.raises(errors.UnknownFormatError, match="holds object"):
        imgmean.compute(tmp_path / "a.npy")


def test_an_enormous_image_is_refused_unread(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("data", (9, 3, 90_000, 90_000), "f4", chunks=True)
    with pytest.raises(errors.UnknownFormatError, match="over the limit"):
        imgmean.compute(tmp_path / "a.h5")


def test_which_array_is_taken(images, tmp_path):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file["train/x"], file["train/y"] = images, np.arange(20)
    assert_result(imgmean.compute(path), images)
    with h5py.File(path, "a") as file:
        file["test/x"] = images[:3]
    with pytest.raises(errors.UndeclaredError, match=r"`key` .*test/x \(3x3x6x5\), train/x"):
        imgmean.compute(path)
    with pytest.raises(errors.UndeclaredError, match="no array 'x'"):
        imgmean.compute(path, key="x")
    assert_result(imgmean.compute(path, key="/test/x"), images[:3])


def test_an_hdf5_list_counts_labels_and_needs_every_file(images, tmp_path):
    path = write_hdf5_list(tmp_path, images)
    path.write_bytes(b"\xef\xbb\xbfa.h5 \r\n\r\nb.h5")
    assert imgmean.compute(path).report.labels == {"0": 10, "1": 10}
    (tmp_path / "b.h5").unlink()
    with pytest.raises(errors.SourceNotFoundError, match=r"b\.h5"):
        imgmean.compute(path, on_error="skip")


@pytest.mark.parametrize("is_virtual", [False, True], ids=["link", "virtual"])
def test_an_array_in_another_file_is_watched_and_needed(is_virtual, images, tmp_path):
    other = write_hdf5(tmp_path / "other.h5", images)
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        layout = h5py.VirtualLayout(images.shape, images.dtype)
        layout[:] = h5py.VirtualSource("other.h5", "data", images.shape)
        if is_virtual:
            file.create_virtual_dataset("far", layout)
        else:
            file["far"] = h5py.ExternalLink("other.h5", "/data")
        file["data"] = h5py.SoftLink("/far")
    result = imgmean.compute(path)
    assert_result(result, images)
    with pytest.raises(errors.OutputError, match="part of the dataset"):
        result.save(other, overwrite=True)
    write_hdf5(other, images // 2)
    assert imgmean.compute(path).report.fingerprint != result.report.fingerprint
    other.unlink()
    with pytest.raises(errors.SourceNotFoundError, match=r"other\.h5"):
        imgmean.compute(path)


@pytest.mark.parametrize(
    ("wrap", "labels"),
    [
        (Tensor, {}),
        (list, {}),
        (lambda images: (image.transpose(1, 2, 0) for image in images), {}),
        (lambda images: zip(images, "ab" * 10, strict=True), {"a": 10, "b": 10}),
        (Dataset, {"0": 10, "1": 10}),
        (lambda images: [[Tensor(images), Tensor(np.arange(20) % 2)]], {"0": 10, "1": 10}),
    ],
    ids=["tensor", "list", "generator", "pairs", "dataset", "loader"],
)
def test_what_python_can_pass(wrap, labels, images):
    result = imgmean.compute(wrap(images))
    assert_result(result, images)
    assert result.report.labels == labels


def test_pil_images_are_rgb_whatever_their_mode(images):
    pictures = [PIL.Image.fromarray(image.transpose(1, 2, 0)) for image in images[:4]]
    pictures = [
        each.convert(mode) for each, mode in zip(pictures, ["RGB", "L", "P", "CMYK"], strict=True)
    ]
    result = imgmean.compute(pictures)
    assert_result(result, [np.asarray(each.convert("RGB")).transpose(2, 0, 1) for each in pictures])
    assert result.normalization("mmengine")[0] == result.channel_mean


@pytest.mark.parametrize(
    ("source", "refusal"),
    [
        (7, "must be a path"),
        ({}, "must be a path"),
        ([], "is empty"),
        ([7.5], "is not an image"),
        (iter(["a.png"]), "Pass paths alone, in a list"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_python_cannot_pass(source, refusal):
    with pytest.raises(imgmean.ImgmeanError, match=refusal):
        imgmean.compute(source)


@pytest.mark.parametrize("chunks", [None, (1, 3, 6, 5)])
def test_an_hdf5_array_that_was_never_filled(chunks, images, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        array = file.create_dataset("data", images.shape, "u1", chunks=chunks)
        if chunks:
            array[:19] = images[:19]
    with pytest.raises(errors.DamagedDatabaseError, match="never been written"):
        imgmean.compute(tmp_path / "a.h5")


def test_a_virtual_arrays_patterns_are_refused(images, tmp_path):
    write_hdf5(tmp_path / "a%%b.h5", images), write_hdf5(tmp_path / "a%b.h5", images)
    layout = h5py.VirtualLayout(images.shape, images.dtype)
    layout[:] = h5py.VirtualSource("a%%b.h5", "data", images.shape)
    with h5py.File(tmp_path / "top.h5", "w") as file:
        file.create_virtual_dataset("data", layout)
    with pytest.raises(errors.UnknownFormatError, match="by pattern"):
        imgmean.compute(tmp_path / "top.h5")


def test_a_loaders_batch_of_grey_images():
    images = noise(8, 1, 6, 6)
    assert_result(imgmean.compute([(images[:, 0], np.arange(8))]), images)


def test_one_image_with_its_channels_last_is_not_taken_for_many():
    image = noise(32, 40, 3)
    assert_result(imgmean.compute(image, axes="hwc"), image.transpose(2, 0, 1)[None])


def test_a_16_bit_pil_image_is_scaled_to_8_bits_not_clipped():
    picture = PIL.Image.fromarray(np.full((4, 4), 1000, np.uint16))
    assert imgmean.compute([picture], color="gray").channel_mean == [1000 // 256]


def test_a_generator_may_reuse_its_array_and_change_its_mind():
    images = [*noise(300, 3, 20, 20, dtype=np.float32), *noise(9, 3, 8, 8, dtype=np.float32)]
    labels = [1, 2, None, "a", 2**70, -3] * 3 + [4] * 291
    images[250][1, 2, 3] = np.nan

    def items():
        buffers = {}
        for image, label in zip(images, labels, strict=True):
            buffer = buffers.setdefault(image.shape, np.empty_like(image))
            buffer[:] = image
            yield buffer, label

    result = imgmean.compute(items(), on_error="skip")
    assert_result(result, images[:250] + images[251:])
    assert [record.key for record in result.report.skipped_records] == ["item 250"]
    assert result.report.labels == {"-3": 3, "1": 3, "2": 3, "4": 290, str(2**70): 3, "a": 3}


def test_a_batch_of_tensors_whose_shapes_are_lists():
    images = noise(50, 1, 8, 8)
    batch, labels = Tensor(images[:, 0]), Tensor(np.arange(50) % 2)
    batch.shape, labels.shape, batch.detach = [50, 8, 8], [50], lambda: batch
    result = imgmean.compute([(batch, labels)])
    assert_result(result, images)
    assert result.report.labels == {"0": 25, "1": 25}


def test_an_iterable_runs_with_its_own_opencv_settings(images):
    seen = []
    imgmean.compute(seen.append(cv2.ipp.useIPP()) or image for image in map(np.copy, images))
    assert set(seen) == {cv2.ipp.useIPP()}


@pytest.mark.parametrize("offset", [0, 1e4])
def test_floats_repeat_to_the_last_bit_in_this_process_and_in_readers(offset, tmp_path):
    np.save(tmp_path / "a.npy", noise(20, 3, 224, 224, dtype=np.float32) + np.float32(offset))
    here, there = (imgmean.compute(tmp_path / "a.npy", workers=count) for count in (0, 2))
    assert (here.channel_mean, here.channel_std) == (there.channel_mean, there.channel_std)
    assert here.mean.tobytes() == there.mean.tobytes()
