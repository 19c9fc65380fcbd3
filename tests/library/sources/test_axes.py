"""The order of an array's axes: declared, recognised, or asked about."""

import itertools

import h5py
import numpy as np
import pytest

import imgmean
from imgmean.core import errors
from imgmean.sources.arrays import numpy_files, spans
from imgmean.sources.arrays.hdf5 import source as hdf5_source
from tests.support.datasets import layer, write_hdf5, write_net, write_text
from tests.support.records import noise
from tests.support.reference import assert_result

KINDS = ["memory", "npy", "columns", "npz", "h5", "chunked", "virtual", "batches"]


def compute(source, **options):
    return imgmean.compute(source, workers=0, **options)


def store(kind, array, folder):
    if kind in ("memory", "batches"):
        return array if kind == "memory" else iter([array])
    path = folder / f"{kind}.{'npy' if kind == 'columns' else kind}"
    if kind in ("npy", "columns"):
        np.save(path, np.asarray(array, order="F" if kind == "columns" else "C"))
    elif kind == "npz":
        np.savez(path, np.ascontiguousarray(array))
    else:
        with h5py.File(path, "w") as file:
            chunks = tuple(min(size, 2) for size in array.shape) if kind == "chunked" else None
            part = file.create_dataset(
                "x" if kind == "virtual" else "data", data=array, chunks=chunks
            )
            if kind == "virtual":
                layout = h5py.VirtualLayout(array.shape, array.dtype)
                layout[:] = h5py.VirtualSource(part)
                file.create_virtual_dataset("data", layout)
    return path


def arranged(volumes, axes):
    """Returns an ndchw array with only these axes, in this order."""
    kept = volumes[tuple(slice(None) if letter in axes else 0 for letter in "ndchw")]
    return np.einsum(f"{''.join(each for each in 'ndchw' if each in axes)}->{axes}", kept)


@pytest.mark.parametrize("kind", KINDS)
def test_any_order_of_axes_gives_numpys_statistics(kind, tmp_path, monkeypatch):
    # Tiny batches end in the middle of volumes.
    monkeypatch.setattr(spans, "rows_a_batch", lambda span: 4)
    monkeypatch.setattr(spans, "_SCATTERED_READ_BYTES", 1)
    random = np.random.default_rng(KINDS.index(kind))
    for letters in ["hw", "nhw", "dhw", "chw", "nchw", "ndhw", "dchw", "ndchw"]:
        orders = ["".join(order) for order in itertools.permutations(letters)]
        for axes in map(str, random.permutation(orders)[:8]):
            most = {"n": 7, "d": 6, "c": 4, "h": 6, "w": 6}
            shape = [random.integers(most[each]) + 1 if each in axes else 1 for each in most]
            dtype = random.choice(["u1", ">u2", "i2", "f4", "f8"])
            volumes = random.integers(1, 250, shape).astype(dtype)
            result = compute(store(kind, arranged(volumes, axes), tmp_path), axes=axes)
            assert_result(result, volumes.reshape(-1, *shape[2:]).astype(float))


@pytest.mark.parametrize(
    ("shape", "readings"),
    [
        ((3, 48, 64), ["nhw", "chw"]),
        ((48, 64, 3), ["nhw", "hwc"]),
        ((28, 28, 5000), ["nhw", "hwn"]),
        ((48, 64, 500), ["nhw", "hwn"]),
        ((8, 8, 1797), ["nhw", "hwn"]),
        ((145, 145, 200), ["nhw", "hwc"]),
        ((610, 340, 103), ["nhw", "hwc"]),
        ((512, 217, 204), ["nhw", "hwc"]),
        ((349, 1905, 144), ["nhw", "hwc"]),
        ((192, 168, 64), ["nhw", "hwn"]),
        ((112, 92, 40), ["nhw", "hwn"]),
        ((480, 640, 50), ["nhw", "hwn"]),
        ((32, 32, 3, 500), ["nchw", "hwcn"]),
        ((28, 28, 1, 5000), ["nchw", "hwcn"]),
        ((3, 48, 64, 500), ["nchw", "chwn"]),
        ((5, 40, 32, 32), ["nchw", "ndhw"]),
        ((2, 8, 9, 9, 3), ["ncdhw", "ndhwc"]),
    ],
    ids=str,
)
def test_two_likely_readings_are_asked_about(shape, readings):
    with pytest.raises(errors.UndeclaredError) as caught:
        compute(np.zeros(shape, "u1"))
    assert all(f'`axes="{axes}"` for ' in str(caught.value) for axes in readings)


@pytest.mark.parametrize("count", [1, 3, 10, 13, 28, 64, 200])
def test_the_usual_shapes_need_no_answer(count):
    for shape in [(3, 32, 48), (13, 64, 64), (200, 32, 32), (200, 9, 9), (64, 1, 1), (8, 6, 5)]:
        assert compute(np.ones((count, *shape), "u1")).report.shape == list(shape)
    assert compute(np.ones((count, 28, 28, 3), "u1")).report.shape == [3, 28, 28]
    if count != 3:
        assert compute(np.ones((count, 28, 28), "u1")).count == count


@pytest.mark.parametrize(
    ("shape", "axes", "count", "image"),
    [
        ((4, 6, 7), "chw", 1, [4, 6, 7]),
        ((13, 64, 64), "chw", 1, [13, 64, 64]),
        ((60000, 6, 7), "chw", 60000, [1, 6, 7]),
        ((224, 6, 7), "nchw", 1, [224, 6, 7]),
        ((13, 6, 7), "nchw", 1, [13, 6, 7]),
        ((6, 7, 13), "nhwc", 1, [13, 6, 7]),
    ],
)
def test_three_axes_are_one_image_or_many(shape, axes, count, image):
    result = compute(noise(*shape), axes=axes)
    assert (result.count, result.report.shape) == (count, image)


@pytest.mark.parametrize("kind", ["memory", "batches"])
@pytest.mark.parametrize(("shape", "axes"), [((5, 3, 6, 6), "nhw"), ((5, 6, 6), "ndhwc")])
def test_a_wrong_count_of_letters_is_refused(shape, axes, kind):
    with pytest.raises(errors.InvalidOptionError, match=f"each of its {len(shape)} axes"):
        compute(store(kind, noise(*shape), None), axes=axes)


def test_a_slice_has_its_volumes_label(tmp_path):
    volumes, labels = noise(3, 40, 100, 100), np.array([7, 8, 7])
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["data"], file["label"] = volumes, labels
    for source in (tmp_path / "a.h5", [(volumes, labels)], zip(volumes, labels, strict=True)):
        assert compute(source, axes="ndhw").report.labels == {"7": 80, "8": 40}


def test_a_net_reads_rows_first(tmp_path):
    write_hdf5(tmp_path / "a.h5", images := noise(3, 6, 7))
    write_text(tmp_path / "files.txt", ["a.h5"])
    net = write_net(tmp_path, layer("HDF5Data", 'source: "files.txt"'))
    for axes in (None, "chw", "nhw"):
        assert_result(compute(net, axes=axes), images[:, None])
    with pytest.raises(errors.InvalidOptionError, match="with n first"):
        compute(net, axes="hwn")


@pytest.mark.parametrize("kind", ["npy", "h5"])
def test_images_that_come_last_are_shared_among_workers(kind, tmp_path):
    images = noise(12_000, 3, 32, 32)
    path = store(kind, images.transpose(2, 3, 1, 0), tmp_path)
    assert_result(imgmean.compute(path, axes="hwcn", workers=2), images)


@pytest.mark.parametrize("kind", ["npz", "virtual"])
def test_what_cannot_be_streamed_has_a_limit(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(numpy_files, "_MAX_UNPACKED_BYTES", 500)
    monkeypatch.setattr(hdf5_source, "_MAX_READ_BYTES", 500)
    path = store(kind, noise(9, 9, 9), tmp_path)
    assert compute(path, axes="nhw").count == 9
    with pytest.raises(errors.UnknownFormatError, match="over the limit"):
        compute(path, axes="hwn")


@pytest.mark.parametrize("kind", ["npy", "npz", "h5", "chunked", "virtual"])
@pytest.mark.parametrize("axes", ["ndhw", "hwdn"])
def test_only_whole_blank_volumes_look_unfinished(axes, kind, tmp_path):
    volumes = noise(3, 20, 1, 4, 4)
    volumes[:, 10:] = 0
    assert compute(store(kind, arranged(volumes, axes), tmp_path), axes=axes).count == 60
    volumes[2] = 0
    path = store(kind, arranged(volumes, axes), tmp_path)
    with pytest.raises(errors.UndeclaredError, match="last 20 of 60"):
        compute(path, axes=axes)
    assert_result(compute(path, axes=axes, blank="skip"), volumes[:2].reshape(40, 1, 4, 4))


@pytest.mark.parametrize(
    "shape",
    ["60000x28x28", "400x112x92", "2414x192x168", "1288x50x37", "400x64x64", "5000x32x100"],
)
def test_well_known_stacks_of_grey_images_need_no_answer(shape):
    count, *size = map(int, shape.split("x"))
    report = compute(np.broadcast_to(np.uint8(1), (count, *size))).report
    assert (report.count, report.shape) == (count, [1, *size])


def test_chw_asks_where_the_first_axis_may_be_bands_or_images():
    both = '"nchw"` for one image of 6x7 with 224 channels, or `axes="nhw"` for 224 grey images'
    with pytest.raises(errors.UndeclaredError, match=both):
        compute(noise(224, 6, 7), axes="chw")


@pytest.mark.parametrize(
    ("shape", "is_offered"),
    [((50, 3072), False), ((5000, 3072), False), ((500, 784), False), ((480, 640), True)],
)
def test_flattened_images_are_not_offered_as_one_grey_image(shape, is_offered):
    with pytest.raises(errors.UnknownFormatError, match="Reshape") as caught:
        compute(np.zeros(shape, "u1"))
    assert ('axes="hw"' in str(caught.value)) == is_offered
