"""An API and workers, each a process of its own, on one root, state and database."""

import os
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from tests.support.programs import Service, Worker


class Cluster(ExitStack):
    """With no `url`, it is on SQLite."""

    def __init__(self, root, url=None):
        super().__init__()
        self.root, self.state, self.url = root, root / "state", url
        self.environment = os.environ | ({"IMGMEAN_DATABASE_URL": url} if url else {})
        self._decoded = root / "decoded.log"

    def api(self, *arguments):
        words = self.root, self.state, "--no-worker", *arguments
        return self.enter_context(Service(*words, env=self.environment))

    def worker(self, *arguments, faults="", **settings):
        """`faults` are those of faults/sitecustomize.py."""
        words = self.root, self.state, "--workers", "1", "--device", "cpu", *arguments
        return self.enter_context(Worker(*words, env=self._with(faults), **settings))

    def api_with_worker(self, faults):
        words = self.root, self.state, "--workers", "1"
        return self.enter_context(Service(*words, env=self._with(faults)))

    def held(self):
        """The processes that a faulty decoder has held up."""
        return [int(file.name.removeprefix("held-")) for file in self.root.glob("held-*")]

    def decoded(self):
        """How many records each worker's faulty decoder has counted, by its pid."""
        return Counter(
            map(int, self._decoded.read_text().split() if self._decoded.exists() else ())
        )

    def log(self):
        return self.state.with_suffix(".log").read_text()

    def scratch(self):
        """`os.walk` passes over a folder that is removed meanwhile, where `rglob` would raise."""
        names = (name for _, _, files in os.walk(self.root) for name in files)
        staged = [name for name in names if name.startswith(".imgmean-")]
        return [*(self.state / "work").iterdir(), *staged]

    def _with(self, faults):
        faulty = {"PYTHONPATH": str(Path(__file__).with_name("faults")), "FAULTS": faults}
        return self.environment | faulty if faults else self.environment
