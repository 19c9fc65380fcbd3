"""A real GPU's memory, as others who share the GPU see it."""

import subprocess
import sys
import threading
from contextlib import contextmanager

_FILL = """
import cupy, sys
taken = cupy.cuda.runtime.malloc(cupy.cuda.runtime.memGetInfo()[0] - (64 << 20))
print(flush=True)
sys.stdin.read()
"""


def used_bytes():
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits", "-i", "0"]
    return int(subprocess.check_output(query)) << 20


@contextmanager
def watching_memory():
    """Gives a list that grows by how many more bytes are in use than at the start."""
    before, samples, done = used_bytes(), [], threading.Event()

    def watch():
        while not done.is_set():
            samples.append(used_bytes() - before)

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield samples
    finally:
        done.set()
        watcher.join()


@contextmanager
def full_gpu():
    """As a training run leaves it."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", _FILL], **pipes) as training:
        assert training.stdout.readline()
        yield
