"""Which files are read: patterns, links, and the folder that a list's paths start from."""

import json
import os
import re

import numpy as np
import pytest

import imgmean
from imgmean.core import errors
from imgmean.core.options import Options
from imgmean.sources.table import open_source
from imgmean.storage.roots import Roots
from tests.support.datasets import (
    layer,
    write_hdf5,
    write_hdf5_list,
    write_list,
    write_net,
    write_pictures,
    write_text,
)
from tests.support.programs import run
from tests.support.reference import assert_result

VALUES = {"a/x.png": 1, "a/deep/y.png": 2, "b/x.png": 4, "b/a/z.png": 8}


def write(top, values=VALUES):
    for name, value in values.items():
        write_pictures(top, np.full((1, 3, 2, 2), value, np.uint8), name)
    return top


def total(source, **options):
    """The values are powers of two, so their sum tells which files were read."""
    report = imgmean.compute(source, workers=0, **options).report
    return round(report.channel_mean[0] * report.count)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"include": "*"}, 15),
        ({"include": "a/"}, 11),
        ({"include": "/a"}, 3),
        ({"include": "./a/"}, 3),
        ({"include": ["x.*", "deep/"]}, 7),
        ({"include": ["*", "!deep/"]}, 13),
        ({"exclude": "a/"}, 4),
        ({"exclude": ["a/", "!y.png"]}, 4),
        ({"exclude": ["a/**", "!a/x.png"]}, 13),
        ({"include": "b/", "exclude": "z.png"}, 4),
    ],
    ids=str,
)
def test_patterns_choose_as_in_gitignore(options, expected, tmp_path):
    assert total(write(tmp_path), **options) == expected
    assert total(write_text(tmp_path / "list.txt", VALUES), **options) == expected


def test_patterns_apply_to_each_of_several_sources(tmp_path):
    write(tmp_path)
    assert total([tmp_path / "a", tmp_path / "b"], exclude="x.png") == 10
    assert total(tmp_path / "**/*.png", exclude="x.png") == 10


def test_what_is_left_out_is_counted_and_is_no_part_of_the_dataset(tmp_path):
    result = imgmean.compute(write(tmp_path), include="/a/", workers=0)
    assert result.report.passed_over == 2
    result.save(tmp_path / "b/mean.png")
    write(tmp_path, {"b/new.png": 16})
    source = open_source(tmp_path, options=Options(include="/a/"))
    assert source.fingerprint() == result.report.fingerprint
    assert source.owns(tmp_path / "a/new/mean.png")


def test_an_excluded_link_is_not_followed(tmp_path):
    (write(top := tmp_path / "top") / "out").symlink_to(tmp_path)
    assert len(open_source(top, Roots((top,)), Options(exclude="out/")).files()) == 4


def test_patterns_that_cannot_work_are_refused(tmp_path, images):
    with pytest.raises(errors.EmptyDatasetError, match='no image is left by `include="c/"`'):
        total(write(tmp_path), include="c/")
    with pytest.raises(errors.InvalidOptionError, match="not a valid pattern"):
        total(tmp_path, exclude="[z-a]")
    np.save(tmp_path / "data.npy", images)
    for source in (tmp_path / "data.npy", write_hdf5_list(tmp_path, images), images, iter(images)):
        with pytest.raises(errors.InvalidOptionError, match="chooses among image files"):
            total(source, exclude="a")


@pytest.mark.parametrize("name", ["dogs", "st.bernard", "001.ak47"])
def test_a_class_that_is_a_dangling_link_is_an_error(name, tmp_path):
    for each in (name, ".hidden", "notes.txt"):
        (write(tmp_path) / each).symlink_to(tmp_path / "gone")
    for options in ({}, {"include": "*.png"}):
        with pytest.raises(errors.SourceNotFoundError, match=f"missing: {name}.\n"):
            total(tmp_path, **options)
    assert total(tmp_path, exclude=f"/{name}") == total(tmp_path, exclude=f"{name}/") == 15
    assert total(tmp_path, include="b/") == 12


def test_a_mesh_of_links_is_read_once_under_its_real_places(tmp_path):
    write(tmp_path, {f"{index}/x.png": index for index in range(20)})
    for one in range(20):
        for other in range(20):
            (tmp_path / f"{one}/to{other}").symlink_to(f"../{other}")
    labels = imgmean.compute(tmp_path, workers=0).report.labels
    assert labels == {str(index): 1 for index in range(20)}


def test_a_link_is_read_where_its_real_place_is_not_taken(tmp_path):
    (write(tmp_path) / "chosen").symlink_to("a")
    assert total(tmp_path, include="chosen/") == 3
    assert total(tmp_path, include=["chosen/", "x.png"]) == 7
    assert total(tmp_path, exclude="/a/") == 15


def test_two_labels_for_one_outside_folder_are_asked_about(tmp_path):
    top = write(tmp_path / "top", {"c/x.png": 16})
    for name in ("cats", "dogs"):
        (top / name).symlink_to(write(tmp_path / "outside"))
    with pytest.raises(errors.UndeclaredError, match="cats and dogs lead to one folder"):
        total(top)
    assert imgmean.compute(top, exclude="/cats").report.labels == {"c": 1, "dogs": 4}
    assert total(top, include="*") == 31


@pytest.mark.parametrize("write_listing", [write_list, write_hdf5_list])
def test_a_list_that_fits_two_folders_asks(write_listing, images, tmp_path):
    write_listing(tmp_path, images // 2)
    (inner := tmp_path / "inner").mkdir()
    path = write_listing(inner, images)
    with pytest.raises(errors.UndeclaredError, match=f'`root_folder="{inner}/"` or'):
        imgmean.compute(path)
    assert_result(imgmean.compute(path, root_folder=f"{inner}/"), images)
    assert_result(imgmean.compute(path, root_folder=f"{tmp_path}/"), images // 2)


def test_the_same_files_through_two_bases_are_no_question(images, tmp_path):
    path = write_list(tmp_path / "inner", images)
    (tmp_path / "pictures").symlink_to("inner/pictures")
    assert_result(imgmean.compute(path), images)


def test_the_working_directory_settles_a_nets_paths(images, tmp_path, monkeypatch):
    write_list(tmp_path, images // 2), write_list(inner := tmp_path / "inner", images)
    net = write_net(inner, layer("ImageData", 'source: "list.txt"'))
    with pytest.raises(errors.UndeclaredError, match="fit two folders"):
        imgmean.compute(net)
    assert_result(imgmean.compute(net, root_folder=inner), images)
    monkeypatch.chdir(tmp_path)
    assert_result(imgmean.compute(net), images // 2)


@pytest.fixture
def splits(tmp_path, monkeypatch):
    """The working directory holds tv/train, which sums to 3, and tv/val, which sums to 12."""
    values = {"tv/train/a/x.png": 1, "tv/train/y.png": 2, "tv/val/a/x.png": 4, "tv/val/z.png": 8}
    write_text(write(tmp_path, values) / "relative.txt", values)
    write_text(tmp_path / "absolute.txt", (tmp_path / name for name in values))
    write_net(tmp_path, layer("ImageData", 'source: "relative.txt"'))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "source", ["tv", "tv/*", "tv/**/*.png", "relative.txt", "absolute.txt", "net.prototxt"]
)
def test_a_pattern_without_a_match_in_the_whole_dataset_gets_a_note(source, splits):
    options = {"include": ["*.png", "*.jpg"], "exclude": ["vall", "z.png", "tv/*_mask.png"]}
    report = imgmean.compute(source, workers=0, **options).report
    assert report.count == 3
    named = [note.split("`")[1] for note in report.notes]
    assert named == ['include="*.jpg"', 'exclude="vall"', 'exclude="tv/*_mask.png"']


@pytest.mark.parametrize(
    ("source", "pattern"),
    [
        *(("tv", each) for each in ("tv/val", "./tv/val/", "{}/tv/val", "tv/v*/**/*.png")),
        *(("tv/**/*.png", each) for each in ("/val/", "{}/tv/val")),
        *(("absolute.txt", each) for each in ("/val/", "tv/val")),
        *(("net.prototxt", each) for each in ("/val/", "{}/tv/val")),
    ],
)
def test_a_path_in_another_spelling_is_answered_with_a_pattern_that_works(source, pattern, splits):
    with pytest.raises(errors.InvalidOptionError, match="matches nothing") as caught:
        total(source, exclude=pattern.format(splits))
    assert total(source, exclude=re.findall('exclude="(.*?)"', str(caught.value))[-1]) == 3


@pytest.mark.parametrize("pattern", ["val", "/val/", "v*", "tv/val", "{}/tv/val", "val/a"])
def test_a_pattern_that_aims_at_one_of_several_sources_is_refused(pattern, splits):
    for source in ("tv/*", ["tv/train", "tv/val"], splits / "tv/*"):
        with pytest.raises(errors.InvalidOptionError, match=r"val: .*\nName only the sources"):
            total(source, exclude=pattern.format(splits))


def test_excluded_files_are_not_among_the_sources_read(splits):
    report = imgmean.compute("tv/**/*.png", exclude="val/", workers=0).report
    assert sorted(report.sources) == ["tv/train/a/x.png", "tv/train/y.png"]
    assert report.source_count == 2


@pytest.mark.parametrize(
    "source", ["é.txt", "windows.txt", "h5.txt", "net.prototxt", "h/net.prototxt"]
)
def test_listed_paths_keep_their_bytes_in_an_ascii_locale(source, tmp_path):
    write(tmp_path, {"é/café.png": 7})
    write_text(tmp_path / "é.txt", ["é/café.png 0"])
    write_text(tmp_path / "short-é.txt", ["café.png 0"])
    write_text(tmp_path / "windows.txt", ["# 0", "é/café.png", 3, 2, 2, 1, "1 1 0 0 1 1"])
    write_hdf5(tmp_path / "café.h5", np.full((1, 3, 8, 8), 7, np.uint8))
    write_text(tmp_path / "h5.txt", ["café.h5"])
    write_net(tmp_path, layer("ImageData", 'source: "short-é.txt" root_folder: "é/"'))
    (tmp_path / "h").mkdir()
    write_net(tmp_path / "h", layer("HDF5Data", 'source: "h5.txt"'))
    locale = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = run("imgmean", "compute", source, "--json", "--workers", 1, cwd=tmp_path, env=locale)
    assert not done.returncode, done.stderr
    assert json.loads(done.stdout)["channel_mean"] == [7, 7, 7]
