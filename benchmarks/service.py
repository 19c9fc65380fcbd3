"""Measures the service: recomputing, watching, using several workers, recovering, and answering."""

import os
import shutil
import signal
import statistics
import threading
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import lmdb
import psutil
import sqlalchemy as sa

import imgmean
from benchmarks.datasets import STANDARD
from benchmarks.timing import print_heading, print_row, race, timed
from imgmean_workers.db.database import Database, postgres_url
from imgmean_workers.db.state_folder import StateFolder
from imgmean_workers.db.tables import jobs
from tests.support.clusters import Cluster
from tests.support.postgres import Postgres
from tests.support.programs import Program, Service, aged, eventually

_DATASETS = {dataset.name: dataset for dataset in STANDARD}
_JPEG = replace(_DATASETS["jpeg"], records=50_000)
_TINY = replace(_DATASETS["cifar"], labels=1000, name="tiny", records=5000)


def run(folder: Path, scale: float, rounds: int, only: list[str]) -> None:
    print_heading(["what", "measured"])
    for name in only:
        PARTS[name](folder, scale, rounds)


def recomputing(folder: Path, scale: float, rounds: int) -> None:
    with TemporaryDirectory(dir=folder) as name:
        root = Path(name)
        path = shutil.copytree(_JPEG.build(folder, scale), root / "jpeg")
        with Service(root, root / "state") as service:

            def first() -> float:
                shutil.rmtree(service.state / "cache", ignore_errors=True)
                return timed(partial(_succeed, service, path))()

            def again() -> float:
                _append_a_hundredth(path)
                return timed(partial(_succeed, service, path))()

            uncached = timed(partial(_succeed, service, path, cache=False))
            seconds = race({"uncached": uncached, "first": first, "again": again}, rounds)
    plain, cold, warm = seconds.values()
    print_row(
        [
            "first run, without and with the cache",
            f"{plain:.2f} s, {cold:.2f} s: {cold / plain - 1:+.1%}",
        ]
    )
    print_row(["after 1% is appended", f"{warm:.2f} s: {cold / warm:.1f} times faster"])


def watching(folder: Path, scale: float, rounds: int) -> None:
    tiny = _TINY.build(folder, 0.002)
    with (
        TemporaryDirectory(dir=folder) as name,
        Service(root := Path(name), root / "state") as service,
    ):
        _succeed(service, shutil.copytree(tiny, root / "first"))
        idle = _cores_used(service)
        print_row(["an idle service", f"{idle:.1%} of a core"])
        paths = [aged(shutil.copytree(tiny, root / str(index))) for index in range(200)]
        for settle in (60, 1):
            made = [
                service.add_schedule(path, on_change=True, settle_seconds=settle) for path in paths
            ]
            time.sleep(5)
            more = _cores_used(service) - idle
            print_row(
                [f"200 idle schedules, settle_seconds {settle}", f"{more:.1%} of a core more"]
            )
            for schedule in made:
                service.delete(f"/v1/schedules/{schedule['id']}")


def sharing(folder: Path, scale: float, rounds: int) -> None:
    path, cores = _JPEG.build(folder, scale), sorted(os.sched_getaffinity(0))
    warm_up = _JPEG.build(folder, 0.1)
    with _cluster(folder, on_postgres=True) as cluster:
        api = cluster.api("--root", folder)

        def on(count: int) -> float:
            workers = [
                cluster.worker(
                    "--root", folder, preexec_fn=partial(os.sched_setaffinity, 0, [core])
                )
                for core in cores[:count]
            ]
            _succeed(api, warm_up, cache=False)
            seconds = timed(partial(_succeed, api, path, cache=False))()
            for worker in workers:
                worker.stop()
            return seconds

        contenders = {f"{count} workers": partial(on, count) for count in (1, 2)}
        for count in (1, 2):
            contenders[f"{count} processes"] = timed(partial(imgmean.compute, path, workers=count))
        one, two, alone, both = race(contenders, rounds).values()
    print_row(["one one-core worker, and two", f"{one:.2f} s, {two:.2f} s: {one / two:.2f} times"])
    print_row(
        [
            "the library, on one core and two",
            f"{alone:.2f} s, {both:.2f} s: {alone / both:.2f} times",
        ]
    )


def recovering(folder: Path, scale: float, rounds: int) -> None:
    path = _JPEG.build(folder, scale)
    with _cluster(folder, on_postgres=True) as cluster:
        api = cluster.api("--root", folder)
        for where, faults in {"the API's machine": "", "another machine": "elsewhere"}.items():
            worker = cluster.worker("--root", folder, faults=faults)
            job = _under_way(api, path)
            worker.stop(signal.SIGKILL)
            seconds = timed(partial(eventually, partial(_is_queued, api, job)))()
            print_row([f"a killed worker's job is queued again, on {where}", f"{seconds:.1f} s"])
            api.post(f"/v1/jobs/{job['id']}/cancel")
        worker, job = cluster.worker("--root", folder), _under_way(api, path)
        api.post(f"/v1/jobs/{job['id']}/cancel")
        seconds = timed(partial(eventually, lambda: _cores_used(worker, 0.1) < 0.2))()
        print_row(["after a cancel, the worker is idle in", f"{seconds:.1f} s"])


def answering(folder: Path, scale: float, rounds: int) -> None:
    tiny = _TINY.build(folder, 1)
    for store in ("SQLite", "PostgreSQL"):
        with _cluster(folder, store == "PostgreSQL") as cluster, ThreadPoolExecutor(50) as clients:
            api = cluster.api("--root", folder)
            with cluster.worker("--root", folder):
                finished = _succeed(api, tiny)
            _copy_job(cluster, 10_000)
            done, queued = threading.Event(), [api.submit(tiny, wait=0) for _ in range(50)]
            waiting = [clients.submit(_keep_waiting, api, job, done) for job in queued]
            time.sleep(2)
            status = _p95(api, f"/v1/jobs/{finished['id']}")
            listing = _p95(api, "/v1/jobs?status=succeeded")
            done.set()
            assert all(client.result() for client in waiting)
        print_row([f"p95 on {store}", f"status {status}, list {listing}"])


PARTS = {each.__name__: each for each in (recomputing, watching, sharing, recovering, answering)}


@contextmanager
def _cluster(folder: Path, on_postgres: bool) -> Iterator[Cluster]:
    with (
        closing(Postgres()) as server,
        TemporaryDirectory(dir=folder) as root,
        Cluster(Path(root), server.new_database() if on_postgres else None) as cluster,
    ):
        yield cluster


def _succeed(service: Service, path: Path, **fields: object) -> dict:
    job = service.submit(path, wait=80, **fields)
    assert job["status"] == "succeeded", job
    return job


def _under_way(api: Service, path: Path) -> dict:
    job = api.submit(path, wait=0, cache=False)
    eventually(lambda: api.job(job)["progress"]["done"])
    return job


def _is_queued(api: Service, job: dict) -> bool:
    return api.job(job)["status"] == "queued"


def _p95(api: Service, url: str) -> str:
    call = timed(lambda: api.get(url).raise_for_status())
    return f"{statistics.quantiles([call() for _ in range(300)], n=20)[-1] * 1000:.0f} ms"


def _append_a_hundredth(path: Path) -> None:
    with lmdb.open(str(path), map_size=1 << 40) as database, database.begin(write=True) as records:
        count = database.stat()["entries"]
        values = records.cursor().iternext(keys=False)
        added = {
            b"%08d_new.jpg" % index: next(values) for index in range(count, count + count // 100)
        }
        records.cursor().putmulti(added.items())


def _cores_used(service: Program, seconds: float = 30) -> float:
    def used() -> float:
        total = 0
        for process in (psutil.Process(service.process.pid), *service.children()):
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])  # This includes children that have ended.
        return total

    before = used()
    time.sleep(seconds)
    return (used() - before) / seconds


def _copy_job(cluster: Cluster, copies: int) -> None:
    url = postgres_url(cluster.url) if cluster.url else None
    with closing(Database(StateFolder(cluster.state), url)) as database:
        [row] = database.rows(sa.select(*(each for each in jobs.c if each.name != "number")))
        with database.transaction() as connection:
            connection.execute(
                jobs.insert(), [{**row._mapping, "id": uuid.uuid4().hex} for _ in range(copies)]
            )


def _keep_waiting(api: Service, job: dict, done: threading.Event) -> int:
    calls = 0
    while not done.is_set():
        calls += api.job(job, wait=5)["status"] == "queued"
    return calls
