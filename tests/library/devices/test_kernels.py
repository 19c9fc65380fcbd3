"""The compiled loops' own edges, and how their machine code is kept."""

import os
import subprocess
import sys

import numpy as np
import pytest

from imgmean.cpu import kernels
from tests.support.records import noise, pixel_field

SUM_ONE_IMAGE = """import imgmean, numpy
print(imgmean.compute(numpy.full((1, 1, 200, 200), 7, "u1")).mean.max())"""


@pytest.mark.parametrize("values", [1, 2, 3, 4, 5, 63, 64, 67, 1030])
def test_floats_are_untagged_at_any_alignment_and_every_tag_is_checked(values):
    expected, found = noise(3, values, dtype=np.float32), np.empty((3, values), np.float32)
    rows = b"".join(b"?" + pixel_field(row, packed=False) for row in expected)
    fields = np.frombuffer(rows, np.uint8).reshape(3, -1).copy()[:, 1:]
    assert kernels.untag_floats(fields, found)
    assert found.tobytes() == expected.tobytes()
    for tag in range(0, 5 * values, 5):
        fields[1, tag] ^= 1 << tag % 8
        assert not kernels.untag_floats(list(fields), found)
        fields[1, tag] ^= 1 << tag % 8


@pytest.mark.parametrize("image", [noise(9), noise(20)[::2], noise(10, dtype=np.uint16)])
def test_a_loop_is_never_given_memory_that_is_not_the_images(image):
    with pytest.raises(TypeError, match="10 dense values of uint8"):
        kernels.add_bytes([image], np.zeros(10, np.int32), 1)


def sum_with_cache(folder, **variables):
    environment = os.environ | {"XDG_CACHE_HOME": str(folder), **variables}
    command = [sys.executable, "-c", SUM_ONE_IMAGE]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_the_code_is_kept_and_used_only_while_it_is_whole_and_private(tmp_path):
    assert sum_with_cache(tmp_path, NUMBA_DISABLE_JIT="1").stdout == "7.0\n"
    [file] = (tmp_path / "imgmean").iterdir()
    whole = file.read_bytes()

    (tmp_path / "numba.py").write_text("raise ImportError('it is broken')")
    without_numba = {"PYTHONPATH": str(tmp_path)}
    assert sum_with_cache(tmp_path, **without_numba).stdout == "7.0\n"
    file.chmod(0o660)
    refusal = "could not compile our loops: ImportError: it is broken"
    assert refusal in sum_with_cache(tmp_path, **without_numba).stderr

    file.chmod(0o600)
    file.write_bytes(whole[:-100])
    assert sum_with_cache(tmp_path).stdout == "7.0\n"
    assert sum_with_cache(tmp_path, **without_numba).stdout == "7.0\n"


def test_the_users_modules_and_their_output_stay_out_of_the_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "coverage.py").write_text("raise SystemExit('Numba imports one of this name')")
    (site := tmp_path / "site").mkdir()
    (site / "sitecustomize.py").write_text("print('hello')")
    assert sum_with_cache(tmp_path / "cache", PYTHONPATH=str(site)).stdout == "hello\n7.0\n"


def test_without_a_place_for_the_cache_it_still_runs(tmp_path):
    (tmp_path / "file").touch()
    assert sum_with_cache(tmp_path / "file").stdout == "7.0\n"
