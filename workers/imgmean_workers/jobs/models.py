"""A job as a client requests it, and as the API shows it."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import (
    ConfigDict,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from imgmean.core.options import PARSERS, Options
from imgmean.outputs.destination import Destination
from imgmean.outputs.report import Report
from imgmean.sources.base import Source
from imgmean.sources.table import open_source
from imgmean.storage.roots import Roots
from imgmean_workers.db.rows import JobRow, Status, Trigger

UNFINISHED: tuple[Status, ...] = ("queued", "running")

PathText = Annotated[str, StringConstraints(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]


@dataclass(frozen=True, kw_only=True)
class JobRequest(Options):
    __pydantic_config__ = ConfigDict(extra="forbid")

    source: PathText | Annotated[list[PathText], Field(min_length=1)] = field(
        metadata={"description": "a path or a pattern on the server, or a list that is read as one"}
    )
    output: PathText | None = field(
        default=None, metadata={"description": "a file to write there; its ending picks the format"}
    )
    cache: bool = field(default=True, metadata={"description": "false: read every record afresh"})

    @field_validator("resize", "crop", "include", "exclude", "nodata", mode="before")
    @classmethod
    def _as_in_python(cls, value: object, info: ValidationInfo) -> object:
        """Accepts a size as text and one pattern for a list, and refuses `true` for a number."""
        name = str(info.field_name)
        if name in ("resize", "crop") and isinstance(value, list):
            return value  # Pydantic also takes 64.0 for a side
        return PARSERS[name](value, name)

    @field_validator("source", mode="wrap")
    @classmethod
    def _with_one_complaint(cls, source: object, validate: Callable[[object], object]) -> object:
        """Reports one error, where Pydantic would report one for a path and one for a list."""
        try:
            return validate(source)
        except ValidationError as error:
            raise ValueError(error.errors()[-isinstance(source, list)]["msg"]) from None

    @field_validator("root_folder", "key", "layer", "include", "exclude")
    @classmethod
    def _is_unicode(cls, texts: str | tuple[str, ...] | None) -> str | tuple[str, ...] | None:
        """Rejects a lone surrogate, which JSON can spell but no response could encode."""
        "".join(texts or "").encode()
        return texts

    def options(self) -> Options:
        return Options(**{option.name: getattr(self, option.name) for option in fields(Options)})


@dataclass(frozen=True)
class Progress:
    done: int
    total: int | None
    listed: int | None  # the files found so far, until the total is known


@dataclass(frozen=True)
class Failure:
    code: str
    message: str


@dataclass(frozen=True)
class Change:
    """How a run differs from its schedule's last good run. A field is None if shapes differ."""

    count: int
    channel_mean: list[float] | None
    channel_std: list[float] | None
    max_pixel: float | None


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
    waiting: str | None
    schedule: str | None
    trigger: Trigger | None
    change: Change | None
    published: bool | None


@dataclass(frozen=True)
class JobPage:
    items: list[Job]
    next_cursor: str | None


@dataclass(frozen=True)
class LiveWorker:
    id: str
    host: str
    pid: int
    devices: list[Literal["cpu", "cuda"]]
    cores: int
    jobs: list[str]
    started_at: datetime
    seen_at: datetime
    version: str


_JOB, _REQUEST = TypeAdapter(Job), TypeAdapter(JobRequest)


def request_of(row: JobRow) -> JobRequest:
    return _REQUEST.validate_python(row.request)


def job_of(row: JobRow, why_waiting: Callable[[JobRow], str | None] = lambda row: None) -> Job:
    waiting = (why_waiting(row) or row.waiting) if row.status in UNFINISHED else None
    return _JOB.validate_python(vars(row) | {"progress": _progress_of(row), "waiting": waiting})


def _progress_of(row: JobRow) -> Progress:
    if row.total is not None:
        return Progress(row.done, row.total, None)
    return Progress(0, None, row.done if row.done and row.status == "running" else None)


def open_request(request: JobRequest, roots: Roots) -> tuple[Source[Any], list[Destination]]:
    """Opens a request's dataset and output. Both must lie inside the roots.

    The output is deferred, so that checking it lists no dataset.
    """
    source = open_source(request.source, roots, request.options())
    names = [request.output] if request.output else []
    return source, [Destination(name, request.overwrite, roots).deferred() for name in names]


def check_request(request: JobRequest, roots: Roots) -> None:
    """Raises if the request's source cannot be opened, or its output may not be written.

    Whatever only a listing of the dataset could show is left to the job.
    """
    source, outputs = open_request(request, roots)
    for output in outputs:
        output.check(source)
