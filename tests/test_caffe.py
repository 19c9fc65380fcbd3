"""Real Caffe as the oracle: its tools write the datasets, and its file is the expected one."""

import gzip
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import cv2
import numpy as np
import pytest

import imgmean
from tests.support.databases import write_lmdb
from tests.support.datasets import layer, write_hdf5_list, write_net, write_window_file
from tests.support.nets import GOOD_NETS, write_project
from tests.support.programs import Service, eventually, run
from tests.support.records import noise, raw

pytestmark = pytest.mark.caffe

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist

LOADS_A_MEAN = """
import sys, caffe, numpy
with open("net.prototxt", "w") as net:
    net.write('''layer { name: "data" type: "Data" top: "data"
                         data_param { source: "%s" backend: LMDB batch_size: 1 }
                         transform_param { mean_file: "mean.binaryproto" } }''' % sys.argv[1])
net = caffe.Net("net.prototxt", caffe.TEST)
numpy.save("first.npy", net.forward()["data"][0])
"""

EMITS = """
import sys, caffe, numpy
net = caffe.Net("net.prototxt", caffe.TEST)
numpy.save("emitted.npy", [net.forward()["data"][0].copy() for _ in range(int(sys.argv[1]))])
"""


def caffe(tool, *arguments, **settings):
    command = [Path(os.environ["CAFFE_BIN"], tool), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **settings)
    assert done.returncode == 0, done.stderr[-1000:]
    return done


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.getbasetemp(), tmp_path_factory.mktemp("state")) as running:
        yield running


@pytest.fixture
def pictures(tmp_path):
    """PNG files of many sizes, and their list."""
    for index in range(60):
        cv2.imwrite(str(tmp_path / f"{index}.png"), noise(20 + index, 90 - index, 3, seed=index))
    (tmp_path / "list.txt").write_text("".join(f"{n}.png {n * 7}\n" for n in range(60)))
    return f"{tmp_path}/", tmp_path / "list.txt"


def assert_all_interfaces_give_caffes_file(dataset, backend, service):
    files = {name: dataset.with_name(name) for name in ("python", "imgmean", "drop-in", "http")}
    # We go first: Caffe rewrites a LevelDB when it opens it.
    imgmean.compute(dataset).save(files["python"])
    run("imgmean", "compute", dataset, files["imgmean"], check=True)
    our_log = run("compute_image_mean", f"-backend={backend}", dataset, files["drop-in"]).stderr
    files["http"].write_bytes(service.file(service.submit(dataset)).content)
    ours = {name: file.read_bytes() for name, file in files.items()}

    files["drop-in"].unlink()
    its_log = caffe("compute_image_mean", f"-backend={backend}", dataset, files["drop-in"]).stderr
    assert ours == dict.fromkeys(files, files["drop-in"].read_bytes())

    our_lines, its_lines = (
        re.findall(r"compute_image_mean\S+ (.*)", log) for log in (our_log, its_log)
    )
    its_lines = [line for line in its_lines if line != "Decoding Datum"]
    for our_line, its_line in zip(our_lines, its_lines, strict=True):
        (our_text, _, our_mean), (its_text, _, its_mean) = (
            our_line.partition("]: "),
            its_line.partition("]: "),
        )
        assert our_text == its_text
        assert float(our_mean or 0) == pytest.approx(float(its_mean or 0), rel=2e-5)


@pytest.mark.skipif(not FASHION_MNIST.exists(), reason="Fashion-MNIST is not installed")
@pytest.mark.parametrize("backend", ["lmdb", "leveldb"])
def test_fashion_mnist(backend, service, tmp_path):
    inputs = [tmp_path / name for name in ("train-images-idx3-ubyte", "train-labels-idx1-ubyte")]
    for file in inputs:
        file.write_bytes(gzip.decompress((FASHION_MNIST / f"{file.name}.gz").read_bytes()))
    caffe("convert_mnist_data", f"--backend={backend}", *inputs, dataset := tmp_path / "train")
    assert_all_interfaces_give_caffes_file(dataset, backend, service)
    report = imgmean.compute(dataset).report
    assert report.channel_mean == [pytest.approx(72.94035223, abs=1e-8)]
    assert report.labels == {str(label): 6000 for label in range(10)}
    shutil.rmtree(dataset)  # as a LevelDB it takes 1.4 GB


@pytest.mark.parametrize("backend", ["lmdb", "leveldb"])
@pytest.mark.parametrize("form", ["", "-gray", "-encoded -encode_type=png"])
def test_convert_imagesets_output(backend, form, pictures, service, tmp_path):
    flags = f"-backend={backend} -resize_height=32 -resize_width=48 {form}".split()
    caffe("convert_imageset", *flags, *pictures, tmp_path / "train")
    assert_all_interfaces_give_caffes_file(tmp_path / "train", backend, service)


def test_our_resize_is_convert_imagesets(pictures, tmp_path):
    caffe("convert_imageset", "-encoded", *pictures, tmp_path / "as-is")
    caffe(
        "convert_imageset", "-resize_height=32", "-resize_width=48", *pictures, tmp_path / "resized"
    )
    caffe("compute_image_mean", tmp_path / "resized", tmp_path / "theirs")
    imgmean.compute(tmp_path / "as-is", resize=(32, 48)).save(tmp_path / "ours")
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()


def test_caffe_subtracts_our_file_as_a_mean_file(dataset, images, tmp_path):
    imgmean.compute(dataset).save(tmp_path / "mean.binaryproto")
    caffe("python", "-c", LOADS_A_MEAN, dataset, cwd=tmp_path)
    expected = images[0] - images.mean(axis=0).astype(np.float32)
    np.testing.assert_array_equal(np.load(tmp_path / "first.npy"), expected)


def test_caffe_drifts_where_we_do_not(tmp_path):
    dataset = write_lmdb(tmp_path / "train", [raw(np.full((1, 1, 1), 201, np.uint8))] * 1_281_167)
    assert "channel [0]: 203.877\n" in caffe("compute_image_mean", dataset).stderr
    assert "channel [0]: 201\n" in run("compute_image_mean", dataset).stderr


def emitted(folder, count):
    caffe("python", "-c", EMITS, count, cwd=folder)
    return np.load(folder / "emitted.npy")


@pytest.mark.parametrize("is_color", ["true", "false"])
def test_the_mean_of_what_an_image_data_layer_emits(is_color, pictures, tmp_path):
    settings = f'source: "list.txt" new_height: 32 new_width: 48 is_color: {is_color}'
    result = imgmean.compute(write_net(tmp_path, layer("ImageData", settings)))
    np.testing.assert_array_equal(result.mean, np.float32(emitted(tmp_path, 60).mean(0, float)))


def test_the_mean_of_what_an_hdf5_layer_emits(tmp_path):
    write_hdf5_list(tmp_path, noise(9, 5, 4, 3, dtype=np.float32))
    result = imgmean.compute(write_net(tmp_path, layer("HDF5Data", 'source: "files.txt"')))
    np.testing.assert_allclose(result.mean, emitted(tmp_path, 9).mean(0, float), rtol=1e-6)


@pytest.mark.parametrize("context", ["", "context_pad: 3", 'context_pad: 2 crop_mode: "square"'])
def test_the_mean_of_what_a_window_layer_emits(context, tmp_path):
    def windows(index):
        return [
            (1, 0.8, 20 + index, 21, 40, 35 + 3 * index),
            (1, 0.4, 20, 20, 30, 30),
            (1, 0, 9, 9, 20, 20),
        ]

    write_window_file(tmp_path, noise(5, 3, 70, 70), windows)
    settings = f'source: "windows.txt" fg_fraction: 1 bg_threshold: 0.3 {context}'
    result = imgmean.compute(write_net(tmp_path, layer("WindowData", settings, "crop_size: 17")))
    distinct = np.unique(emitted(tmp_path, 200), axis=0)  # it samples at random
    assert result.count == len(distinct) == 5
    np.testing.assert_array_equal(result.mean, np.float32(distinct.mean(0, float)))


def test_a_resized_list_gives_the_file_of_caffes_two_tools(pictures, tmp_path):
    caffe("convert_imageset", "-resize_height=32", "-resize_width=48", *pictures, tmp_path / "db")
    caffe("compute_image_mean", tmp_path / "db", tmp_path / "theirs")
    run("imgmean", "compute", pictures[1], tmp_path / "ours", "--resize=32x48", check=True)
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "theirs").read_bytes()


@pytest.mark.parametrize("name", GOOD_NETS)
def test_a_net_that_check_passes_loads_in_caffe(name, tmp_path):
    write_project(tmp_path)
    write_net(tmp_path, GOOD_NETS[name])
    run("imgmean", "check", "net.prototxt", cwd=tmp_path, check=True)
    batches = 0 if name == "memory" else 2  # a program would have to feed that one
    assert len(emitted(tmp_path, batches)) == batches


@pytest.mark.parametrize("backend", ["lmdb", "leveldb"])
def test_a_watched_dataset_that_is_rewritten_is_published_once(
    backend, pictures, service, tmp_path
):
    root, listing = pictures
    dataset, lines, flags = (
        tmp_path / "train",
        listing.read_text(),
        ("-resize_height=9", "-resize_width=9"),
    )

    def convert(copies):
        listing.write_text(lines * copies + lines.partition("\n")[0] * (copies > 50))
        command = [Path(os.environ["CAFFE_BIN"], "convert_imageset"), f"-backend={backend}", *flags]
        return subprocess.Popen([*command, root, listing, dataset], stderr=subprocess.PIPE)

    convert(50).communicate()
    schedule = service.add_schedule(
        dataset, output=f"{tmp_path}/mean", on_change=True, settle_seconds=1
    )
    caffe("compute_image_mean", f"-backend={backend}", dataset)  # a reader, as training is
    shutil.rmtree(dataset)
    with convert(51) as writer:
        # It stalls for longer than settle_seconds after a commit, with a database that looks whole.
        next(line for line in writer.stderr if b"Processed 1000 files" in line)
        writer.send_signal(signal.SIGSTOP)
        try:
            eventually(lambda: "down from 3,000" in (service.schedule(schedule)["waiting"] or ""))
        finally:
            writer.send_signal(signal.SIGCONT)
        writer.communicate()
    service.runs(schedule, at_least=2)
    caffe("compute_image_mean", f"-backend={backend}", dataset, tmp_path / "caffes")
    time.sleep(3)
    runs = [(run["result"]["count"], run["published"]) for run in service.runs(schedule)]
    assert (runs, service.schedule(schedule)["status"]) == ([(3000, True), (3061, True)], "fresh")
    assert (tmp_path / "mean").read_bytes() == (tmp_path / "caffes").read_bytes()
