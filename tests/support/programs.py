"""Our commands and our service, run as their users run them."""

import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx
import psutil

BIN = Path(sys.executable).parent


def run(*words, **settings):
    """`words[0]` is one of our commands, or a path."""
    command = [BIN / words[0], *map(str, words[1:])]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **settings)


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return value


def all_gone(processes):
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(is_gone, processes))


class Service(httpx.Client):
    """`imgmean serve` on a free port, and a client that has its token."""

    def __init__(self, root, state, *arguments, program=BIN / "imgmean", **settings):
        self.root, self.state = root, state
        self.log = state.with_suffix(".log")
        command = [program, "serve", "--port", "0", "--state", state, *arguments]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                command, cwd=root, stdout=subprocess.PIPE, stderr=log, **settings
            )
        self.banner = self.process.stdout.read1().decode()  # it is written in one piece
        assert self.banner, self.log.read_text()
        header = state / "auth-header"
        headers = dict([header.read_text().strip().split(": ")]) if header.exists() else {}
        super().__init__(
            base_url=re.search(r"http://\S+", self.banner)[0], headers=headers, timeout=90
        )

    def submit(self, source, wait=60, **fields):
        answer = self.post(f"/v1/jobs?wait={wait}", json={"source": str(source), **fields})
        assert answer.status_code == 202, answer.text
        return answer.json()

    def job(self, job, wait=0):
        return self.get(f"/v1/jobs/{job['id']}?wait={wait}").json()

    def file(self, job, name="mean.binaryproto"):
        return self.get(f"/v1/jobs/{job['id']}/files/{name}")

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.stdout.close()
        return self.process.wait(30)

    def __exit__(self, *exception):
        super().__exit__(*exception)
        self.stop()
