"""A program that compiles `loops.py`, and writes a checksum and the code to a file descriptor."""

import os
import runpy
import signal
import sys
from pathlib import Path

import llvmlite.binding as llvm
from xxhash import xxh3_64_digest

_MAX_SECONDS = 300


def _object_code() -> bytes:
    """Returns object code for this processor, with each loop under its Python name."""
    module = llvm.parse_assembly("")
    for loop in runpy.run_path(str(Path(__file__).with_name("loops.py")))["LOOPS"]:
        part = llvm.parse_assembly(loop.inspect_llvm())
        part.get_function(loop.native_name).name = loop.__name__
        module.link_in(part)
    needs = [each.name for each in module.functions if each.is_declaration]
    if needs := [name for name in needs if not name.startswith("llvm.")]:
        sys.exit(f"the loops would need {', '.join(needs)}")
    machine = llvm.Target.from_default_triple().create_target_machine(
        llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten(), opt=3, jit=True
    )
    return bytes(machine.emit_object(module))


if __name__ == "__main__":
    # Nobody watches this process, so the alarm ends it if Numba hangs.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(_MAX_SECONDS)
    os.nice(5)  # the job that wants the loops is running meanwhile
    code = _object_code()
    with open(int(sys.argv[1]), "wb") as file:
        file.write(xxh3_64_digest(code) + code)
