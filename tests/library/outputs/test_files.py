import io
import json
import os
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pytest

import imgmean
from imgmean.core import errors
from tests.support.databases import state_of
from tests.support.records import blob, image_file, noise, number, raw
from tests.support.reference import mean_file

BVLC = Path(__file__).parents[4] / "shared" / "data" / "bvlc"


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


REPLACEABLE = {
    "empty": b"",
    "a mean file of any shape": mean_file(noise(1, 1, 2, 2)),
    "Caffe's empty mean of an SSD dataset": b"\x08\x01\x10\x00\x18\x00\x20\x00",
}
PRECIOUS = {
    "text": b"net: 'train.prototxt'\n",
    "a model": blob(1, b"LeNet") + blob(100, blob(1, b"conv1")),
    "a record": raw(noise(3, 6, 5)),
    "other JSON": b'{"count": 3}',
    "a user's own statistics": b'{"shape": null, "channel_mean": [1], "channel_std": [0]}',
    "a blob of two images": b"\x08\x02\x10\x01\x18\x01\x20\x01" + blob(5, bytes(8)),
    "a mean that is cut short": mean_file(noise(1, 3, 200, 42))[:-4],
    "a mean with other data behind it": mean_file(noise(1, 3, 200, 42)) + b"\0",
    "a mean's dimensions before bytes": b"\x08\x01\x10\x01\x18\x01\x20\x01" + blob(6, bytes(4)),
    "an array of the mean's shape and type": npy(np.zeros((3, 6, 5), np.float32)),
    "a picture of the mean's shape": image_file(".png", noise(3, 6, 5)),
    "a dataset array": npy(noise(20, 3, 6, 5)),
    "an array of other channels": npy(np.zeros((1, 6, 5))),
    "a photograph": image_file(".png", noise(3, 5, 6)),
    "a JPEG": image_file(".jpg", noise(3, 6, 5)),
}


@pytest.fixture
def result(dataset):
    return imgmean.compute(dataset)


def test_the_ending_picks_the_format(result, images, tmp_path):
    names = ["mean.binaryproto", "mean", "mean.NPY", "mean.png", "mean.json"]
    proto, bare, array, picture, report = paths = [tmp_path / name for name in names]
    result.save(*paths)
    assert proto.read_bytes() == bare.read_bytes() == mean_file(images)
    mean = images.mean(axis=0)
    np.testing.assert_array_equal(np.load(array), mean.astype(np.float32), strict=True)
    np.testing.assert_array_equal(cv2.imread(str(picture)), np.rint(mean).transpose(1, 2, 0))
    assert json.loads(report.read_text())["labels"] == {"0": 10, "1": 10}
    for path in (proto, array):
        np.testing.assert_array_equal(imgmean.read_mean(path), mean.astype(np.float32), strict=True)


@pytest.mark.parametrize(
    ("image", "options", "expected"),
    [
        (np.uint8([[[1]], [[2]], [[3]]]), {"channel_order": "rgb"}, [[[3, 2, 1]]]),
        (np.uint8([[[10]], [[30]]]), {}, [[20]]),
        (np.float32([[[-1, 0.5, 4]]]), {}, [[0, 76, 255]]),
        (np.float32([[[-1, 0.2, 4]]]), {"value_max": 1}, [[0, 51, 255]]),
        (np.float32([[[5, 5]]]), {}, [[0, 0]]),
    ],
)
def test_the_picture_of_a_mean(image, options, expected, write, tmp_path):
    imgmean.compute(write([raw(image)]), **options).save(tmp_path / "mean.png")
    assert cv2.imread(str(tmp_path / "mean.png"), cv2.IMREAD_UNCHANGED).tolist() == expected


@pytest.mark.parametrize("content", REPLACEABLE.values(), ids=REPLACEABLE)
def test_what_we_could_have_written_is_replaced(content, result, images, tmp_path):
    (path := tmp_path / "mean").write_bytes(content)
    result.save(path)
    assert path.read_bytes() == mean_file(images)


@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 200, 42), (42, 128, 16)])
def test_an_earlier_mean_is_recognised_without_parsing_its_values(
    shape, result, images, tmp_path, monkeypatch
):
    (path := tmp_path / "mean").write_bytes(mean_file(noise(1, *shape)))
    monkeypatch.delattr("imgmean.outputs.replaceable.parse_blob")
    result.save(path)
    assert path.read_bytes() == mean_file(images)


@pytest.mark.parametrize("content", PRECIOUS.values(), ids=PRECIOUS)
def test_any_other_file_needs_overwrite(content, result, images, tmp_path):
    (path := tmp_path / "mean").write_bytes(content)
    with pytest.raises(errors.OutputError, match="`overwrite=True`"):
        result.save(tmp_path / "first.json", path)
    assert path.read_bytes() == content
    assert sorted(os.listdir(tmp_path)) == ["mean", "train"]
    result.save(path, overwrite=True)
    assert path.read_bytes() == mean_file(images)


@pytest.mark.parametrize("name", ["mean.npy", "mean.png", "mean.json"])
def test_our_own_file_is_replaced_whatever_its_shape(name, result, tmp_path):
    imgmean.compute(noise(2, 1, 9, 9)).save(tmp_path / name)
    result.save(tmp_path / name)
    result.save(tmp_path / f"new-{name}")
    assert (tmp_path / name).read_bytes() == (tmp_path / f"new-{name}").read_bytes()


def test_the_marks_keep_to_their_formats_rules(result, tmp_path):
    result.save(tmp_path / "mean.npy", tmp_path / "mean.png")
    with PIL.Image.open(tmp_path / "mean.png") as picture:
        assert picture.info["Software"] == "imgmean"
        picture.verify()
    header = (tmp_path / "mean.npy").read_bytes()[: -result.mean.nbytes]
    numpys = npy(result.mean)[: -result.mean.nbytes]
    assert (len(header) % 64, header[-1:]) == (0, b"\n")
    assert header[10:-1].rstrip(b" ") == numpys[10:-1].rstrip(b" ")


@pytest.mark.parametrize("ending", ["png", "npy", "json", "binaryproto"])
@pytest.mark.parametrize("are_means", [False, True])
def test_several_existing_files_of_one_format_are_never_overwritten(
    ending, are_means, result, tmp_path
):
    paths = [tmp_path / f"{name}.{ending}" for name in "ab"]
    for seed, path in enumerate(paths):
        if are_means:
            imgmean.compute(noise(2, 3, 6, 5, seed=seed)).save(path)
        else:
            path.write_bytes(b"mine")
    before = state_of(tmp_path)
    with pytest.raises(errors.OutputError, match="never overwritten together"):
        result.save(*paths, overwrite=True)
    assert state_of(tmp_path) == before


def test_a_program_that_saves_two_copies_can_run_again(result, images, tmp_path):
    paths = tmp_path / "a.binaryproto", tmp_path / "b.binaryproto"
    imgmean.compute(images // 2).save(*paths)
    result.save(*paths)
    assert [path.read_bytes() for path in paths] == [mean_file(images)] * 2


@pytest.mark.parametrize(
    "ending", ["yaml", "csv", "TXT", "jpg", "tif", "h5", "pt", "npz", "npy.gz"]
)
def test_an_ending_of_another_format_is_refused(ending, result, tmp_path):
    with pytest.raises(errors.OutputError, match=r"writes no \.\w+ files"):
        result.save(tmp_path / f"mean.{ending}", overwrite=True)
    assert os.listdir(tmp_path) == ["train"]


def test_no_part_of_the_dataset_is_ever_an_output(write_any, images, tmp_path):
    dataset = write_any(map(raw, images))
    inside = (
        [*dataset.iterdir(), dataset / "mean"] if dataset.is_dir() else [tmp_path / "train-lock"]
    )
    (tmp_path / "link").symlink_to(inside[0])
    result, before = imgmean.compute(dataset), state_of(tmp_path)
    for path in (dataset, tmp_path / "link", *inside):
        with pytest.raises(errors.OutputError, match="part of the dataset"):
            result.save(path, overwrite=True)
    assert state_of(tmp_path) == before


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("no/mean", "does not exist"),
        (".", "folder"),
        ("new/", "folder"),
        ("pipe", "device"),
        ("x" * 300, "too long"),
    ],
    ids=lambda value: value[:12],
)
def test_an_impossible_output(name, cause, result, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(errors.OutputError, match=cause):
        result.save(f"{tmp_path}/{name}", overwrite=True)


def test_a_link_and_a_mode_are_kept(result, images, tmp_path):
    (target := tmp_path / "target").touch(mode=0o640)
    (link := tmp_path / "link").symlink_to(target)
    result.save(link)
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (mean_file(images), 0o640)


def test_a_full_disk_leaves_the_old_file(result, tmp_path, monkeypatch):
    def no_space(descriptor):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "mean").write_bytes(old := mean_file(noise(1, 1, 2, 2)))
    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(errors.OutputError, match="mean: cannot write this: No space left"):
        result.save(path)
    assert path.read_bytes() == old
    assert sorted(os.listdir(tmp_path)) == ["mean", "train"]


def test_a_blob_with_a_shape_and_doubles_is_read(tmp_path):
    content = blob(7, blob(1, bytes([1, 2, 1, 2]))) + blob(8, np.float64([1, 2, 3, 4]).tobytes())
    (tmp_path / "mean").write_bytes(content)
    assert imgmean.read_mean(tmp_path / "mean").tolist() == [[[1, 2]], [[3, 4]]]


@pytest.mark.parametrize(
    "content",
    [b"", b"text", mean_file(noise(1, 1, 2, 2))[:-4], number(2, 3), npy(noise(2, 3, 4, 4))],
)
def test_what_is_no_mean_is_not_read_as_one(content, tmp_path):
    (tmp_path / "mean").write_bytes(content)
    with pytest.raises(errors.UnknownFormatError, match="not a mean image"):
        imgmean.read_mean(tmp_path / "mean")


@pytest.mark.skipif(not BVLC.exists(), reason="BVLC's ImageNet mean is not at hand")
def test_the_imagenet_mean_has_its_published_channel_means():
    mean = imgmean.read_mean(BVLC / "ilsvrc_2012_mean.binaryproto")
    assert mean.shape == (3, 256, 256)
    expected = [104.00699, 116.66877, 122.67891]
    np.testing.assert_allclose(mean.mean(axis=(1, 2), dtype=float), expected, atol=1e-5)


def test_a_mean_with_a_nan_is_refused(tmp_path):
    np.save(tmp_path / "mean.npy", np.full((1, 6, 6), np.nan))
    with pytest.raises(errors.UnknownFormatError, match="holds a NaN"):
        imgmean.read_mean(tmp_path / "mean.npy")
