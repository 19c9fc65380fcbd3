"""Gets the compiled loops into this process.

Numba takes a second to load even what it has cached, which is longer than most runs. So a process
of its own compiles them, once for each user and processor, and LLVM alone loads the result.
"""

import fcntl
import os
import site
import subprocess
import sys
from io import FileIO
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import platformdirs
from xxhash import xxh3_64_digest, xxh3_64_hexdigest

from imgmean.core.errors import CompilerError

_LOOPS = Path(__file__).with_name("loops.py")
_CHECKSUM_BYTES = 8

_engines: list[Any] = []  # an engine's machine code is freed with the engine


def address_of(loop: str) -> int:
    if not _engines:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        machine = llvm.Target.from_default_triple().create_target_machine(jit=True)
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        engine.add_object_file(llvm.ObjectFileRef.from_data(_object_code()))
        engine.finalize_object()
        _engines.append(engine)
    return int(_engines[0].get_function_address(loop))


def _object_code() -> bytes:
    processor = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    name = xxh3_64_hexdigest(ascii((_LOOPS.read_bytes(), llvmlite.__version__, processor)).encode())
    try:
        with _open_private(f"loops-{name}") as file:
            return _read_or_compile(file)
    except (OSError, RuntimeError, CompilerError):  # the cache folder is missing or full
        pass
    try:
        with TemporaryFile(buffering=0) as file:
            return _read_or_compile(file)
    except OSError as error:
        raise CompilerError.of(error) from error


def _open_private(name: str) -> FileIO:
    """Opens a file in the user's cache.

    Its contents will be run, so nobody else may have written it.
    """
    folder = platformdirs.user_cache_path("imgmean", ensure_exists=True)
    file = FileIO(os.open(folder / name, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600), "r+")
    found = os.fstat(file.fileno())
    if found.st_uid != os.geteuid() or found.st_mode & 0o022 or found.st_nlink != 1:
        file.close()
        raise PermissionError(name)
    return file


def _read_or_compile(file: FileIO) -> bytes:
    fcntl.flock(file, fcntl.LOCK_EX)  # one reader compiles while the others wait
    try:
        if code := _checked_code(file):
            return code
        file.seek(0)
        file.truncate()
        *_, last_words = "it was killed", *_compile_into(file).strip().splitlines()
        if code := _checked_code(file):
            return code
        raise CompilerError.of(last_words)
    finally:
        fcntl.flock(file, fcntl.LOCK_UN)  # otherwise a process forked meanwhile would keep the lock


def _checked_code(file: FileIO) -> bytes | None:
    file.seek(0)
    checksum, code = file.read(_CHECKSUM_BYTES), file.read()
    return code if checksum == xxh3_64_digest(code) else None


def _compile_into(file: FileIO) -> str:
    """Runs the compiler and returns its stderr.

    The compiler sees neither the user's scripts nor their Numba settings.
    """
    environment = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    packages = str(Path(llvmlite.__file__).parent.parent)
    if packages not in site.getsitepackages():  # the program may have added it to sys.path
        environment["PYTHONPATH"] = f"{os.environ.get('PYTHONPATH', '')}{os.pathsep}{packages}"
    return subprocess.run(
        [sys.executable, "-P", _LOOPS, str(file.fileno())],
        cwd=_LOOPS.parent,
        env=environment,
        pass_fds=[file.fileno()],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
    ).stderr
