"""The routes under /v1/jobs."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Body, Header, Query, Response
from fastapi.concurrency import run_in_threadpool

from imgmean_app.api.files import FILE_ROUTE, FileName, file_answer
from imgmean_workers.db.rows import Status
from imgmean_workers.jobs.models import Job, JobPage, JobRequest
from imgmean_workers.jobs.service import JobService

_SHUTDOWN_CHECK_SECONDS = 0.5

Wait = Annotated[
    float, Query(ge=0, le=300, description="answer when the job ends, or after this many seconds")
]
Limit = Annotated[int, Query(ge=1, le=1000)]
Cursor = Annotated[str | None, Query(pattern="^[0-9]{1,18}$")]
# This function returns the job with the given id once it ends, or after the given seconds.
Awaited = Callable[[str, float], Awaitable[Job]]


def waiting_for_jobs(jobs: JobService, is_stopping: Callable[[], bool]) -> Awaited:
    async def awaited(job_id: str, seconds: float) -> Job:
        loop, ended = asyncio.get_running_loop(), asyncio.Event()
        deadline = loop.time() + seconds
        with jobs.node.endings.listening(job_id, partial(loop.call_soon_threadsafe, ended.set)):
            if not (seconds and await run_in_threadpool(jobs.node.jobs.is_unfinished, job_id)):
                ended.set()
            while not (ended.is_set() or is_stopping()) and (left := deadline - loop.time()) > 0:
                with suppress(TimeoutError):
                    await asyncio.wait_for(ended.wait(), min(left, _SHUTDOWN_CHECK_SECONDS))
        return await run_in_threadpool(jobs.get, job_id)

    return awaited


def job_routes(jobs: JobService, awaited: Awaited) -> APIRouter:
    router = APIRouter(prefix="/v1/jobs", tags=["jobs"])

    @router.post("", status_code=202)
    async def submit_job(
        request: Annotated[JobRequest, Body(examples=[{"source": "train_lmdb"}])],
        response: Response,
        wait: Wait = 0,
        idempotency_key: Annotated[str | None, Header(min_length=1, max_length=255)] = None,
    ) -> Job:
        """Queue a job. The answer is 202 even if the job fails: `status` gives the outcome."""
        job = await run_in_threadpool(jobs.submit, request, idempotency_key)
        response.headers["Location"] = f"{router.prefix}/{job.id}"
        return await awaited(job.id, wait) if wait else job

    @router.get("")
    def list_jobs(
        status: Status | None = None, limit: Limit = 50, cursor: Cursor = None
    ) -> JobPage:
        """List the jobs, newest first. Pass `next_cursor` as `cursor` for the next page."""
        return jobs.page(status, limit, cursor)

    @router.get("/{job_id}")
    async def get_job(job_id: str, wait: Wait = 0) -> Job:
        return await awaited(job_id, wait)

    @router.post("/{job_id}/cancel")
    def cancel_job(job_id: str) -> Job:
        """Cancel a job, so that it writes nothing. The answer is 409 if it succeeded or failed."""
        return jobs.cancel(job_id)

    @router.delete("/{job_id}", status_code=204)
    def delete_job(job_id: str) -> None:
        """Remove a job and its stored files, but not its `output`.

        The answer is 409 if the job is unfinished, or is a schedule's latest result.
        """
        jobs.delete(job_id)

    @router.get("/{job_id}/files/{name}", **FILE_ROUTE)
    def get_job_file(job_id: str, name: FileName) -> Response:
        """Fetch a result file. The answer is 409, with the reason, if the job has no such file."""
        return file_answer(name, partial(jobs.file, job_id))

    return router
