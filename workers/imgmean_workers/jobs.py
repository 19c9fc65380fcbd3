"""A job, as it is asked for and as it is shown."""

from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Annotated, Literal

from pydantic import ConfigDict, StringConstraints, field_validator

from imgmean.errors import ImgmeanError
from imgmean.options import Options, parse_size
from imgmean.report import Report

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
UNFINISHED: tuple[Status, ...] = ("queued", "running")

PathText = Annotated[str, StringConstraints(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]


@dataclass(frozen=True, kw_only=True)
class JobRequest(Options):
    __pydantic_config__ = ConfigDict(extra="forbid")

    source: PathText = field(metadata={"description": "the dataset's path on the server"})
    output: PathText | None = field(
        default=None, metadata={"description": "a file to write there; its ending picks the format"}
    )
    cache: bool = field(default=True, metadata={"description": "false: read every record afresh"})

    @field_validator("resize", mode="before")
    @classmethod
    def _also_as_text(cls, size: object) -> object:
        """As error messages spell it."""
        return parse_size(size) if isinstance(size, str) else size

    def options(self) -> Options:
        return Options(**{option.name: getattr(self, option.name) for option in fields(Options)})


@dataclass(frozen=True)
class Progress:
    done: int
    total: int | None


@dataclass(frozen=True)
class Failure:
    code: str
    message: str


@dataclass(frozen=True)
class Job:
    id: str
    status: Status
    request: JobRequest
    progress: Progress
    result: Report | None
    error: Failure | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None


@dataclass(frozen=True)
class JobPage:
    items: list[Job]
    next_cursor: str | None


class JobNotFoundError(ImgmeanError):
    code = "job_not_found"


class JobUnfinishedError(ImgmeanError):
    code = "job_unfinished"


class JobFinishedError(ImgmeanError):
    code = "job_finished"


class NoResultError(ImgmeanError):
    code = "no_result"


class KeyReusedError(ImgmeanError):
    code = "idempotency_key_reused"


class StateError(ImgmeanError):
    code = "bad_state"
