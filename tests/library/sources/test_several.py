"""Several sources, and patterns, as one dataset. The conformance suite has two more of them."""

import os
import pickle

import numpy as np
import pytest

import imgmean
from imgmean.core import errors
from imgmean.sources import table
from imgmean.sources.images.files import FilesSnapshot
from tests.support.databases import write_lmdb
from tests.support.datasets import annotated, write_hdf5, write_list, write_pictures
from tests.support.records import noise, png, raw
from tests.support.reference import assert_result


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("cache", [None, "cache"])
def test_sources_of_every_kind_add_up(cache, images, tmp_path):
    write_pictures(tmp_path / "folder", images[:3])
    np.save("a.npy", images[3:7])
    write_lmdb(tmp_path / "lmdb", map(png, images[7:12]))
    write_hdf5(tmp_path / "b.h5", images[12:19])
    [picture] = write_pictures(tmp_path, images[19:])
    sources = ["folder", "a.npy", tmp_path / "lmdb", "b.h5", picture]
    for _ in range(2):
        result = imgmean.compute(sources, cache=cache, channel_order="bgr")
        assert_result(result, images)
    assert result.report.sources == list(map(str, sources))
    np.save("a.npy", images[:4])
    assert_result(
        imgmean.compute(sources, cache=cache, channel_order="bgr"),
        [*images[:3], *images[:4], *images[7:]],
    )


def test_plain_folders_are_labelled_by_their_names(images, tmp_path):
    write_pictures(tmp_path / "cats", images[:2]), write_pictures(tmp_path / "dogs", images[2:5])
    write_pictures(tmp_path / "more", images[5:9], "{label}/{index}.png")
    labels = imgmean.compute(["cats/", "dogs", "more"]).report.labels
    assert labels == {"0": 2, "1": 2, "cats": 2, "dogs": 3}


@pytest.mark.parametrize(
    ("pattern", "taken"),
    [
        ("a/*.png", [0, 1]),
        ("?/0.png", [0, 4]),
        ("**/*.png", [0, 1, 2, 4, 5, 6]),
        ("a/**/[12].png", [1, 2]),
        ("a/.*.png", [3]),
        ("a/**", [0, 1, 2]),
        ("{a/deep,b}", [2, 4]),
        ("a/{0..1}.png", [0, 1]),
        ("a/*/", [2]),
        ("c [1]/*.png", [5, 6]),
        ("c [1]/[0].png", [6]),
    ],
)
def test_a_pattern_matches_as_in_a_shell_unless_that_path_exists(pattern, taken, images, tmp_path):
    names = "a/0", "a/1", "a/deep/2", "a/.3", "b/0", "c [1]/0", "c [1]/[0]"
    for name, image in zip(names, images, strict=False):
        write_pictures(tmp_path, [image], f"{name}.png")
    assert_result(imgmean.compute(pattern, workers=0), images[taken])


def test_a_missing_member_of_a_range_is_named(images):
    np.save("part-09.npy", images), np.save("part-11.npy", images)
    with pytest.raises(errors.SourceNotFoundError, match=r"part-10\.npy is missing"):
        imgmean.compute("part-{09..11}.npy")
    with pytest.raises(errors.SourceNotFoundError, match="nothing matches"):
        imgmean.compute(["part-09.npy", "*.h5"])
    with pytest.raises(errors.InvalidOptionError, match="over the limit"):
        imgmean.compute("{1..999999999999}.npy")


@pytest.mark.parametrize(
    "sources",
    [
        ["lmdb", "lmdb/data.mdb"],
        ["lmdb", "./lmdb"],
        [".//pictures", "pictures/001.png"],
        ["pictures/*.png", "pictures/001.png"],
        ["pictures/001.png", "link.png"],
        ["pictures", "list.txt"],
    ],
    ids=" ".join,
)
def test_sources_that_overlap_are_refused(sources, images, tmp_path):
    write_lmdb(tmp_path / "lmdb", map(raw, images)), write_list(tmp_path, images)
    os.symlink("pictures/001.png", "link.png")
    with pytest.raises(errors.InvalidOptionError, match="overlap"):
        imgmean.compute(sources, color="color")


@pytest.mark.parametrize("name", ["a/mean.npy", "b/../a/x.npy", "link/mean.npy", "b/mean.npy"])
def test_an_output_that_a_pattern_would_match_is_refused(name, images):
    os.mkdir("a"), os.mkdir("b"), os.symlink("a", "link"), np.save("a/0.npy", images)
    result = imgmean.compute("[ab]/*.npy")
    with pytest.raises(errors.OutputError, match="part of the dataset"):
        result.save(name, overwrite=True)
    result.save("mean.npy", "a/mean.png")


def test_a_mean_among_the_matches_is_not_read_as_data(images, tmp_path):
    imgmean.compute(write_pictures(tmp_path, images)).save("mean.png", "mean.npy")
    assert_result(imgmean.compute("*.png"), images)
    np.save("a.npy", images)
    with pytest.raises(errors.InvalidOptionError, match=r"mean\.npy: this is a mean"):
        imgmean.compute("*.npy")


@pytest.mark.parametrize("other", ["a.npy", "raw"])
def test_decoded_colours_beside_raw_ones_need_an_order(other, images, tmp_path):
    write_pictures(tmp_path / "folder", images)
    np.save("a.npy", images), write_lmdb(tmp_path / "raw", map(raw, images))
    with pytest.raises(errors.UndeclaredError, match="channel_order"):
        imgmean.compute(["folder", other])
    assert_result(imgmean.compute(["folder", other], channel_order="bgr"), [*images, *images])


def test_one_database_may_mix_raw_and_encoded_records(images, tmp_path):
    write_lmdb(tmp_path / "both", [*map(raw, images[:5]), *map(png, images[5:])])
    assert_result(imgmean.compute("bot?"), images)


def test_an_array_is_recognised_again_only_when_it_has_changed(images, tmp_path, monkeypatch):
    opened, open_one = [], table._open_one
    monkeypatch.setattr(table, "_open_one", lambda *all: opened.append(all[0]) or open_one(*all))
    np.save("a.npy", images[:9]), np.save("b.npy", images[9:])
    assert_result(imgmean.compute("*.npy", workers=0), images)
    os.replace(write_hdf5(tmp_path / "new", images[:2]), "b.npy")
    assert_result(imgmean.compute("*.npy", workers=0), [*images[:9], *images[:2]])
    assert opened == ["a.npy", "b.npy", "b.npy"]


def test_the_members_are_not_pickled_with_the_source(images):
    np.save("member.npy", images)
    (source := table.open_source("*.npy")).fingerprint()
    assert b"member.npy" not in pickle.dumps(source)


def test_a_member_that_keeps_no_count_is_not_empty(images, tmp_path, monkeypatch):
    write_pictures(tmp_path / "a", images[:9]), write_pictures(tmp_path / "b", images[9:])
    source = table.open_source(["a", "b"])
    monkeypatch.setattr(FilesSnapshot, "records", property(lambda _: None, lambda *_: None), False)
    assert source.snapshot(tmp_path).records is None


def test_an_error_names_the_member_that_holds_the_record(images, tmp_path):
    write_lmdb(tmp_path / "a", map(raw, images))
    write_lmdb(tmp_path / "b", [raw(images[0]), b"bad"])
    with pytest.raises(errors.BadRecordError, match='record "b: 00000001"'):
        imgmean.compute(["a", "b"])
    np.save("c.npy", noise(2, 3, 9, 9))
    assert '"c.npy: row 0" is 3x9x9' in imgmean.compute(["a", "c.npy"]).report.no_mean_image


@pytest.mark.parametrize(
    ("records", "refusal"),
    [([], "b: the dataset is empty"), ([annotated(raw(noise(3, 6, 5)))], "the same layout")],
    ids=["empty", "another layout"],
)
def test_no_database_is_left_out_unnoticed(records, refusal, images, tmp_path):
    write_lmdb(tmp_path / "a", map(raw, images)), write_lmdb(tmp_path / "b", records)
    with pytest.raises(imgmean.ImgmeanError, match=refusal):
        imgmean.compute(["a", "b"], on_error="skip")


def test_sources_that_would_be_decoded_differently_need_an_option(images, tmp_path):
    write_list(tmp_path, images[:9]), write_pictures(tmp_path / "more", images[9:])
    with pytest.raises(errors.UndeclaredError, match="color"):
        imgmean.compute(["list.txt", "more"])
    assert_result(imgmean.compute(["list.txt", "more"], color="color"), images)


def test_a_match_that_appears_during_the_scan_is_included(images):
    np.save("a.npy", images[:9])

    def add(done, total):
        if done and not os.path.exists("b.npy"):
            np.save("b.npy", images[9:])

    assert_result(imgmean.compute("*.npy", progress=add), images)
