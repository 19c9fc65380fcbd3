import cv2
import pytest

import imgmean
from imgmean.caffe.net_check import check_net
from imgmean.core import errors
from imgmean.engine.pool import Pool
from tests.support.databases import write_lmdb
from tests.support.datasets import annotated, layer, write_list, write_net, write_text
from tests.support.records import noise, png, raw
from tests.support.reference import assert_result

TRAIN, TEST = noise(6, 3, 8, 8), noise(4, 3, 8, 8, seed=1)

V1_NET = """\ufeff# An old net, from a fork.\r
layers: < name: 'data', type: DATA; top: ["data", "label"]\r
  data_param < source: "tr" "ain" crop_size: 4 scale: 3.9e-3f >  # the mean is of uncropped data
>
layers { name: "odd" type: FORKS_OWN odd_param { offsets: [-1, .5] net_param {
  layer { type: "Data" top: "data" data_param { source: "test" } } } } }
"""


@pytest.fixture(autouse=True)
def databases(tmp_path):
    write_lmdb(tmp_path / "train", map(raw, TRAIN))
    write_lmdb(tmp_path / "test", map(raw, TEST))


def data(source, extra="", name="data"):
    return layer("Data", f'source: "{source}"', extra=extra, name=name)


def test_the_phase_picks_the_layer(tmp_path):
    net = write_net(
        tmp_path, data("test", "include { phase: TEST }"), data("train", "exclude { phase: TEST }")
    )
    assert_result(imgmean.compute(net), TRAIN)
    assert_result(imgmean.compute(net, phase="test"), TEST)


def test_of_several_layers_the_one_for_data_is_taken_or_a_name_is_asked_for(tmp_path):
    net = write_net(tmp_path, data("test", name="masks"), data("train"))
    assert_result(imgmean.compute(net), TRAIN)
    assert_result(imgmean.compute(net, layer="masks"), TEST)
    write_net(tmp_path, data("test", name="left"), data("train", name="right"))
    with pytest.raises(errors.UndeclaredError, match=r'`layer` .*"left", layer "right"'):
        imgmean.compute(net)


def test_a_layer_that_waits_for_a_stage_is_not_taken(tmp_path):
    staged = data("test", 'include { phase: TRAIN stage: "other" }')
    assert_result(imgmean.compute(write_net(tmp_path, staged, data("train"))), TRAIN)


def test_the_fingerprint_follows_the_layers_settings(tmp_path):
    nets = (layer("Data", 'source: "train"', transform) for transform in ("", "force_gray: true"))
    assert len({imgmean.compute(write_net(tmp_path, net)).report.fingerprint for net in nets}) == 2


def test_old_syntax_and_a_forks_layers_in_a_net_below_its_data(tmp_path):
    (tmp_path / "models").mkdir()
    result = imgmean.compute(write_text(tmp_path / "models" / "net.txt", [V1_NET]))
    assert_result(result, TRAIN)
    assert result.report.base == str(tmp_path)


def test_an_image_data_layer_gives_the_root_size_and_colour(tmp_path):
    gray = noise(5, 1, 8, 8)
    write_list(tmp_path / "far", gray).rename(tmp_path / "list.txt")
    settings = 'source: "list.txt" root_folder: "far/" new_height: 3 new_width: 5 is_color: false'
    result = imgmean.compute(write_net(tmp_path, layer("ImageData", settings)))
    assert_result(result, [cv2.resize(image[0], (5, 3))[None] for image in gray])


@pytest.mark.parametrize(("mode", "shape"), [("WARP", [3, 3, 5]), ("FIT_SMALL_SIZE", [3, 8, 8])])
def test_ssds_warp_is_a_resize(mode, shape, tmp_path):
    write_lmdb(tmp_path / "voc", [annotated(png(noise(1, 8, 8)))])
    transform = f"force_color: true resize_param {{ resize_mode: {mode} height: 3 width: 5 }}"
    net = write_net(tmp_path, layer("AnnotatedData", 'source: "voc"', transform))
    assert imgmean.compute(net).report.shape == shape


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('layer { name: "in" type: "Input" }', "no dataset layer. Its inputs are of type Input"),
        ('net: "train.prototxt"', "no dataset layer"),
        (layer("MemoryData", ""), "a program feeds it"),
        (data("nothing"), "its source 'nothing' is not under"),
        (data("."), "neither an LMDB nor a LevelDB"),
        (layer("ImageData", 'source: "net.prototxt" new_height: tall'), "new_height is 'tall'"),
        (data("train")[:-1], 'not a valid prototxt: .*Expected "}"'),
        ("layer { top: [", "not a valid prototxt"),
        ("layer { " * 999, "not a valid prototxt"),
        ("#" * (9 << 20), "over the limit of 8,388,608"),
    ],
    ids=lambda value: value[:30],
)
def test_a_net_that_gives_no_dataset(text, message, tmp_path):
    with pytest.raises(imgmean.ImgmeanError, match=message):
        imgmean.compute(write_net(tmp_path, text))


TRAIN_ONLY, TEST_ONLY = "include { phase: TRAIN }", "include { phase: TEST }"
SOLVERS = {
    "shared": f"net_param {{ {data('test', TEST_ONLY)} {data('train', TRAIN_ONLY)} }}",
    "apart": f"test_net_param {{ {data('test')} }} train_net_param: < {data('train')} >",
    "shared and test": f"net_param {{ {data('train')} }} test_net_param {{ {data('test')} }}",
    "stages": f"""train_state {{ stage: "a" }} test_state {{ level: 2 }} net_param {{
        {data("train", 'include { stage: "a" }')}
        {data("test", 'include { not_stage: "a" min_level: 2 }')} }}""",
}


@pytest.mark.parametrize("kind", SOLVERS)
def test_a_solver_whose_nets_are_inline(kind, tmp_path):
    solver = write_text(tmp_path / "solver", ["test_iter: 1 test_interval: 1", SOLVERS[kind]])
    assert_result(imgmean.compute(solver, workers=0), TRAIN)
    assert_result(imgmean.compute(solver, workers=0, phase="test"), TEST)
    check = check_net(str(solver), Pool(0))
    assert sorted(check.layers) == ['layer "data" (TEST)', 'layer "data" (TRAIN)']
    assert ["backend is LEVELDB" in each.problem for each in check.findings] == [True, True]
