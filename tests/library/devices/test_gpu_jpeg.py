"""jpeg_decoder=cuda, on a stand-in and on a real GPU. OpenCV says what the pixels should be."""

import io
import json
import struct
from functools import partial

import cv2
import numpy as np
import PIL.Image
import pytest

from imgmean.core.errors import BadRecordError, DamagedDatabaseError, DeviceError
from imgmean.core.options import Options
from imgmean.engine.cache import Cache
from imgmean.engine.computation import Computation
from imgmean.engine.pool import Pool
from imgmean.gpu.server import open_cupy
from imgmean.outputs.result import Result
from imgmean.sources.table import open_source
from tests.support import jpeg_gpus
from tests.support.databases import write_lmdb
from tests.support.datasets import annotated, tensors, write_text
from tests.support.jpeg_gpus import REFUSED, as_on_the_stand_in
from tests.support.programs import run
from tests.support.records import blob, encoded, image_file, noise, number, png, raw
from tests.support.reference import assert_result

FLAGS = {"native": cv2.IMREAD_UNCHANGED, "color": cv2.IMREAD_COLOR, "gray": cv2.IMREAD_GRAYSCALE}
# nvImageCodec's own tests allow a pixel this far from libjpeg-turbo's.
TOLERANCE = 6


def photo(height=48, width=64, seed=0):
    """Smooth, with channels that cannot be taken for one another."""
    coarse = noise(height // 16 + 2, width // 16 + 2, 3, seed=seed) // 2 + np.uint8([0, 60, 120])
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC).transpose(2, 0, 1)


def jpeg(image, *parameters):
    return image_file(".jpg", image, *parameters)


def turned(file, orientation):
    exif = b"Exif\0\0MM" + struct.pack(">HIHHHIHHI", 42, 8, 1, 0x0112, 3, 1, orientation, 0, 0)
    return file[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + file[2:]


def by_pillow(mode, **settings):
    picture, file = PIL.Image.fromarray(photo().transpose(1, 2, 0)), io.BytesIO()
    picture.convert(mode).save(file, "JPEG", **settings)
    return file.getvalue()


def by_opencv(file, color="native", change=lambda pixels: pixels, size=None):
    picture = change(cv2.imdecode(np.frombuffer(file, np.uint8), FLAGS[color]))
    return np.atleast_3d(cv2.resize(picture, size[::-1]) if size else picture).transpose(2, 0, 1)


def write_files(folder, files):
    folder.mkdir()
    for index, file in enumerate(files):
        (folder / f"{index:04}.jpg").write_bytes(file)
    return folder


def write_list(folder, files):
    paths = sorted(write_files(folder, files).iterdir())
    return write_text(folder / "list.txt", [f"{path} 1" for path in paths])


def database_of(record):
    return lambda path, files: write_lmdb(path, map(record, files))


def scene_text(path, files):
    images = {b"image-%09d" % index: file for index, file in enumerate(files, 1)}
    return write_lmdb(path, images | {b"label-000000001": b"word", b"num-samples": b"1"})


def compute(pool, path, cache=None, **options):
    options = Options(**{"jpeg_decoder": "cuda", **options})
    return Result.of(Computation(open_source(path), options, pool, cache=cache).run())


def assert_close(result, images):
    assert result.count == len(images)
    np.testing.assert_allclose(result.mean, np.mean(images, axis=0), atol=TOLERANCE, rtol=0)
    np.testing.assert_allclose(result.channel_std, np.std(images, axis=(0, 2, 3)), atol=1, rtol=0)


JPEG = jpeg(photo(96, 128))
RESTARTS = jpeg(photo(96, 128), cv2.IMWRITE_JPEG_RST_INTERVAL, 2)
SAMPLED = partial(jpeg, photo(75, 101), cv2.IMWRITE_JPEG_SAMPLING_FACTOR)
FOR_THE_GPU = {
    "420": SAMPLED(0x221111),
    "422": SAMPLED(0x211111),
    "440": SAMPLED(0x121111),
    "444": SAMPLED(0x111111),
    "grey": jpeg(photo()[:1]),
    "restarts": RESTARTS,
    "own tables": jpeg(photo(), cv2.IMWRITE_JPEG_OPTIMIZE, 1),
    **{f"exif-{orientation}": turned(JPEG, orientation) for orientation in (2, 3, 6, 7)},
}
FOR_THE_CPU = {
    "png": image_file(".png", photo()),
    "progressive": jpeg(photo(), cv2.IMWRITE_JPEG_PROGRESSIVE, 1),
    "411": SAMPLED(0x411111),
    "cmyk": by_pillow("CMYK"),
    "rgb": by_pillow("RGB", keep_rgb=True, subsampling=0),
    "bytes after the end": JPEG + b"trailer",
}
DAMAGED = {
    "truncated": JPEG[:-500],
    "cut in its header": JPEG[:200] + JPEG[-2:],
    "a wiped sector": JPEG[:1000] + bytes(512) + JPEG[1512:],
    "an erased sector": JPEG[:1000] + b"\xff" * 512 + JPEG[1512:],
    "a second file after a cut": JPEG[:1500] + JPEG,
    "a lost restart": RESTARTS.replace(b"\xff\xd3", b"", 1),
    "cut at a restart": RESTARTS[: RESTARTS.rindex(b"\xff\xd3")] + JPEG[-2:],
}
SOURCES = {
    "Datum": database_of(lambda file: encoded(file, 3)),
    "AnnotatedDatum": database_of(
        lambda file: annotated(encoded(file), number(1, 5) + blob(2, b""))
    ),
    "Caffe2": database_of(lambda file: tensors(number(2, 4) + blob(6, file), 7)),
    "bare files": database_of(bytes),
    "scene text": scene_text,
    "folder": write_files,
    "list": write_list,
}


@pytest.fixture(
    scope="module", params=[jpeg_gpus.open_opencv, pytest.param(open_cupy, marks=pytest.mark.gpu)]
)
def pool(request):
    with Pool(2, open_gpu=request.param) as pool:
        yield pool


@pytest.fixture(scope="module")
def stand_in():
    with Pool(2, open_gpu=jpeg_gpus.open_opencv) as pool:
        yield pool


@pytest.mark.parametrize("source", SOURCES)
def test_every_source_of_jpegs_is_decoded_there_and_keeps_its_labels(source, pool, tmp_path):
    files = [jpeg(photo(seed=seed)) for seed in range(5)]
    path = SOURCES[source](tmp_path / "train", files)
    result, exact = compute(pool, path), compute(pool, path, jpeg_decoder="cpu").report
    assert_close(result, list(map(by_opencv, files)))
    assert (result.report.gpu_decoded, exact.gpu_decoded) == (5, 0)
    for name in ("labels", "boxes", "passed_over", "notes", "channel_order", "device"):
        assert getattr(result.report, name) == getattr(exact, name)


@pytest.mark.parametrize("color", FLAGS)
@pytest.mark.parametrize("name", FOR_THE_GPU)
def test_its_pixels_are_close_to_opencvs(name, color, pool, write):
    result = compute(pool, write([encoded(FOR_THE_GPU[name])]), color=color)
    assert result.report.gpu_decoded == 1
    assert_close(result, [by_opencv(FOR_THE_GPU[name], color)])


@pytest.mark.parametrize("name", FOR_THE_CPU)
def test_what_the_gpu_does_not_take_is_decoded_exactly(name, pool, write):
    result = compute(pool, write([encoded(FOR_THE_CPU[name])]))
    assert_result(result, [by_opencv(FOR_THE_CPU[name])])
    assert result.report.notes[0].startswith("jpeg_decoder changed nothing")


@pytest.mark.parametrize("name", DAMAGED)
def test_damage_gets_the_cpus_verdict(name, pool, write):
    path = write(map(encoded, [JPEG, DAMAGED[name], JPEG]))
    result, exact = (
        compute(pool, path, on_error="skip", jpeg_decoder=each) for each in ("cuda", "cpu")
    )
    assert (result.report.gpu_decoded, result.report.skipped) == (2, 1)
    assert result.report.skipped_records == exact.report.skipped_records


def test_the_first_bad_record_is_the_one_that_is_named(stand_in, tmp_path):
    path = write_list(tmp_path / "train", [JPEG, JPEG[:2] + REFUSED + JPEG[2:900] + JPEG[-2:], b""])
    (tmp_path / "train/0002.jpg").unlink()
    with pytest.raises(BadRecordError, match=r'0001.jpg" is a truncated or damaged JPEG'):
        compute(stand_in, path)
    report = compute(stand_in, path, on_error="skip").report
    assert [record.key[-8:] for record in report.skipped_records] == ["0001.jpg", "0002.jpg"]


def test_a_wiped_record_is_still_damage_to_the_database(stand_in, write):
    path = write([encoded(JPEG), encoded(JPEG)[:-600] + bytes(600)])
    with pytest.raises(DamagedDatabaseError, match="overwritten with zeros"):
        compute(stand_in, path, on_error="skip")


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("size", [None, (20, 30)])
def test_each_record_of_many_batches_gets_its_own_pixels(size, device, stand_in, write):
    values, images = [], []
    for seed in range(600):
        image = photo(20 + seed % 7, 30, seed) if size else photo(seed=seed)
        file, change = jpeg(image[: 1 if seed % 5 == 2 else 3]), as_on_the_stand_in
        if seed % 11 == 3:
            file, change = image_file(".png", image), np.copy
        elif seed % 13 == 4:
            file, change = file[:2] + REFUSED + file[2:], np.copy
        expected = by_opencv(file, change=change, size=size)
        images.append(np.broadcast_to(expected, (3, *expected.shape[1:])))
        values.append(raw(images[-1]) if seed % 17 == 5 else encoded(file))
    assert_result(compute(stand_in, write(values), resize=size, device=device), images)


def test_large_and_small_pictures_mix_and_the_largest_go_to_the_cpu(pool, write):
    sizes = [(48, 64), (1500, 2000), (900, 1200), (1500, 2000), (3600, 3600), (48, 64)]
    files = [jpeg(photo(*size, seed)) for seed, size in enumerate(sizes)]
    path = write(map(encoded, files))
    result = compute(pool, path, resize=(40, 40))
    assert result.report.gpu_decoded == 5
    assert_close(result, [by_opencv(file, size=(40, 40)) for file in files])
    assert compute(pool, path).report.shapes["3x1500x2000"] == 2


def test_raw_records_are_summed_as_ever(stand_in, dataset, images):
    result = compute(stand_in, dataset)
    assert_result(result, images)
    assert result.report.notes[0].startswith("jpeg_decoder changed nothing")


def test_the_cache_keeps_each_decoders_sums_apart(stand_in, write, tmp_path):
    path, cache = write([encoded(JPEG), png(photo(96, 128))]), Cache(tmp_path / "cache")
    first, exact, again = (
        compute(stand_in, path, cache, jpeg_decoder=each) for each in ("cuda", "cpu", "cuda")
    )
    assert [each.report.reused for each in (first, exact, again)] == [0, 0, 2]
    assert_result(exact, [by_opencv(JPEG), photo(96, 128)])
    assert_result(again, [by_opencv(JPEG, change=as_on_the_stand_in), photo(96, 128)])
    assert again.report.gpu_decoded == 1
    with Pool(1, open_gpu=jpeg_gpus.open_other) as other_gpu:
        assert compute(other_gpu, path, cache).report.reused == 0


def test_the_cpu_never_takes_over_from_a_failing_decoder(write):
    with (
        Pool(1, open_gpu=jpeg_gpus.open_full) as pool,
        pytest.raises(DeviceError, match="out of memory"),
    ):
        compute(pool, write([encoded(JPEG)]))


def test_a_limit_with_no_room_for_a_decoder_is_an_error(write):
    with (
        Pool(1, open_gpu=jpeg_gpus.open_opencv, gpu_bytes=650 << 20) as pool,
        pytest.raises(DeviceError, match="--gpu-memory"),
    ):
        compute(pool, write([encoded(JPEG)]))


@pytest.mark.parametrize(
    "open_gpu", [jpeg_gpus.open_opencv, pytest.param(open_cupy, marks=pytest.mark.gpu)]
)
def test_the_result_is_the_same_with_any_number_of_readers(open_gpu, write):
    files = [*FOR_THE_GPU.values(), *FOR_THE_CPU.values(), *DAMAGED.values()]
    path, results = write(list(map(encoded, files)) * 60), []
    for workers in (0, 3):
        with Pool(workers, open_gpu=open_gpu) as pool:
            result = compute(pool, path, resize=(32, 32), color="color", on_error="skip")
        results.append((result.mean.tobytes(), result.channel_std, result.report.gpu_decoded))
    assert results[0] == results[1]
    assert results[0][2] == 60 * len(FOR_THE_GPU)


def test_without_a_gpu_it_is_an_error_with_the_install_command(write, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    done = run("imgmean", "compute", write([encoded(JPEG)]), "--jpeg-decoder", "cuda")
    assert done.returncode == 1
    assert "pip install '.[cuda13]'" in done.stderr


@pytest.mark.gpu
def test_without_nvimagecodec_it_is_an_error_with_the_install_command(write, tmp_path, monkeypatch):
    write_text(
        tmp_path / "sitecustomize.py", ["import sys", "sys.modules['nvidia.nvimgcodec'] = None"]
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    done = run("imgmean", "compute", write([encoded(JPEG)]), "--jpeg-decoder", "cuda")
    assert "nvImageCodec is not installed" in done.stderr
    assert "pip install '.[cuda13]'" in done.stderr


@pytest.mark.gpu
def test_the_command_records_the_decoder_and_prints_nothing_else(write):
    done = run("imgmean", "compute", write([encoded(JPEG)]), "--jpeg-decoder", "cuda", "--json")
    report = json.loads(done.stdout)
    assert (report["options"]["jpeg_decoder"], report["gpu_decoded"]) == ("cuda", 1)
    assert done.stderr == ""
