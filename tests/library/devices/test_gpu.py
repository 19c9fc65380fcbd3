import cv2
import numpy as np
import psutil
import pytest

import imgmean
from imgmean.core.errors import DeviceError
from imgmean.core.options import Options
from imgmean.engine.computation import Computation
from imgmean.engine.pool import Pool
from imgmean.gpu.budget import OVERHEAD_BYTES
from imgmean.gpu.server import open_cupy
from imgmean.outputs.result import Result
from imgmean.sources.table import open_source
from tests.support import gpus
from tests.support.databases import write_lmdb
from tests.support.gpu_memory import watching_memory
from tests.support.programs import run
from tests.support.records import encoded, image_file, noise, png, raw
from tests.support.reference import assert_result, mean_file

CUDA = Options(device="cuda")
ANY_GPU = [gpus.open_numpy, pytest.param(open_cupy, marks=pytest.mark.gpu)]


def test_auto_reports_the_device_that_it_took(dataset):
    report = imgmean.compute(dataset).report
    assert (report.options.device, report.device) == ("auto", "cpu")


def test_cuda_without_a_gpu_is_an_error_with_the_install_command(dataset, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    done = run("imgmean", "compute", dataset, tmp_path / "mean", "--device", "cuda")
    assert done.returncode == 1
    assert done.stderr.startswith("imgmean: No usable GPU")
    assert "pip install '.[cuda13]'" in done.stderr
    assert not (tmp_path / "mean").exists()


@pytest.mark.parametrize("open_gpu", ANY_GPU)
@pytest.mark.parametrize("record", [raw, png])
def test_many_readers_share_one_gpu(open_gpu, record, write, monkeypatch):
    images = noise(700, 3, 128, 128)
    source = open_source(write(map(record, images)))
    with Pool(3, open_gpu=open_gpu) as pool:
        for _ in range(2):  # the second run reuses the GPU server and the rings
            result = Result.of(Computation(source, CUDA, pool).run())
            assert result.report.device == "cuda"
            assert_result(result, images)


@pytest.mark.parametrize(
    ("open_gpu", "message"),
    [(gpus.open_full, "GPU failed: out of memory"), (gpus.open_crashing, "GPU has died")],
)
def test_a_failing_gpu_is_a_clear_error_and_the_pool_works_on(open_gpu, message, dataset, images):
    with Pool(1, open_gpu=open_gpu) as pool:
        with pytest.raises(DeviceError, match=message):
            Result.of(Computation(open_source(dataset), CUDA, pool).run())
        assert_result(Result.of(Computation(open_source(dataset), Options(), pool).run()), images)


def test_images_that_do_not_fit_in_the_limit_are_summed_on_the_cpu(write):
    images = noise(3, 3, 300, 300)
    with Pool(1, open_gpu=gpus.open_full, gpu_bytes=OVERHEAD_BYTES + 10**6) as pool:
        result = Result.of(Computation(open_source(write(map(raw, images))), CUDA, pool).run())
    assert (result.report.device, "--gpu-memory" in result.report.notes[0]) == ("cpu", True)
    assert_result(result, images)


@pytest.mark.gpu
def test_a_limited_pool_keeps_to_its_limit_on_a_real_gpu(write, tmp_path):
    def jpegs(count, *size):
        picture = noise(3, *size) // 4  # noise makes the largest files
        return [
            encoded(image_file(".jpg", picture, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, 0x111111))
        ] * count

    of_raw = open_source(write([raw(noise(3, 256, 256))] * 5000))
    mixed = (jpegs(200, 64, 64) + jpegs(50, 375, 500) + jpegs(2, 3024, 4032)) * 16
    of_jpegs = open_source(write_lmdb(tmp_path / "jpegs", mixed))
    decoding = Options(device="cuda", jpeg_decoder="cuda", resize=(128, 128))
    with watching_memory() as taken, Pool(gpu_bytes=1 << 30) as pool:
        for source, options in [(of_raw, CUDA), (of_jpegs, decoding), (of_raw, CUDA)]:
            report = Result.of(Computation(source, options, pool).run()).report
            assert (report.device, report.gpu_decoded) == (
                "cuda",
                len(mixed) * (source is of_jpegs),
            )
    assert 0 < max(taken) <= 1 << 30


@pytest.mark.gpu
def test_the_command_gives_the_cpus_bytes_on_a_gpu(dataset, images, tmp_path):
    done = run("imgmean", "compute", dataset, tmp_path / "mean", "--device", "cuda")
    assert (done.returncode, done.stderr) == (0, "")
    assert "on cuda" in done.stdout
    assert (tmp_path / "mean").read_bytes() == mean_file(images)


@pytest.mark.gpu
def test_floats_repeat_on_a_gpu_with_any_number_of_readers(write):
    dataset = write([raw(image) for image in noise(30, 3, 32, 32, dtype=np.float32)] * 100)
    one, three = (imgmean.compute(dataset, device="cuda", workers=count) for count in (1, 3))
    assert (one.mean.tobytes(), one.channel_std) == (three.mean.tobytes(), three.channel_std)


@pytest.mark.gpu
def test_only_one_process_loads_cuda(write):
    def loads_cuda(process):
        return any("libcuda.so" in mapping.path for mapping in process.memory_maps())

    source, others = open_source(write([png(noise(3, 64, 64))] * 999)), psutil.Process().children()
    with Pool(4) as pool:
        Result.of(Computation(source, CUDA, pool).run())
        ours = [psutil.Process(), *set(psutil.Process().children()) - set(others)]
        assert sum(map(loads_cuda, ours)) == 1
