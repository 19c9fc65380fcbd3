"""Gets the compiled loops into this process.

Numba takes a second to load even what it has cached, which is longer than most runs. So a process
of its own compiles them, once for each user and processor, and LLVM alone loads the result.
"""

import fcntl
import os
import subprocess
import sys
from contextlib import ExitStack, suppress
from io import FileIO
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import platformdirs
from xxhash import xxh3_64_digest, xxh3_64_hexdigest

from imgmean.errors import CompilerError

_LOOPS = Path(__file__).with_name("loops.py")
_CHECKSUM_BYTES = 8

_engines: list[Any] = []  # their code lives as long as they do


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
    with ExitStack() as closing:
        file = None
        with suppress(OSError):  # without a cache, each process compiles for itself
            file = closing.enter_context(_open_private(f"loops-{name}"))
            fcntl.flock(file, fcntl.LOCK_EX)  # one worker compiles while the others wait
            checksum, code = file.read(_CHECKSUM_BYTES), file.read()
            if checksum == xxh3_64_digest(code):
                return code
        code = _compile()
        with suppress(OSError):
            if file:
                file.seek(0)
                file.truncate()
                file.write(xxh3_64_digest(code) + code)
        return code


def _open_private(name: str) -> FileIO:
    """What it holds will be run, so no one else may have written it."""
    folder = platformdirs.user_cache_path("imgmean", ensure_exists=True)
    file = FileIO(os.open(folder / name, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600), "r+")
    found = os.fstat(file.fileno())
    if found.st_uid != os.geteuid() or found.st_mode & 0o022 or found.st_nlink != 1:
        file.close()
        raise PermissionError(name)
    return file


def _compile() -> bytes:
    # The user's settings for Numba are meant for other code.
    environment = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
    done = subprocess.run(
        [sys.executable, "-P", _LOOPS], cwd=_LOOPS.parent, env=environment, capture_output=True
    )
    if done.returncode:
        *_, cause = "it was killed", *done.stderr.decode(errors="replace").strip().splitlines()
        raise CompilerError(f"Numba could not compile our loops: {cause}.\nInstall imgmean again.")
    return done.stdout
