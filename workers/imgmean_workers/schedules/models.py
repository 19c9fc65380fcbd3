"""A schedule as a client requests it, and as the API shows it."""

import time
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Annotated, Literal

from pydantic import (
    ConfigDict,
    Field,
    StrictBool,
    StringConstraints,
    ValidationInfo,
    field_validator,
)

from imgmean_workers.jobs.models import Failure, JobRequest
from imgmean_workers.schedules.cron import next_tick, time_zones

_ShortText = Annotated[str, StringConstraints(max_length=255)]


@dataclass(frozen=True, kw_only=True)
class ScheduleRequest(JobRequest):
    timezone: _ShortText = field(
        default="UTC", metadata={"description": "the time zone of `cron`, such as Europe/Paris"}
    )
    cron: _ShortText | None = field(
        default=None, metadata={"description": "when to run, such as '30 2 * * *' or '@daily'"}
    )
    on_change: bool = field(
        default=False,
        metadata={"description": "run when the dataset changes; with `cron`, at the next tick"},
    )
    settle_seconds: Annotated[float, Field(ge=0, le=7 * 86400)] = field(
        default=60, metadata={"description": "how long a changed dataset must hold still first"}
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cron is None and not self.on_change:
            raise ValueError("a schedule needs cron, or on_change, or both")

    @field_validator("cron")
    @classmethod
    def _can_fire(cls, expression: str | None, others: ValidationInfo) -> str | None:
        if expression is not None:
            next_tick(expression, others.data.get("timezone", "UTC"), time.time())
        return expression

    @field_validator("timezone")
    @classmethod
    def _is_known(cls, zone: str) -> str:
        if zone not in time_zones():
            raise ValueError(f"there is no zone {zone!r}. A zone is named like UTC or Europe/Paris")
        return zone

    def job(self) -> JobRequest:
        return JobRequest(**{each.name: getattr(self, each.name) for each in fields(JobRequest)})

    def next_tick(self, after: float) -> float | None:
        return next_tick(self.cron, self.timezone, after) if self.cron else None


@dataclass(frozen=True)
class ScheduleChange:
    __pydantic_config__ = ConfigDict(extra="forbid")

    paused: StrictBool


@dataclass(frozen=True)
class Schedule:
    id: str
    status: Literal["fresh", "stale", "running", "failing", "paused"]
    request: ScheduleRequest
    paused: bool
    waiting: str | None
    next_run_at: datetime | None
    current_job: str | None
    latest_job: str | None
    computed_at: datetime | None
    error: Failure | None
    retry_at: datetime | None
    created_at: datetime


@dataclass(frozen=True)
class SchedulePage:
    items: list[Schedule]
    next_cursor: str | None
