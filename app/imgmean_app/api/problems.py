"""Converts errors to RFC 9457 problem details, each with a stable `code`."""

from dataclasses import asdict, dataclass
from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from imgmean.core.errors import ForbiddenPathError, ImgmeanError, MixedSizesError
from imgmean_workers.errors import (
    UNAVAILABLE,
    JobFinishedError,
    JobNotFoundError,
    JobUnfinishedError,
    LatestResultError,
    NoResultError,
    OutputTakenError,
    QueueFullError,
    ScheduleNotFoundError,
    TooManySchedulesError,
)

MEDIA_TYPE = "application/problem+json"

# Any other error of ours is about the request's contents, and gets the status 422.
_STATUSES: dict[type[ImgmeanError], int] = {
    ForbiddenPathError: 403,
    JobNotFoundError: 404,
    ScheduleNotFoundError: 404,
    JobFinishedError: 409,
    JobUnfinishedError: 409,
    MixedSizesError: 409,
    NoResultError: 409,
    LatestResultError: 409,
    OutputTakenError: 409,
    QueueFullError: 429,
    TooManySchedulesError: 429,
}


@dataclass(frozen=True)
class Problem:
    type: str
    title: str
    status: int
    code: str
    detail: str


def problem(status: int, code: str, detail: str) -> JSONResponse:
    detail = detail.encode(errors="backslashreplace").decode()
    body = Problem("about:blank", HTTPStatus(status).phrase, status, code, detail)
    headers = {"Retry-After": "5"} if status in (429, 503) else None
    return JSONResponse(asdict(body), status, headers, MEDIA_TYPE)


def answer_errors_with_problems(app: FastAPI) -> None:
    @app.exception_handler(ImgmeanError)
    async def ours(_: Request, error: ImgmeanError) -> JSONResponse:
        return problem(_STATUSES.get(type(error), 422), error.code, str(error))

    async def unavailable(_: Request, error: Exception) -> JSONResponse:
        detail = "The service's database is unavailable.\nTry again; no job is lost."
        return problem(503, "database_unavailable", detail)

    for kind in UNAVAILABLE:
        app.add_exception_handler(kind, unavailable)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        causes = [
            f"{'.'.join(map(str, cause['loc']))}: {_plainly(cause['msg'])}"
            for cause in error.errors()[:10]
        ]
        return problem(422, "invalid_request", "\n".join(causes))

    @app.exception_handler(HTTPException)
    async def http(_: Request, error: HTTPException) -> JSONResponse:
        response = problem(
            error.status_code, HTTPStatus(error.status_code).name.lower(), error.detail
        )
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(Exception)
    async def unexpected(_: Request, error: Exception) -> JSONResponse:
        return problem(500, "internal_error", "The service's log has the details.")


def _plainly(message: str) -> str:
    message = message.removeprefix("Value error, ")
    return message.replace("Unexpected keyword argument", "There is no such field")
