"""These tests check the summary that `imgmean compute` prints."""

from dataclasses import replace

import numpy as np
import pytest
import tifffile

import imgmean
from imgmean_app.cli.summary import summary
from tests.support.datasets import write_pictures
from tests.support.programs import run
from tests.support.records import noise, png, raw

FRAMEWORKS = ["caffe", "torchvision", "timm", "mmengine", "opencv"]


def rows(report):
    lines = summary("data", report, []).splitlines()[1:]
    return {line[:15].strip(): line[15:] for line in lines}


def rows_of(source, **options):
    return rows(imgmean.compute(source, workers=1, **options).report)


def write_bands(path, bands):
    tifffile.imwrite(path, bands, photometric="minisblack", planarconfig="separate")
    return path


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_framework_gets_only_its_own_line(framework, write, images):
    shown = rows_of(write(map(png, images)), framework=framework, resize="4x4")
    assert [name for name in shown if name in FRAMEWORKS] == [framework]
    assert "mean" in shown[framework]


def test_a_framework_that_is_left_out_gets_the_reason_and_the_remedy(dataset):
    shown = rows_of(dataset, framework="timm")
    assert shown["timm"].startswith("left out: timm wants RGB")
    assert shown[""].startswith("Pass --channel-order bgr")
    assert shown["order"] == "unknown"


def test_a_resize_says_how_to_get_torchvisions_line(write, images):
    shown = rows_of(write(map(png, images)), resize="4x4")
    assert shown["torchvision"] == "left out; to get it, pass --framework torchvision."


def test_the_order_hint_is_given_once_and_also_for_an_older_report(dataset):
    report = imgmean.compute(dataset, workers=1).report
    assert rows(report)["torchvision"] == "left out until the order is declared"
    for each in (report, replace(report, presets_left_out={})):
        assert summary("data", each, []).count("--channel-order") == 1


@pytest.mark.parametrize("bands", [3, 4, 13])
def test_bands_get_their_presets_and_no_order_hint(bands, tmp_path):
    shown = rows_of(write_bands(tmp_path / "a.tif", noise(bands, 5, 6, dtype=np.uint16)))
    assert shown["order"] == "unknown"
    assert shown["mean"].count(",") == bands - 1
    assert shown["torchvision"].startswith("Normalize(")


def test_of_very_many_bands_only_a_chosen_preset_is_shown(tmp_path):
    path = write_bands(tmp_path / "a.tif", noise(20, 5, 6))
    assert rows_of(path)["mean"].endswith("and 4 more (--json has them all)")
    assert "caffe" not in rows_of(path)
    assert rows_of(path, framework="caffe")["caffe"].count("mean_value") == 20


@pytest.mark.parametrize("nodata", ["-9999", "-3.4e38", "nan"])
def test_nodata_is_left_out_and_counted(nodata, tmp_path):
    bands = np.full((2, 5, 6), 7, np.float32)
    bands[0, 0], bands[1, 0, 0] = float(nodata), float(nodata)
    done = run("imgmean", "compute", "--nodata", nodata, write_bands(tmp_path / "a.tif", bands))
    assert "  mean         7, 7\n" in done.stdout, done.stderr
    assert "  nodata       7 values left out; by channel: 6, 1\n" in done.stdout
    assert "  never valid  7 pixels" in done.stdout


@pytest.mark.parametrize("names", [("train", "val"), ("2023", "2024")])
def test_the_labels_of_one_folder_or_of_several_are_shown(names, images, tmp_path):
    first, second = folders = [tmp_path / "data" / name for name in names]
    write_pictures(first, images[:3]), write_pictures(second, images[3:5])
    for source in (tmp_path / "data", folders):
        assert rows_of(source)["labels"] == f"{first.name} (3), {second.name} (2)"


def test_a_cut_list_says_by_how_much(write):
    source = write(raw(noise(1, 1, width)) for width in range(1, 108))
    report = imgmean.compute(source, workers=1).report
    assert "labels" not in rows(report)
    assert rows(report)["shapes"].endswith("1x1x5 (1), and over 95 more shapes (102 images)")
    shown = rows(replace(report, labels=dict.fromkeys("abcdefghijkl", 3), boxes={"1": 2}))
    assert shown["labels"].endswith("j (3), and 2 more labels (6 images)")
    assert shown["boxes"] == "label 1 (2)"
