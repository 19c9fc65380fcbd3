"""Prometheus metrics. They come from the database, so every API server reports the same."""

import time
from collections.abc import Iterator
from itertools import accumulate

from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from imgmean.core.errors import brief_names
from imgmean_workers.jobs.metric_counters import DURATION_BUCKETS, counted
from imgmean_workers.jobs.models import UNFINISHED
from imgmean_workers.jobs.node import Node
from imgmean_workers.schedules.store import all_schedules, status_of

Samples = dict[tuple[str, ...], float]


class Metrics(Collector):
    def __init__(self, node: Node) -> None:
        self._node = node

    def collect(self) -> Iterator[Metric]:
        yield from self._queue()
        yield from self._ended_jobs()
        yield from self._schedules()

    def _queue(self) -> Iterator[Metric]:
        backlog, now = self._node.jobs.backlog(), time.time()
        jobs: Samples = {(status,): backlog.get(status, (0,))[0] for status in UNFINISHED}
        yield _gauge("jobs", "Unfinished jobs.", ["status"], jobs)
        oldest = now - backlog.get("queued", (0, now))[1]
        yield _gauge("queue_oldest_seconds", "The age of the oldest queued job.", [], {(): oldest})
        workers: Samples = {
            (each,): self._node.workers.count_with(each) for each in ("cpu", "cuda")
        }
        yield _gauge("workers", "Live workers that can use a device.", ["device"], workers)

    def _ended_jobs(self) -> Iterator[Metric]:
        totals = counted(self._node.database)
        ended = dict.fromkeys(("succeeded", "failed", "cancelled"), 0.0) | totals["jobs"]
        records = dict.fromkeys(("read", "reused"), 0.0) | totals["records"]
        for name, meaning, label, values in (
            ("jobs_ended", "Jobs that have ended.", "status", ended),
            ("job_failures", "Failed jobs, by their error's code.", "code", totals["failures"]),
            ("records", "Records of the jobs that succeeded.", "how", records),
        ):
            counter = CounterMetricFamily(f"imgmean_{name}", meaning, labels=[label])
            for key, value in values.items():
                counter.add_metric([key], value)
            yield counter
        counts = accumulate(totals["durations"].get(str(limit), 0) for limit in DURATION_BUCKETS)
        yield HistogramMetricFamily(
            "imgmean_job_duration_seconds",
            "The time from the start of each job that succeeded to its end.",
            list(zip(map(floatToGoString, DURATION_BUCKETS), counts, strict=True)),
            totals["durations"].get("sum", 0),
        )

    def _schedules(self) -> Iterator[Metric]:
        now, labels = time.time(), ["schedule", "source"]
        schedules = all_schedules(self._node.database)
        rows = {(row.id, brief_names(row.request["source"])): row for row in schedules}
        ages: Samples = {key: now - row.computed_at for key, row in rows.items() if row.computed_at}
        yield _gauge(
            "schedule_result_age_seconds", "The time since the last good run.", labels, ages
        )
        for status in ("stale", "paused"):
            flags: Samples = {key: status_of(row) == status for key, row in rows.items()}
            yield _gauge(f"schedule_{status}", f"1 if the schedule is {status}.", labels, flags)
        failing: Samples = {
            (*key, row.error["code"] if row.error else ""): bool(row.error)
            for key, row in rows.items()
        }
        yield _gauge(
            "schedule_failing", "1 if the schedule is failing.", [*labels, "code"], failing
        )


def _gauge(name: str, meaning: str, labels: list[str], samples: Samples) -> Metric:
    gauge = GaugeMetricFamily(f"imgmean_{name}", meaning, labels=labels)
    for key, value in samples.items():
        gauge.add_metric(key, value)
    return gauge
