import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import psutil
import pytest

import imgmean
from imgmean.core import errors
from tests.support.programs import run
from tests.support.records import png, raw
from tests.support.reference import assert_result

# Channel means 51, 102 and 204; stds 0, 51 and 51.
TWO_PIXELS = np.uint8([[[51, 51]], [[51, 153]], [[153, 255]]])


def count_of(path):
    return imgmean.compute(path).count


def test_the_public_names():
    assert dir(imgmean) == ["ImgmeanError", "Result", "__version__", "compute", "read_mean"]
    assert all(getattr(imgmean, name) for name in imgmean.__all__)


def test_a_script_needs_no_main_guard_and_may_change_folder(dataset, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import os, sys, imgmean\n"
        "print(imgmean.compute('train').count)\n"
        "os.chdir('train')\n"
        "print(imgmean.compute('.').count, {'cupy', 'dbos', 'fastapi'} & set(sys.modules))\n"
    )
    done = run("python", script, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr) == (0, "20\n20 set()\n", "")


def test_calls_from_several_threads(dataset, images):
    with ThreadPoolExecutor(3) as threads:
        for result in threads.map(imgmean.compute, [dataset] * 6):
            assert_result(result, images)


def test_a_call_from_a_process_that_may_have_no_children(dataset):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(count_of, [dataset]) == 20


@pytest.mark.parametrize(
    ("framework", "mean", "std"),
    [
        ("caffe", [51, 102, 204], [0, 51, 51]),
        ("opencv", [51, 102, 204], [0, 51, 51]),
        ("mmengine", [204, 102, 51], [51, 51, 0]),
        ("torchvision", [0.8, 0.4, 0.2], [0.2, 0.2, 0]),
        ("detectron2", [51, 102, 204], [0, 51, 51]),
        ("albumentations", [0.8, 0.4, 0.2], [0.2, 0.2, 0]),
        ("timm", [0.8, 0.4, 0.2], [0.2, 0.2, 0]),
    ],
)
def test_normalization_is_in_each_frameworks_order_and_range(framework, mean, std, write):
    result = imgmean.compute(write([png(TWO_PIXELS)]))
    assert result.normalization(framework) == (mean, std)
    assert result.report.presets[framework].mean == mean


def test_the_order_of_raw_records_is_asked_for_and_never_guessed(write):
    dataset = write([raw(TWO_PIXELS)])
    result = imgmean.compute(dataset)
    assert (result.report.channel_order, list(result.report.presets)) == (
        "unknown",
        ["caffe", "opencv"],
    )
    with pytest.raises(errors.UndeclaredError, match="`channel_order="):
        result.normalization("torchvision")
    for order, mean in {"rgb": [0.2, 0.4, 0.8], "bgr": [0.8, 0.4, 0.2]}.items():
        declared = imgmean.compute(dataset, channel_order=order)
        assert declared.normalization("torchvision")[0] == mean
        assert declared.channel_mean == [51, 102, 204]


def test_the_range_of_floats_is_asked_for_and_never_guessed(write):
    dataset = write([raw(np.float32([[[0.25, 0.75]]]))])
    with pytest.raises(errors.UndeclaredError, match="`value_max`"):
        imgmean.compute(dataset).normalization("mmengine")
    mean, std = imgmean.compute(dataset, value_max=1).normalization("mmengine")
    assert (mean, std) == (pytest.approx([127.5]), pytest.approx([63.75]))


@pytest.mark.parametrize(
    "option",
    [
        {"device": "tpu"},
        {"color": "grey"},
        {"key": 3},
        {"resize": 2.5},
        {"resize": True},
        {"crop": "0"},
        {"crop": (1, 2, 3)},
        {"resize": (0, 5)},
        {"resize": (2.5, 5)},
        {"resize": "10 by 10"},
        {"resize": (99999, 99999)},
        {"value_max": 0},
        {"value_max": float("nan")},
        {"overwrite": "no"},
        {"workers": -1},
        {"on_eror": "skip"},
    ],
    ids=str,
)
def test_a_bad_option_is_named(option, dataset):
    with pytest.raises(errors.InvalidOptionError, match=next(iter(option))):
        imgmean.compute(dataset, **option)


def test_a_child_process_that_computes_leaves_no_reader_to_wait_for(dataset):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(count_of, dataset).result() == 20
        child = psutil.Process(pool.submit(os.getpid).result())
        assert not [each for each in child.children() if "popen_loky" in str(each.cmdline())]


def test_numpy_values_serve_as_options(dataset):
    result = imgmean.compute(dataset, workers=np.int64(0), resize=np.array([4, 2]))
    assert result.report.shape == [3, 4, 2]
