"""How worker processes are set up. A command imports this before NumPy, so it stays light."""

import gc
import os
import signal
import sys
import threading
import time
from contextlib import suppress

from imgmean.core.options import MAX_IMAGE_VALUES

# Read when Python, NumPy, OpenCV and loky load.
READER_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",  # one worker a core
    "OPENCV_IO_MAX_IMAGE_PIXELS": str(MAX_IMAGE_VALUES),
    "PYTHONFAULTHANDLER": os.environ.get("PYTHONFAULTHANDLER", ""),  # a crash gets our error
    "LOKY_MAX_MEMORY_LEAK_SIZE": str(2**62),  # the totals of large images are no leak
}


def start_reader(parent: int) -> None:
    import cv2

    import imgmean.engine.scan  # noqa: F401 (now, rather than in the first job)

    gc.set_threshold(100_000)  # or the views of every chunk of small records start a collection
    gc.freeze()  # loky collects after the first task, which in a fork would copy all the imports
    reuse_freed_memory()
    cv2.setNumThreads(1)
    # Decoders print warnings for each image, without its key. Python's own output stays.
    with suppress(OSError), open(os.devnull, "w") as nowhere:
        sys.stderr = os.fdopen(os.dup(2), "w", buffering=1)
        os.dup2(nowhere.fileno(), 2)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def reuse_freed_memory() -> None:
    """Once it has freed a block this large, glibc keeps memory instead of faulting it in afresh."""
    bytes(30 << 20)


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
