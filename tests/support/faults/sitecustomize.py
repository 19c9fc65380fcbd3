"""Faults for the processes of a worker that has this folder on its PYTHONPATH."""

import os
import signal
import socket
import time

faults = os.environ.get("FAULTS", "").split()

if "elsewhere" in faults:  # so only its silence tells of its death
    socket.gethostname = lambda: "elsewhere"

if "decoder" in faults:
    import cv2

    decode = cv2.imdecode

    def faulty_decode(data, flags):
        """A PNG may end in a word that says what to do."""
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
        return decode(data, flags)

    cv2.imdecode = faulty_decode

if "freeze" in faults:
    replace = os.replace

    def freeze_first(staged, path):
        """After the job was seen to be wanted, and just before its file appears."""
        if os.path.basename(path) == "mean" and "freeze" in faults:
            faults.remove("freeze")
            signal.raise_signal(signal.SIGSTOP)
        return replace(staged, path)

    os.replace = freeze_first
