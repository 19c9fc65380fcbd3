"""A cut list of counts says how much it leaves out, however the dataset was split into shards."""

import json
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

from imgmean.stats.counts import BoxCounts, LabelCounts, ShapeCounts

NUMBERS = np.random.default_rng(0).integers(1, 150, 600).tolist()


@pytest.fixture(params=[1, 7, 600], ids="shards of {}".format)
def report_of(request, monkeypatch):
    monkeypatch.setattr("imgmean.stats.counts.MAX_COUNTED", 3)

    def report(kind, batches):
        whole = kind(None)
        for start in range(0, len(batches), request.param):
            shard, loaded = kind(None), kind(None)
            for batch in batches[start : start + request.param]:
                shard.add(batch)
            shard.flush()
            loaded.load(json.loads(json.dumps(shard.dump())))
            whole.merge(loaded)
        return whole.report()

    return report


@pytest.mark.parametrize("as_labels", [tuple, np.array])
def test_images_with_unlisted_labels_are_counted(report_of, as_labels):
    report = report_of(LabelCounts, [SimpleNamespace(labels=as_labels([n])) for n in NUMBERS])
    assert report.labels == {str(label): NUMBERS.count(label) for label in (1, 2, 3)}
    assert report.labels_left_out == sum(number > 3 for number in NUMBERS)


def test_boxes_with_unlisted_labels_are_counted(report_of):
    report = report_of(BoxCounts, [SimpleNamespace(boxes={n: 2}) for n in NUMBERS])
    assert report.boxes == {str(label): 2 * NUMBERS.count(label) for label in (1, 2, 3)}
    assert report.boxes_left_out == 2 * sum(number > 3 for number in NUMBERS)


def test_the_commonest_shapes_do_not_depend_on_the_order_of_reading(report_of):
    batches = [SimpleNamespace(pixels=np.zeros((1, 1, 1, width))) for width in NUMBERS]
    report = report_of(ShapeCounts, batches)
    counts = sorted(Counter(NUMBERS).values(), reverse=True)
    assert list(report.shapes.values()) == counts[:100]
    assert report.shapes_left_out == sum(counts[100:]) > 0
    assert report == report_of(ShapeCounts, batches[::-1])
