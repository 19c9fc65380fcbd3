"""The calls under /v1/jobs."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Path, Query, Response
from fastapi.concurrency import run_in_threadpool

from imgmean_workers.jobs import UNFINISHED, Job, JobPage, JobRequest, Status
from imgmean_workers.service import JobService

_FILES = {
    "mean.binaryproto": "application/octet-stream",
    "mean.npy": "application/octet-stream",
    "mean.png": "image/png",
    "report.json": "application/json",
}
_SHUTDOWN_CHECK_SECONDS = 0.5

Wait = Annotated[
    float, Query(ge=0, le=300, description="answer when the job ends, or after this many seconds")
]


def job_routes(jobs: JobService, is_stopping: Callable[[], bool]) -> APIRouter:
    router = APIRouter(prefix="/v1/jobs", tags=["jobs"])

    async def awaited(job_id: str, seconds: float) -> Job:
        loop, ended = asyncio.get_running_loop(), asyncio.Event()
        deadline = loop.time() + seconds
        with jobs.listening(job_id, partial(loop.call_soon_threadsafe, ended.set)):
            job = await run_in_threadpool(jobs.get, job_id)
            if job.status not in UNFINISHED or not seconds:
                return job
            while not (ended.is_set() or is_stopping()) and (left := deadline - loop.time()) > 0:
                with suppress(TimeoutError):
                    await asyncio.wait_for(ended.wait(), min(left, _SHUTDOWN_CHECK_SECONDS))
        return await run_in_threadpool(jobs.get, job_id)

    @router.post("", status_code=202)
    async def submit_job(
        request: JobRequest,
        response: Response,
        wait: Wait = 0,
        idempotency_key: Annotated[str | None, Header(min_length=1, max_length=255)] = None,
    ) -> Job:
        """Queue a job. The answer is 202 whatever becomes of it: `status` gives the outcome."""
        job = await run_in_threadpool(jobs.submit, request, idempotency_key)
        response.headers["Location"] = f"{router.prefix}/{job.id}"
        return await awaited(job.id, wait) if wait else job

    @router.get("")
    def list_jobs(
        status: Status | None = None,
        limit: Annotated[int, Query(ge=1, le=1000)] = 50,
        cursor: Annotated[str | None, Query(pattern="^[0-9]{1,18}$")] = None,
    ) -> JobPage:
        """Newest first. Pass `next_cursor` as `cursor` for the next page."""
        return jobs.page(status, limit, cursor)

    @router.get("/{job_id}")
    async def get_job(job_id: str, wait: Wait = 0) -> Job:
        return await awaited(job_id, wait)

    @router.post("/{job_id}/cancel")
    def cancel_job(job_id: str) -> Job:
        """A cancelled job writes nothing. 409 if it has already succeeded or failed."""
        return jobs.cancel(job_id)

    @router.delete("/{job_id}", status_code=204)
    def delete_job(job_id: str) -> None:
        """Remove a job and its stored files, but not its `output`. 409 if it is unfinished."""
        jobs.delete(job_id)

    @router.get(
        "/{job_id}/files/{name}",
        response_class=Response,
        responses={200: {"content": {media_type: {} for media_type in _FILES.values()}}},
    )
    def get_job_file(job_id: str, name: Annotated[str, Path(examples=list(_FILES))]) -> Response:
        """409, with the reason, where the job has no such file."""
        if name not in _FILES:
            raise HTTPException(404, f"A job's files are {', '.join(_FILES)}.")
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(jobs.file(job_id, name), media_type=_FILES[name], headers=headers)

    return router
