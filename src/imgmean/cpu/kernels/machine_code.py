"""Gets the compiled loops into this process.

Numba takes a second to load even what it has cached, which is longer than most runs. So a process
of its own compiles them, once for each user and processor, and LLVM alone loads the result. Nothing
waits for that process.
"""

import fcntl
import mmap
import os
import site
import subprocess
import sys
from contextlib import ExitStack, suppress
from io import FileIO
from pathlib import Path
from tempfile import TemporaryFile

import llvmlite
import llvmlite.binding as llvm
import platformdirs
from xxhash import xxh3_64_digest, xxh3_64_hexdigest

_LOOPS, _COMPILER = (Path(__file__).with_name(name) for name in ("loops.py", "compiler.py"))
_CHECKSUM_BYTES = 8
_LOG = "compiler.log"
# The shell ends at once, so the compiler is nobody's child and can outlive a short command.
_IN_THE_BACKGROUND = "/bin/sh", "-c", '"$@" &', "sh"


class MachineCode:
    """The loops' machine code, which stays loaded for as long as this object exists."""

    def __init__(self) -> None:
        # This raises where the system forbids new machine code. LLVM would carry on, and crash.
        mmap.mmap(-1, 1, prot=mmap.PROT_WRITE | mmap.PROT_EXEC).close()
        processor = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
        inputs = _LOOPS.read_bytes(), _COMPILER.read_bytes(), llvmlite.__version__, processor
        try:
            self._file = _open_private(f"loops-{xxh3_64_hexdigest(ascii(inputs).encode())}")
        except (OSError, RuntimeError):  # there is no usable cache folder
            self._file = TemporaryFile(buffering=0)  # noqa: SIM115
        self._has_started_compiler = False

    def load(self) -> bool:
        """Loads the code and returns True, or else sees to it that a compiler is started."""
        if not (code := self._checked_code()):
            self._start_compiler_once()
            return False
        self._file.close()
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        machine = llvm.Target.from_default_triple().create_target_machine(jit=True)
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        return True

    def address_of(self, loop: str) -> int:
        return int(self._engine.get_function_address(loop))

    def _checked_code(self) -> bytes | None:
        descriptor = self._file.fileno()
        content = os.pread(descriptor, os.fstat(descriptor).st_size, 0)
        checksum, code = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        return code if checksum == xxh3_64_digest(code) else None

    def _start_compiler_once(self) -> None:
        """The lock lasts until the compiler and this process have both closed the file.

        So a compiler that fails is not started again by each of a pool's readers.
        """
        if self._has_started_compiler:
            return
        with suppress(BlockingIOError):
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._has_started_compiler = True
            if not self._checked_code():  # another compiler may have just ended
                self._file.truncate(0)
                _start_compiler(self._file.fileno())


def _open_private(name: str) -> FileIO:
    """Opens a file in the user's cache.

    Its contents may be run, so nobody else may have written it.
    """
    folder = platformdirs.user_cache_path("imgmean", ensure_exists=True)
    file = FileIO(os.open(folder / name, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600), "r+")
    found = os.fstat(file.fileno())
    if found.st_uid != os.geteuid() or found.st_mode & 0o022 or found.st_nlink != 1:
        file.close()
        raise PermissionError(name)
    return file


def _start_compiler(output: int) -> None:
    """The compiler sees neither the user's scripts nor their Numba settings."""
    environment = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    packages = str(Path(llvmlite.__file__).parent.parent)
    if packages not in site.getsitepackages():  # the program may have added it to sys.path
        environment["PYTHONPATH"] = f"{os.environ.get('PYTHONPATH', '')}{os.pathsep}{packages}"
    with ExitStack() as stack:
        log = None
        with suppress(OSError, RuntimeError):
            log = stack.enter_context(_open_private(_LOG))
            log.truncate(0)
        subprocess.run(
            [*_IN_THE_BACKGROUND, sys.executable, "-P", _COMPILER, str(output)],
            cwd=_LOOPS.parent,
            env=environment,
            pass_fds=[output],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=log or subprocess.DEVNULL,
            start_new_session=True,
        )
