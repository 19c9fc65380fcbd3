"""The rows of the tables, as typed values. `tables.py` explains each column."""

import os
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

import sqlalchemy as sa

from imgmean_workers.db.tables import schedules

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Phase = Literal["planning", "scanning", "merging"]
Trigger = Literal["created", "cron", "change", "manual", "retry"]
JsonObject = dict[str, Any]


class StoredError(TypedDict):
    code: str
    message: str


class WorkerDetails(TypedDict):
    host: str
    pid: int
    pid_space: str | None
    devices: list[str]
    cores: int
    started_at: float
    version: str


@dataclass(frozen=True)
class JobRow:
    number: int
    id: str
    idempotency_key: str | None
    status: Status
    request: JsonObject
    base: bytes
    attempts_since_progress: int
    done: int
    total: int | None
    result: JsonObject | None
    error: StoredError | None
    created_at: float
    started_at: float | None
    finished_at: float | None
    fingerprint: str | None
    versions_planned: int
    next_shard: int | None
    schedule: str | None
    trigger: Trigger | None
    settled_version: str | None
    change: JsonObject | None
    published: bool | None
    waiting: str | None
    waiting_since: float | None
    waited: float | None
    retry_at: float | None
    settle_seconds: float | None
    phase: Phase | None


@dataclass(frozen=True)
class WorkerRow:
    id: str
    about: WorkerDetails
    seen_at: float


@dataclass(frozen=True)
class ScheduleRow:
    number: int
    id: str
    request: JsonObject
    base: bytes
    created_at: float
    revision: int
    paused: bool
    next_run_at: float | None
    waiting: str | None
    current_job: str | None
    tried_version: str | None
    latest_job: str | None
    computed_at: float | None
    fingerprint: str | None
    records: int | None
    failures: int
    error: StoredError | None
    retry_at: float | None
    output_path: bytes | None


def update_schedule(
    connection: sa.Connection,
    schedule_id: str,
    *conditions: sa.ColumnElement[bool],
    **values: object,
) -> bool:
    """Changes a schedule's row and raises its revision. Returns False if a condition fails."""
    statement = schedules.update().where(schedules.c.id == schedule_id, *conditions)
    revised = statement.values(revision=schedules.c.revision + 1, **values)
    return bool(connection.execute(revised).rowcount)


def real_output_path(output: str | None, base: bytes) -> bytes | None:
    """Resolves an output's links, to give the form in which `output_path` stores it."""
    return os.path.realpath(os.path.join(base, os.fsencode(output))) if output else None
