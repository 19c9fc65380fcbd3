"""Lists, folders and window files."""

import os

import cv2
import numpy as np
import pytest

import imgmean
from imgmean.core import errors
from tests.support.datasets import (
    layer,
    write_folder,
    write_list,
    write_net,
    write_pictures,
    write_text,
    write_window_file,
)
from tests.support.records import noise
from tests.support.reference import assert_result

AS_SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: "\ufeff" + text,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "no last newline": str.rstrip,
    "trailing spaces": lambda text: text.replace("\n", " \t\n"),
    "tabs": lambda text: text.replace("png ", "png\t"),
}
LABELS = {"0": 10, "1": 10}


@pytest.mark.parametrize("write", [write_list, write_window_file])
@pytest.mark.parametrize("saved", AS_SAVED.values(), ids=AS_SAVED)
def test_a_text_file_as_people_save_it(write, saved, images, tmp_path):
    path = write(tmp_path, images)
    labels = imgmean.compute(path).report.labels
    path.write_bytes(saved(path.read_text()).encode())
    result = imgmean.compute(path)
    assert_result(result, images)
    assert result.report.labels == labels


@pytest.mark.parametrize(
    ("name", "line", "labels"),
    [
        ("{index}.png", "{name}", {}),
        ("{index}.png", "#comment\n{name} cat", {}),
        ("no ending {index}", "{name} {label}", LABELS),
        ("{index}.jpg b.dat", "{name} {label}", LABELS),
        ("{index}.png", "{name}" + " " * 50_000 + "{label}" + "\n" * 5000, LABELS),
        ("my café 写真/shot 1 {index}.PNG", "{name} {label}", LABELS),
        ("shot 1 {index}.png", "{name}", {}),
        ("{index}.png", '"{name}",{label}', LABELS),
        ("{index}.png", "{name} 0.5 1 0", {}),
        ("a/{index}.png", "a\\{index}.png  {label}", LABELS),
        (os.fsdecode(b"caf\xe9") + "{index}.png", "{name} {label}", LABELS),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_the_forms_of_a_lists_lines(name, line, labels, images, tmp_path):
    names = enumerate(write_pictures(tmp_path, images, name))
    lines = [line.format(name=each, index=index, label=index % 2) for index, each in names]
    (tmp_path / "list").write_bytes(os.fsencode("\n".join(lines)))
    result = imgmean.compute(tmp_path / "list")
    assert_result(result, images)
    assert result.report.labels == labels


def test_an_empty_list_is_an_empty_dataset(tmp_path):
    with pytest.raises(errors.EmptyDatasetError, match="list: the file is empty"):
        imgmean.compute(write_text(tmp_path / "list", [""]))


def test_utf_16_is_refused_with_the_remedy(images, tmp_path):
    path = write_list(tmp_path, images)
    path.write_text(path.read_text(), "utf-16")
    with pytest.raises(errors.UnknownFormatError, match="Save it as UTF-8"):
        imgmean.compute(path)


def test_where_a_lists_paths_start(images, tmp_path, monkeypatch):
    (tmp_path / "lists").mkdir()
    path = write_list(tmp_path, images).rename(tmp_path / "lists" / "train.txt")
    assert imgmean.compute(path).report.base == str(tmp_path)
    write_list(other := tmp_path / "other", images // 2)
    assert_result(imgmean.compute(path, root_folder=other), images // 2)
    monkeypatch.chdir(other)
    with pytest.raises(errors.UndeclaredError, match="fit two folders"):
        imgmean.compute(path)
    (tmp_path / "pictures").rename(tmp_path / "away")
    assert_result(imgmean.compute(path), images // 2)


def test_a_list_reads_in_colour_as_caffe_does_and_a_folder_natively(tmp_path):
    images = noise(3, 1, 4, 6, dtype=np.uint16)
    assert_result(imgmean.compute(write_list(tmp_path, images)), np.uint8(images >> 8).repeat(3, 1))
    assert_result(imgmean.compute(tmp_path / "pictures"), images)


@pytest.mark.parametrize(
    "make", [lambda path: None, os.mkfifo, os.mkdir, lambda path: path.touch()]
)
def test_a_listed_file_that_is_no_image_is_a_bad_record(make, images, tmp_path):
    path = write_list(tmp_path, images)
    (tmp_path / "pictures/019.png").unlink()
    make(tmp_path / "pictures/019.png")
    with pytest.raises(errors.BadRecordError, match=r'list.txt: record "pictures/019.png"'):
        imgmean.compute(path)
    assert_result(imgmean.compute(path, on_error="skip"), images[:19])


def test_a_folder_passes_over_what_is_hidden_or_no_image(images, tmp_path):
    folder = write_folder(tmp_path, images[:18])
    write_pictures(folder, images[:2], ".thumbnails/{index}.png")
    write_pictures(tmp_path / "elsewhere", images[18:])
    (folder / "linked").symlink_to(tmp_path / "elsewhere")
    (folder / "0" / "up").symlink_to(folder)
    (folder / "0" / "._0.png").touch(), (folder / "README").touch()
    result = imgmean.compute(folder)
    assert_result(result, images)
    assert (result.report.labels, result.report.passed_over) == ({"0": 9, "1": 9, "linked": 2}, 3)


def test_a_folder_may_hold_its_mean_but_not_a_picture_of_it(images, tmp_path):
    result = imgmean.compute(folder := write_folder(tmp_path, images))
    result.save(folder / "mean.binaryproto")
    with pytest.raises(errors.OutputError, match="part of the dataset"):
        result.save(folder / "mean.png")


def test_windows_are_sampled_grown_clipped_and_warped(tmp_path):
    image = noise(3, 40, 50)
    rows = [(2, 0.9, 10, 10, 19, 29), (2, 0.4, 0, 0, 9, 9), (2, 0.1, 0, 30, 9, 39)]
    write_window_file(tmp_path, [image], lambda _: rows)
    settings = 'source: "windows.txt" bg_threshold: 0.3 context_pad: 4'
    result = imgmean.compute(write_net(tmp_path, layer("WindowData", settings, "crop_size: 16")))
    picture = image.transpose(1, 2, 0)  # a context of 4 in 16 doubles a window
    windows = picture[0:40, 5:26], picture[25:40, 0:16]
    assert_result(result, [cv2.resize(each, (16, 16)).transpose(2, 0, 1) for each in windows])
    assert result.report.labels == {"0": 1, "2": 1}


def test_a_window_outside_its_image_is_a_bad_record(images, tmp_path):
    with pytest.raises(errors.BadRecordError, match=r'"000.png 9 9 20 20" is a window with no'):
        imgmean.compute(write_window_file(tmp_path, images, lambda _: [(1, 1, 9, 9, 20, 20)]))


def test_a_window_file_that_is_cut_short(images, tmp_path):
    path = write_window_file(tmp_path, images)
    with pytest.raises(errors.UnknownFormatError, match=r'"# 19 019.png" is cut short'):
        imgmean.compute(write_text(path, path.read_text().splitlines()[:-1]))
