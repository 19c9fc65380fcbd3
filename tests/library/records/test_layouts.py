import pickle

import numpy as np
import pytest

import imgmean
from imgmean.core import errors
from tests.support.datasets import annotated, caffe2_raw, scene_text, tensors
from tests.support.records import blob, image_file, noise, number, png, raw
from tests.support.reference import assert_result

BOX = number(1, 0) + blob(2, b"\x0d\0\0\0\0")


def standard_group(label, boxes):
    return number(1, label) + blob(2, BOX) * boxes


def renumbered_group(label, boxes):
    return number(1, label) + number(2, 7) + blob(3, BOX) * boxes + number(4, 1)


@pytest.mark.parametrize(("group", "notes"), [(standard_group, 0), (renumbered_group, 1)])
def test_boxes_are_counted_under_either_numbering(group, notes, write, images):
    dataset = write(annotated(png(image, -1), group(15, 2), group(3, 1)) for image in images)
    report = imgmean.compute(dataset).report
    assert (report.boxes, report.labels) == ({"3": 20, "15": 40}, {})
    assert len([note for note in report.notes if "not the standard" in note]) == notes


def test_it_says_when_no_box_could_be_read(write, images):
    dataset = write(annotated(png(image), number(1, 3) + blob(9, BOX)) for image in images)
    assert "No box could be read" in imgmean.compute(dataset).report.notes[0]


def test_caffe2_labels_and_floats(write):
    images = noise(4, 1, 6, 7, dtype=np.float32)
    dims = number(1, 1) + number(1, 6) + number(1, 7) + number(2, 1)
    result = imgmean.compute(write(tensors(dims + blob(3, each.tobytes()), 9) for each in images))
    assert_result(result, images)
    assert result.report.labels == {"9": 4}


def test_scene_text_passes_over_its_labels(write, images):
    assert imgmean.compute(write(scene_text(images))).report.passed_over == 21


RECORDS = [
    raw,
    lambda image: annotated(png(image)),
    caffe2_raw,
    lambda image: image_file(".png", image),
]


@pytest.mark.parametrize("first", range(4))
@pytest.mark.parametrize("shift", range(1, 4))
def test_every_record_is_held_to_the_first_ones_layout(first, shift, write, images):
    dataset = write([RECORDS[first](images[0]), RECORDS[(first + shift) % 4](images[1])])
    with pytest.raises(errors.BadRecordError, match='"00000001"'):
        imgmean.compute(dataset)


@pytest.mark.parametrize("on_error", ["fail", "skip"])
def test_pickles_are_refused_and_never_loaded(on_error, write, images):
    with pytest.raises(errors.UnknownFormatError, match="its records are pickled"):
        imgmean.compute(write(map(pickle.dumps, images)), on_error=on_error)


def test_an_unknown_layout_shows_the_key_and_the_first_bytes(write):
    with pytest.raises(
        errors.UnknownFormatError, match=r'no layout .*"00000000" \(it starts 7b 7d'
    ):
        imgmean.compute(write([b"{}"] * 3))


def test_an_option_that_changes_nothing_is_noted(dataset):
    assert (
        imgmean.compute(dataset, color="gray").report.notes[0].startswith("color changed nothing")
    )
