"""Stores a state in the current format: ended, queued and waiting jobs, and schedules."""

import json
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from imgmean_workers.db.migrations import FORMAT_VERSION
from tests.support.clusters import Cluster
from tests.support.databases import write_lmdb
from tests.support.postgres import Postgres, postgres_bin
from tests.support.programs import aged, eventually
from tests.support.records import noise, raw

# The stored states say that their datasets are in this folder.
ROOT = "/data"


def write_datasets(root):
    aged(write_lmdb(root / "train", map(raw, noise(20, 3, 6, 5))))
    aged(write_lmdb(root / "bad", [raw(noise(1, 2, 2)), b"no Datum"]))


def fill(cluster):
    """Fills the state, and returns what the API then says about it."""
    api, worker = cluster.api(), cluster.worker()
    api.submit("train", output="mean", channel_order="rgb"), api.submit("bad")
    for source, paused in (("train", False), ("bad", True)):
        schedule = api.add_schedule(
            source, cron="0 3 1 1 *", timezone="Europe/Paris", on_change=True
        )
        api.post(f"/v1/schedules/{schedule['id']}/run?wait=60")
        api.patch(f"/v1/schedules/{schedule['id']}", json={"paused": paused})
    # Its first run waits for a week, since the dataset is only an hour old.
    settling = {"source": "train", "output": "settled", "on_change": True, "settle_seconds": 604800}
    schedule = api.post("/v1/schedules", json=settling).json()
    eventually(lambda: api.schedule(schedule)["waiting"])
    worker.stop()
    api.post(f"/v1/jobs/{api.submit('train', wait=0)['id']}/cancel")
    api.submit("train", wait=0, output="queued")
    return {name: api.get(f"/v1/{name}").json()["items"] for name in ("jobs", "schedules")}


def store(root, folder, dump, said):
    def without_root(text):
        return (
            text.replace(str(root), ROOT)
            .replace(bytes(root).hex(), ROOT.encode().hex())
            .replace(bytes(root).hex().upper(), ROOT.encode().hex())
        )

    shutil.copytree(root / "state" / "results", folder / "results")
    (folder / "database.sql").write_text(without_root(dump))
    (folder / "said.json").write_text(without_root(json.dumps(said, indent=1)) + "\n")


def sqlite_dump(state):
    with closing(sqlite3.connect(state / "imgmean.sqlite")) as database:
        return "\n".join(database.iterdump()) + "\n"


def postgres_dump(url):
    """Dumps our tables but not DBOS's, so recovery has to queue the queued jobs again."""
    flags = "--inserts", "--no-owner", "--no-comments", "--table=imgmean_*"
    dump = subprocess.check_output([postgres_bin() / "pg_dump", *flags, url], text=True)
    return "".join(line for line in dump.splitlines(True) if line.strip() and line[0] not in "-\\")


if __name__ == "__main__":
    with closing(Postgres()) as server:
        for name, url in {"sqlite": None, "postgres": server.new_database()}.items():
            with tempfile.TemporaryDirectory() as temporary:
                write_datasets(root := Path(temporary))
                with Cluster(root, url) as cluster:
                    said = fill(cluster)
                dump = postgres_dump(url) if url else sqlite_dump(cluster.state)
                folder = Path(__file__).with_name(f"{FORMAT_VERSION}-{name}")
                store(root, folder, dump, said)
                if url:
                    shutil.copyfile(cluster.state / "id", folder / "id")
