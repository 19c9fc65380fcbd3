"""An API and workers, each a process of its own, on one root, state and database."""

import os
from contextlib import ExitStack

from tests.support.programs import Service, Worker


class Cluster(ExitStack):
    """With no `url`, it is on SQLite."""

    def __init__(self, root, url=None):
        super().__init__()
        self.root, self.state, self.url = root, root / "state", url
        self.environment = os.environ | ({"IMGMEAN_DATABASE_URL": url} if url else {})

    def api(self, *arguments):
        words = self.root, self.state, "--no-worker", *arguments
        return self.enter_context(Service(*words, env=self.environment))

    def worker(self, *arguments, **settings):
        words = self.root, self.state, "--workers", "1", "--device", "cpu", *arguments
        return self.enter_context(Worker(*words, **{"env": self.environment, **settings}))

    def log(self):
        return self.state.with_suffix(".log").read_text()

    def scratch(self):
        return [*(self.state / "work").iterdir(), *self.root.rglob(".imgmean-*")]
