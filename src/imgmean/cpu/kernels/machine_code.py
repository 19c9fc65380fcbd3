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
from contextlib import suppress
from io import FileIO
from pathlib import Path
from tempfile import gettempdir

import llvmlite
import llvmlite.binding as llvm
import platformdirs
from xxhash import xxh3_64_digest, xxh3_64_hexdigest

_LOOPS, _COMPILER = (Path(__file__).with_name(name) for name in ("loops.py", "compiler.py"))
_CHECKSUM_BYTES = 8
# The shell ends at once, so the compiler is nobody's child and can outlive a short command.
_IN_THE_BACKGROUND = "/bin/sh", "-c", '"$@" &', "sh"


class MachineCode:
    """The loops' machine code, which stays loaded for as long as this object exists."""

    def __init__(self) -> None:
        # This raises where the system forbids new machine code. LLVM would carry on, and crash.
        mmap.mmap(-1, 1, prot=mmap.PROT_WRITE | mmap.PROT_EXEC).close()
        processor = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
        inputs = _LOOPS.read_bytes(), _COMPILER.read_bytes(), llvmlite.__version__, processor
        name = f"loops-{xxh3_64_hexdigest(ascii(inputs).encode())}"
        try:
            self._path = platformdirs.user_cache_path("imgmean", ensure_exists=True) / name
            _open_private(self._path).close()
        except (OSError, RuntimeError):  # there is no usable cache folder
            self._path = Path(gettempdir(), f"imgmean-{os.geteuid()}-{name}")
        self._has_started_compiler = False

    def load(self) -> bool:
        """Loads the code and returns True, or else sees to it that a compiler is started."""
        with _open_private(self._path) as file:
            if not (code := _checked_code(file)):
                self._start_compiler_once(file)
                return False
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        machine = llvm.Target.from_default_triple().create_target_machine(jit=True)
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()
        return True

    def address_of(self, loop: str) -> int:
        return int(self._engine.get_function_address(loop))

    def _start_compiler_once(self, file: FileIO) -> None:
        """The compiler inherits the file's lock, so no other is started while it runs."""
        if self._has_started_compiler:
            return
        with suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            self._has_started_compiler = True
            if not _checked_code(file):  # another compiler may have just ended
                file.truncate(0)
                with _open_private(self._path.with_suffix(".log")) as log:
                    log.truncate(0)
                    _start_compiler(file.fileno(), log)


def _checked_code(file: FileIO) -> bytes | None:
    content = os.pread(file.fileno(), os.fstat(file.fileno()).st_size, 0)
    checksum, code = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
    return code if checksum == xxh3_64_digest(code) else None


def _open_private(path: Path) -> FileIO:
    """Opens or creates a file. Its contents may be run, so nobody else may have written it."""
    file = FileIO(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600), "r+")
    found = os.fstat(file.fileno())
    if found.st_uid != os.geteuid() or found.st_mode & 0o022 or found.st_nlink != 1:
        file.close()
        raise PermissionError(path)
    return file


def _start_compiler(output: int, log: FileIO) -> None:
    """The compiler sees neither the user's scripts nor their Numba settings."""
    environment = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    packages = str(Path(llvmlite.__file__).parent.parent)
    if packages not in site.getsitepackages():  # the program may have added it to sys.path
        environment["PYTHONPATH"] = f"{os.environ.get('PYTHONPATH', '')}{os.pathsep}{packages}"
    subprocess.run(
        [*_IN_THE_BACKGROUND, sys.executable, "-P", _COMPILER, str(output)],
        cwd=_LOOPS.parent,
        env=environment,
        pass_fds=[output],
        stdin=subprocess.DEVNULL,
        stdout=log,
        stderr=log,
        start_new_session=True,
    )
