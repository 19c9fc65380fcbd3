"""Runs an API and workers as separate processes, with one root, state folder and database."""

import os
import sqlite3
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import psycopg

from tests.support.programs import Service, Worker, eventually


class Cluster(ExitStack):
    """Without a `url`, the cluster uses SQLite."""

    def __init__(self, root, url=None):
        super().__init__()
        self.root, self.state, self.url = root, root / "state", url
        self.environment = os.environ | ({"IMGMEAN_DATABASE_URL": url} if url else {})
        self._decoded = root / "decoded.log"

    def api(self, *arguments):
        words = self.root, self.state, "--no-worker", *arguments
        return self.enter_context(Service(*words, env=self.environment))

    def worker(self, *arguments, faults="", **settings):
        """`faults` names faults from faults/sitecustomize.py."""
        words = self.root, self.state, "--workers", "1", "--device", "cpu", *arguments
        return self.enter_context(Worker(*words, env=self._with(faults), **settings))

    def api_with_worker(self, faults, *arguments):
        words = self.root, self.state, "--workers", "1", *arguments
        return self.enter_context(Service(*words, env=self._with(faults)))

    def held(self):
        """Returns the ids of the reader processes that the faulty decoder has held up."""
        return [int(file.name.removeprefix("held-")) for file in self.root.glob("held-*")]

    def decoded(self):
        """Returns how many records the faulty decoder has counted, for each worker's pid."""
        return Counter(
            map(int, self._decoded.read_text().split() if self._decoded.exists() else ())
        )

    def listings(self):
        """Returns the pid of each process that the fault `listing` saw list the dataset."""
        return list(map(int, (self.root / "listed.log").read_text().split()))

    def log(self):
        return self.state.with_suffix(".log").read_text()

    def execute(self, statement):
        """Changes the database behind the service's back."""
        file = self.state / "imgmean.sqlite"
        database = psycopg.connect(self.url) if self.url else sqlite3.connect(file, timeout=60)
        with closing(database):
            database.execute(statement)
            database.commit()

    def wait_until_clean(self):
        """Waits for work folders and staged files to go. A job has ended before they do."""
        eventually(lambda: not self._leftovers())

    def _leftovers(self):
        # `os.walk` skips a folder that is removed meanwhile, where `rglob` would raise.
        names = (name for _, _, files in os.walk(self.root) for name in files)
        staged = [name for name in names if name.startswith(".imgmean-")]
        return [*(self.state / "work").iterdir(), *staged]

    def _with(self, faults):
        faulty = {"PYTHONPATH": str(Path(__file__).with_name("faults")), "FAULTS": faults}
        return self.environment | faulty if faults else self.environment
