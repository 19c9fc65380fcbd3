"""A command tells its sources from its outputs, and never loses a file."""

import glob
import io
import json
import os
import shutil
from contextlib import redirect_stdout, suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import imgmean
from imgmean_app.cli.main import parse
from tests.support.databases import state_of, write_lmdb
from tests.support.datasets import write_hdf5, write_pictures, write_text
from tests.support.programs import run
from tests.support.records import image_file, noise, raw
from tests.support.reference import mean_file

IMAGES = noise(6, 3, 6, 5)
MEANS = ["old.binaryproto", "old.json", "old.npy", "old.png"]


def write_project(folder):
    """All pictures and arrays have the mean's shape, or hold images that do."""
    for name in ("cats", "dogs"):
        write_pictures(folder / name, IMAGES[:2])
    write_pictures(folder, IMAGES[:3])
    for index, image in enumerate(IMAGES[:2]):
        (folder / f"{index}.jpg").write_bytes(image_file(".jpg", image))
        np.save(folder / f"batch{index}.npy", IMAGES[3 * index : 3 * index + 3])
        np.save(folder / f"single{index}.npy", np.float32(image))
        write_hdf5(folder / f"{index}.h5", IMAGES)
        write_lmdb(folder / f"lmdb{index}", map(raw, IMAGES))
        write_text(folder / f"{index}.txt", [f"00{index}.png 0"])
    write_text(folder / "notes", ["mine"])
    write_text(folder / "labels.json", ['{"shape": 1, "channel_mean": 2}'])
    for name in ("described", "classes", "marked"):
        (folder / name).mkdir()
    write_hdf5(folder / "described/a.h5", IMAGES)
    write_text(folder / "described/meta.json", ['{"mine": 1}'])
    write_lmdb(folder / "classes/db", map(raw, IMAGES))
    write_text(folder / "classes/synsets", ["n01440764 tench"])
    write_hdf5(folder / "marked/a.h5", IMAGES)
    (folder / "marked/done").touch()
    imgmean.compute(IMAGES).save(*(folder / name for name in MEANS))


@pytest.fixture
def project(tmp_path, monkeypatch):
    write_project(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def compute(words):
    """Expands patterns as a shell does, runs `imgmean compute` here, and returns its report."""
    expanded = []
    for word in words:
        expanded += [word.strip("'")] if word[0] == "'" else sorted(glob.glob(word)) or [word]
    with redirect_stdout(io.StringIO()) as printed:
        parse(["compute", *expanded, "--workers=0", "--json"])()
    return json.loads(printed.getvalue())


@pytest.mark.parametrize(
    ("words", "count"),
    [
        ("0*.png", 3),
        ("0*.png --overwrite", 3),
        ("*.jpg --overwrite", 2),
        ("*.jpg 000.png", 3),
        ("batch*.npy", 6),
        ("batch0.npy 0.h5", 9),
        ("cats dogs", 4),
        ("lmdb*", 12),
        ("*.txt", 2),
        ("'0*.png' '*.jpg'", 5),
    ],
)
def test_paths_that_are_alike_are_one_dataset(words, count, project):
    before = state_of(project)
    assert compute(words.split())["count"] == count
    assert state_of(project) == before


@pytest.mark.parametrize(
    "words",
    [
        "0*.png mean.binaryproto",
        "*.png",
        "*.npy",
        "old.npy old.png",
        "lmdb0 000.png",
        "lmdb0 0*.png --overwrite",
        "lmdb0 lmdb1 mean.binaryproto",
        "lmdb0 'mean[1]'",
        "'0*.png' 'cats/*' mean",
        "batch0.npy single0.npy",
        "batch0.npy single0.npy --overwrite",
        "batch0.npy single0.npy --axes hwc",
        "described/* --overwrite",
        "described/* new.npy --overwrite",
        "classes/* --overwrite",
        "marked/*",
    ],
)
def test_any_mixture_or_doubt_names_o(words, project):
    before = state_of(project)
    with pytest.raises(imgmean.ImgmeanError, match="Name each output with -o"):
        compute(words.split())
    assert state_of(project) == before


@pytest.mark.parametrize(
    "names", ["a.h5 Meta", "B.h5 a", "ab.h5 a_c", "9.h5 10", "é.h5 f", "a.h5 _SUCCESS"]
)
def test_a_patterns_matches_are_in_doubt_in_any_locales_order(names, tmp_path):
    source, other = (tmp_path / name for name in names.split())
    write_hdf5(source, IMAGES), other.touch()
    with pytest.raises(imgmean.ImgmeanError, match="Name each output with -o"):
        compute([str(source), str(other)])


def test_paths_that_no_pattern_gives_are_a_source_and_an_output(project):
    os.rename("classes/synsets", "classes/classes")
    compute(["classes/db", "classes/classes", "--overwrite"])
    (project / "marked/later").touch()
    compute(["marked/a.h5", "marked/done"])
    assert Path("classes/classes").read_bytes() == Path("marked/done").read_bytes()
    assert Path("marked/done").read_bytes() == mean_file(IMAGES)


@pytest.mark.parametrize("flags", [[], ["--overwrite"]])
@pytest.mark.parametrize("pattern", ["cats/*.png", "*/000.png", "batch*.npy", "described/*"])
def test_a_pattern_right_after_o_is_refused(pattern, flags, project):
    before = state_of(project)
    with pytest.raises(imgmean.ImgmeanError, match="follows -o") as raised:
        compute(["-o", pattern, *flags])
    assert "overwrite" not in str(raised.value)
    assert state_of(project) == before


def test_an_unmarked_mean_beside_its_array_is_replaced_with_o(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("train.npy", IMAGES), np.save("mean.npy", np.float32(IMAGES[0]))
    compute(["train.npy", "-o", "mean.npy", "--overwrite"])
    assert np.array_equal(np.load("mean.npy"), np.float32(IMAGES.mean(axis=0)))


@pytest.mark.parametrize(
    ("flaw", "cause"), [("cut", "truncated"), ("blank", "are blank"), ("axes", "more than one way")]
)
def test_a_flaw_in_a_later_array_gets_its_own_error(flaw, cause, project):
    images = noise(20, 3, 4, 4) if flaw == "axes" else noise(20, 3, 6, 5)
    np.save("b.npy", images)
    np.save("a.npy", np.concatenate([images, images * (flaw != "blank")]))
    if flaw == "cut":
        os.truncate("a.npy", 500)
    with pytest.raises(imgmean.ImgmeanError, match=rf"^[ab]\.npy: .*{cause}"):
        compute(["b.npy", "a.npy"])


def test_an_unmarked_mean_of_grey_floats_is_not_taken_for_one_more_image(project):
    np.save("grey.npy", grey := np.float32(IMAGES[:, 0]))
    np.save("mean.npy", grey.mean(axis=0, keepdims=True))
    with pytest.raises(imgmean.ImgmeanError, match="Name each output with -o"):
        compute(["grey.npy", "mean.npy"])


@pytest.mark.parametrize("words", ["lmdb0 new", "lmdb0 empty", "lmdb0 notes --overwrite"])
def test_a_later_path_is_an_output_where_that_is_clear(words, project):
    (project / "empty").touch()
    compute([*words.split(), *MEANS[1:]])
    assert (project / words.split()[1]).read_bytes() == mean_file(IMAGES)


def test_the_summary_names_what_was_read_and_what_was_written(project):
    words = "00?.png", "-o", "mean", "cats", "-o", "report.json"
    lines = run("imgmean", "compute", *words, check=True).stdout.splitlines()
    assert lines[0].startswith("00?.png, cats: 5 images")
    assert [line.split(None, 1) for line in lines[-3:]] == [
        ["read", "000.png, 001.png, 002.png, cats"],
        ["wrote", "mean"],
        ["wrote", "report.json"],
    ]
    assert (project / "mean").read_bytes() == mean_file([*IMAGES[:3], *IMAGES[:2]])


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


GLOBS = ["*", "*.png", "0*.png", "*.jpg", "*.npy", "batch*", "single*", "cats/*", "*/", "lmdb0/*"]
GLOBS += ["described/*", "classes/*", "marked/*"]
NAMES = ["000.png", "001.png", "0.jpg", "batch0.npy", "single1.npy", "0.h5", "0.txt", "lmdb0"]
NAMES += ["cats", "cats/000.png", "notes", "labels.json", ".", *MEANS]
NEW = ["new.png", "new.npy", "new.json", "new", "cats/new.png", "0new.png", "batch9.npy"]
WORDS = st.sampled_from([*NAMES, *GLOBS, *(f"'{each}'" for each in GLOBS)])


@settings(max_examples=250)
@given(
    paths=st.lists(WORDS, min_size=1, max_size=3),
    outputs=st.lists(st.sampled_from(NEW + MEANS) | WORDS, max_size=2),
    with_flag=st.booleans(),
)
def test_no_command_line_loses_a_file_or_reads_its_own_output(
    paths, outputs, with_flag, tmp_path_factory
):
    words = paths + [word for output in outputs for word in ["-o"] * with_flag + [output]]
    assert_no_harm(words, tmp_path_factory)


@settings(max_examples=100)
@given(patterns=st.lists(st.sampled_from(GLOBS), min_size=1, max_size=2), after_o=st.booleans())
def test_overwrite_loses_no_file_to_a_line_of_patterns(patterns, after_o, tmp_path_factory):
    assert_no_harm(["-o"] * after_o + patterns + ["--overwrite"], tmp_path_factory)


def assert_no_harm(words, tmp_path_factory):
    """Runs the command twice. It may change only means, and may not read what it wrote."""
    clean, folder = (tmp_path_factory.getbasetemp() / name for name in ("clean", "project"))
    if not clean.exists():
        write_project(clean)
    shutil.rmtree(folder, ignore_errors=True)
    before = contents(shutil.copytree(clean, folder))
    reports = []
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for _ in range(2):
            with suppress(imgmean.ImgmeanError):
                reports.append(compute(words))
    after = contents(folder)
    changed = {os.path.relpath(file, folder) for file in before if after.get(file) != before[file]}
    assert changed <= set(MEANS)
    assert len({(each["count"], *each["channel_mean"]) for each in reports}) <= 1
    written = changed | {os.path.relpath(file, folder) for file in after.keys() - before}
    for report in reports:
        read = report["sources"] or [os.path.relpath(report["source"], folder)]
        assert not written & {str(Path(name)) for name in read}
