"""Injects the faults that $FAULTS names, if this folder is on a worker's PYTHONPATH."""

import os
import signal
import socket
import time

faults = os.environ.get("FAULTS", "").split()

if "elsewhere" in faults:  # Only missed heartbeats can then reveal the worker's death.
    socket.gethostname = lambda: "elsewhere"

if "decoder" in faults:
    import cv2

    decode = cv2.imdecode

    def faulty_decode(data, flags):
        """A word after the end of a PNG picks the fault."""
        ending = data[-8:].tobytes()
        if ending.endswith(b"crash"):
            signal.raise_signal(signal.SIGSEGV)
        if ending.endswith(b"count"):
            with open("decoded.log", "a") as log:
                log.write(f"{os.getppid()}\n")
        while ending.endswith(b"hold") and os.path.exists("hold"):
            open(f"held-{os.getpid()}", "w").close()
            time.sleep(0.02)
        if ending.endswith(b"slow"):
            time.sleep(0.02)
        if ending.endswith(b"crawl"):
            time.sleep(0.1)
        return decode(data, flags)

    cv2.imdecode = faulty_decode

if "listing" in faults:
    stat = os.stat

    def watched_stat(path, **settings):
        """Logs each stat of `last.png`, and holds it up for as long as the file `hold` exists."""
        if str(path).endswith("last.png"):
            with open("listed.log", "a") as log:
                log.write(f"{os.getpid()}\n")
            while os.path.exists("hold"):
                time.sleep(0.02)
        return stat(path, **settings)

    os.stat = watched_stat

if "freeze" in faults:
    replace = os.replace

    def freeze_first(staged, path):
        """Freezes the worker after it has locked the job, just before the output appears."""
        if os.path.basename(path) == "mean" and "freeze" in faults:
            faults.remove("freeze")
            signal.raise_signal(signal.SIGSTOP)
        return replace(staged, path)

    os.replace = freeze_first
