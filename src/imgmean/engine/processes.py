"""Sets up reader processes. A command imports this before NumPy, so it must stay light."""

import gc
import os
import signal
import sys
import threading
import time
from contextlib import suppress

from imgmean.core.options import MAX_IMAGE_VALUES

# Python, NumPy, OpenCV and loky read these variables when they load.
READER_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",  # there is already one reader per core
    "OPENCV_IO_MAX_IMAGE_PIXELS": str(MAX_IMAGE_VALUES),
    "PYTHONFAULTHANDLER": os.environ.get("PYTHONFAULTHANDLER", ""),  # we report crashes ourselves
    "LOKY_MAX_MEMORY_LEAK_SIZE": str(2**62),  # loky would take the sums of large images for a leak
}


def start_reader(parent: int) -> None:
    import cv2

    import imgmean.engine.scan  # noqa: F401 (now, rather than in the first job)

    gc.set_threshold(100_000)  # otherwise every batch of small records triggers a collection
    # loky collects after the first task, which would copy all of a forked reader's imports.
    gc.freeze()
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
    """Allocates and frees a large block.

    After that, glibc keeps freed memory instead of faulting it in afresh.
    """
    bytes(30 << 20)


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
