"""The compiler never changes a result and never delays one, whatever becomes of it."""

import fcntl
import os
import signal
import subprocess
import sys
from subprocess import PIPE

import numpy as np
import platformdirs
import pytest

import imgmean
from tests.support.databases import write_lmdb
from tests.support.loops import compiled_loops
from tests.support.programs import eventually
from tests.support.records import noise, raw
from tests.support.reference import assert_result

# Any work is worth the loops here, so that small datasets ask for them.
COMPUTE = """import sys, imgmean
from imgmean.cpu import kernels
kernels.WORTH_LOADING_BYTES = 0
for path in sys.argv[1:]:
    result = imgmean.compute(path, workers=0)
    print(result.mean.tobytes().hex(), result.channel_std)
print(kernels.are_ready(0))"""
WAIT = "from imgmean.cpu import kernels; print(kernels.wait_until_ready(100))"
ASK = "from imgmean.cpu import kernels; print(kernels.wait_until_ready(0))"
BROKEN = "raise ImportError('it is broken')"


def run(script, cache, *arguments, **variables):
    environment = os.environ | {"XDG_CACHE_HOME": str(cache), **variables}
    command = [sys.executable, "-c", script, *arguments]
    ended = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")
    return ended.stdout.splitlines()


def with_module(folder, name, text):
    (folder / "site").mkdir(exist_ok=True)
    (folder / "site" / f"{name}.py").write_text(text)
    return {"PYTHONPATH": str(folder / "site")}


def wait_for_the_compiler(cache):
    [path] = (cache / "imgmean").glob("loops-*[!g]")
    with path.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
    return path


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    """Each database, with the line that the compiled loops give for it."""
    lines = {}
    for dtype in (np.uint8, np.float32):
        images = noise(30, 3, 70, 70, dtype=dtype)
        path = write_lmdb(tmp_path_factory.mktemp("loops") / "train", map(raw, images))
        with compiled_loops(True):
            result = imgmean.compute(path, workers=0)
        assert_result(result, images)
        lines[path] = f"{result.mean.tobytes().hex()} {result.channel_std}"
    return lines


@pytest.mark.parametrize(
    ("module", "text"),
    [("numba", BROKEN), ("numba", "import os; os.abort()"), ("llvmlite", "raise OSError")],
)
def test_a_broken_or_absent_compiler_changes_no_byte(tmp_path, datasets, module, text):
    found = run(COMPUTE, tmp_path, *datasets, **with_module(tmp_path, module, text))
    assert found == [*datasets.values(), "False"]


def test_a_system_that_forbids_new_machine_code_changes_no_byte(datasets):
    # systemd's MemoryDenyWriteExecute makes this call, which Linux has had since 6.3.
    forbid = "import ctypes; print(ctypes.CDLL(None).prctl(65, 1, 0, 0, 0))\n"
    status, *found = run(forbid + COMPUTE, platformdirs.user_cache_dir(), *datasets)
    if status != "0":
        pytest.skip("this kernel cannot forbid it")
    assert found == [*datasets.values(), "False"]


def test_nothing_waits_for_a_compiler_that_hangs_or_starts_a_second(tmp_path, datasets):
    ids = tmp_path / "ids"
    hang = (
        f"import os, time; print(os.getpid(), file=open('{ids}', 'a'), flush=True); time.sleep(200)"
    )
    hanging = with_module(tmp_path, "numba", hang)
    assert run(COMPUTE, tmp_path, *datasets, **hanging) == [*datasets.values(), "False"]
    compiler = int(eventually(lambda: ids.exists() and ids.read_text()))
    assert run(COMPUTE, tmp_path, *datasets, **hanging) == [*datasets.values(), "False"]
    os.kill(compiler, signal.SIGALRM)  # as its own alarm would, minutes later
    wait_for_the_compiler(tmp_path)
    assert ids.read_text().split() == [str(compiler)]


def test_a_small_job_does_not_even_load_the_compiler(tmp_path, datasets):
    script = "import sys, imgmean; imgmean.compute(sys.argv[1], workers=0); print(*sys.modules)"
    for path in datasets:
        assert "llvmlite" not in run(script, tmp_path, path)[0].split()


def test_the_code_is_kept_and_used_only_while_it_is_whole_and_private(tmp_path):
    # The compiler outlives the program that started it.
    assert run(ASK, tmp_path, NUMBA_DISABLE_JIT="1") == ["False"]
    file, without_numba = wait_for_the_compiler(tmp_path), with_module(tmp_path, "numba", BROKEN)
    assert run(ASK, tmp_path, **without_numba) == ["True"]

    file.chmod(0o660)
    assert run(ASK, tmp_path, **without_numba, TMPDIR=str(tmp_path)) == ["False"]
    [log] = tmp_path.glob("imgmean-*.log")
    eventually(lambda: "it is broken" in log.read_text())

    file.chmod(0o600)
    file.write_bytes(file.read_bytes()[:-100])
    assert run(ASK, tmp_path) == ["False"]
    wait_for_the_compiler(tmp_path)
    assert run(ASK, tmp_path, **without_numba) == ["True"]


def test_it_compiles_without_a_cache_and_beside_the_users_modules(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "coverage.py").write_text("raise SystemExit('Numba imports one of this name')")
    greeting = with_module(tmp_path, "sitecustomize", "print('hello')")
    assert run(WAIT, tmp_path / "coverage.py", **greeting, TMPDIR=str(tmp_path)) == [
        "hello",
        "True",
    ]


def test_a_process_whose_compiler_has_died_leaves_the_file_to_others(tmp_path):
    command = [sys.executable, "-uc", f"{ASK}; input()"]
    environment = (
        os.environ | {"XDG_CACHE_HOME": str(tmp_path)} | with_module(tmp_path, "numba", BROKEN)
    )
    with subprocess.Popen(command, env=environment, stdin=PIPE, stdout=PIPE, text=True) as process:
        assert process.stdout.readline() == "False\n"
        wait_for_the_compiler(tmp_path)
        assert process.poll() is None
        process.communicate("\n")
