"""`make faults` runs jobs while it kills workers and the API. It is too slow for `make test`."""

import random
import signal
import sys
import tempfile
import time
from argparse import ArgumentParser
from collections import Counter
from contextlib import closing
from pathlib import Path

from tests.support.clusters import Cluster
from tests.support.databases import write_leveldb, write_lmdb
from tests.support.postgres import Postgres
from tests.support.programs import all_gone, eventually
from tests.support.records import encoded, image_file, noise, png, raw
from tests.support.reference import mean_file

WORKERS = 3


def write_datasets(root):
    """Writes the datasets, and returns the mean file that each should give."""
    images = {
        name: noise(256, 3, 8, 8, seed=seed) for seed, name in enumerate(("raw", "png", "long"))
    }
    write_lmdb(root / "raw", map(raw, images["raw"]))
    write_leveldb(root / "png", map(png, images["png"]))
    # The padding makes this a long job, and the word makes the faulty decoder take five seconds.
    files = (image_file(".png", image) + bytes(400_000) + b"slow" for image in images["long"])
    write_lmdb(root / "long", map(encoded, files))
    return {name: mean_file(each) for name, each in images.items()}


class Havoc:
    def __init__(self, cluster, server, seed):
        self.cluster, self.server, self.random = cluster, server, random.Random(seed)
        self.api, self.workers = cluster.api(), [self.new_worker() for _ in range(WORKERS)]
        self.faults, self.orphans = Counter(), []

    def new_worker(self):
        """Some workers seem to be on another machine, so only heartbeats reveal their death."""
        return self.cluster.worker(
            faults=self.random.choice(["decoder", "decoder", "decoder elsewhere"])
        )

    def strike(self):
        kinds = ["kill worker"] * 5 + ["kill API"] * 2 + ["stop worker", "kill reader"]
        fault = self.random.choice(kinds + ["restart database"] * bool(self.server))
        index = self.random.randrange(WORKERS)
        self.faults[fault] += 1
        if fault == "restart database":
            self.server.stop(), self.server.start()
        elif fault == "kill reader":
            for child in self.workers[index].children():
                if not all_gone([child]) and "popen_loky" in " ".join(child.cmdline()):
                    child.kill()
        elif fault == "kill API":
            self.orphans += self.api.children()
            self.api.stop(signal.SIGKILL)
            self.api = self.cluster.api()
        else:
            self.orphans += self.workers[index].children()
            self.workers[index].stop(signal.SIGKILL if fault == "kill worker" else signal.SIGTERM)
            self.workers[index] = self.new_worker()

    def submit(self, number, source):
        body = {"source": source, "output": f"means/{number}", "cache": number % 5 == 0}
        answer = self.api.post("/v1/jobs", json=body, headers={"Idempotency-Key": str(number)})
        return answer.raise_for_status().json()

    def unfinished(self):
        return sum(self.api.metric("imgmean_jobs", status=each) for each in ("queued", "running"))


def run(cluster, server, count, seed):
    expected, started = write_datasets(cluster.root), time.monotonic()
    (cluster.root / "means").mkdir()
    havoc, jobs = Havoc(cluster, server, seed), []
    sources = havoc.random.choices(list(expected), weights=(4, 4, 2), k=count)
    while len(jobs) < count or (havoc.unfinished() and time.monotonic() - started < count):
        for source in sources[len(jobs) : len(jobs) + havoc.random.randint(3, 10)]:
            jobs.append(havoc.submit(len(jobs), source))
        time.sleep(havoc.random.expovariate(3))
        havoc.strike()

    api, outcomes = havoc.api, Counter()
    for number, (source, job) in enumerate(zip(sources, jobs, strict=True)):
        job, output = api.job(job, wait=60), cluster.root / "means" / str(number)
        if job.get("status") != "succeeded":
            print(job)
            outcomes[{None: "lost", "failed": "failed"}.get(job.get("status"), "stuck")] += 1
        else:
            is_right = api.file(job).content == output.read_bytes() == expected[source]
            outcomes["right" if is_right else "wrong"] += 1
    cluster.wait_until_clean()
    eventually(lambda: all_gone(havoc.orphans))
    print(f"  {dict(outcomes)} in {time.monotonic() - started:.0f} s, after {dict(havoc.faults)}")
    print(f"  {cluster.log().count('worker has gone')} attempts were taken from dead workers")
    return outcomes["right"] == count


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments, passed = parser.parse_args(), True
    with closing(Postgres()) as postgres:
        for store, server in {"SQLite": None, "PostgreSQL": postgres}.items():
            print(store, flush=True)
            url = server.new_database() if server else None
            with tempfile.TemporaryDirectory() as root, Cluster(Path(root), url) as cluster:
                passed &= run(cluster, server, arguments.jobs, arguments.seed)
    sys.exit(not passed)
