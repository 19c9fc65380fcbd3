"""Runs our commands and our service as their users run them."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

BIN = Path(sys.executable).parent


def run(*words, **settings):
    """`words[0]` is one of our commands, or a path."""
    command = [BIN / words[0], *map(str, words[1:])]
    return subprocess.run(command, capture_output=True, text=True, **{"timeout": 120, **settings})


def eventually(condition, seconds=120):
    """Waits for the condition to hold. The limit is generous, since only a failure reaches it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition did not come true in time."
        time.sleep(0.02)
    return value


def aged(path, seconds=3600):
    """Sets the dataset's last write to this many seconds ago, and returns its path."""
    then = time.time() - seconds
    for file in (path, *path.rglob("*")):
        os.utime(file, (then, then))
    return path


def all_gone(processes):
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(is_gone, processes))


class Program:
    """One of our long-running commands. It is ready once it has printed its banner."""

    def start(self, root, state, words, program=BIN / "imgmean", **settings):
        self.root, self.state = root, state
        self.log = state.with_suffix(".log")
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [program, *map(str, words), "--state", state],
                cwd=root,
                stdout=subprocess.PIPE,
                stderr=log,
                **settings,
            )
        self.banner = self.process.stdout.read1().decode()  # The banner is written in one piece.
        assert self.banner, self.log.read_text()

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.send_signal(signal.SIGCONT)
        self.process.stdout.close()
        return self.process.wait(120)


class Worker(Program):
    def __init__(self, root, state, *arguments, **settings):
        self.start(root, state, ["worker", *arguments], **settings)
        self.id = self.banner.split()[2]

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()


class Service(Program, httpx.Client):
    """`imgmean serve` on a free port, and a client that has its token."""

    def __init__(self, root, state, *arguments, **settings):
        self.start(root, state, ["serve", "--port", "0", *arguments], **settings)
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

    def workers(self):
        return self.get("/v1/workers").json()["items"]

    def add_schedule(self, source, **fields):
        """Creates a schedule, and returns it once its first run has ended."""
        answer = self.post("/v1/schedules", json={"source": str(source), **fields})
        assert answer.status_code == 201, answer.text
        self.runs(answer.json(), at_least=1)
        return self.schedule(answer.json())

    def schedule(self, schedule):
        return self.get(f"/v1/schedules/{schedule['id']}").json()

    @contextmanager
    def pausing(self, schedule):
        """Pauses the schedule during the block, so that it cannot see half of a write."""
        url = f"/v1/schedules/{schedule['id']}"
        self.patch(url, json={"paused": True}).raise_for_status()
        yield
        self.patch(url, json={"paused": False}).raise_for_status()

    def runs(self, schedule, at_least=0):
        """Returns the runs that have ended, oldest first, once there are `at_least` of them."""

        def ended():
            jobs = self.get(f"/v1/schedules/{schedule['id']}/jobs?limit=1000").json()["items"]
            return [job for job in reversed(jobs) if job["finished_at"]]

        eventually(lambda: len(ended()) >= at_least)
        return ended()

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        [value] = (
            s.value for s in samples if s.name == name and s.labels.items() >= labels.items()
        )
        return value

    def __exit__(self, *exception):
        super().__exit__(*exception)
        self.stop()


def assert_problem(answer, status, code):
    assert (answer.status_code, answer.json()["code"]) == (status, code), answer.text
    assert answer.headers["content-type"] == "application/problem+json"
    assert answer.json()["status"] == status
