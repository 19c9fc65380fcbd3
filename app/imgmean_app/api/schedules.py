"""The routes under /v1/schedules."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Body, Response
from fastapi.concurrency import run_in_threadpool

from imgmean_app.api.files import FILE_ROUTE, FileName, file_answer
from imgmean_app.api.jobs import Awaited, Cursor, Limit, Wait
from imgmean_workers.db.rows import Status
from imgmean_workers.jobs.models import Job, JobPage
from imgmean_workers.schedules.models import Schedule, ScheduleChange, SchedulePage, ScheduleRequest
from imgmean_workers.schedules.service import ScheduleService

_EXAMPLE = {"source": "train_lmdb", "cron": "0 2 * * *"}


def schedule_routes(schedules: ScheduleService, awaited: Awaited) -> APIRouter:
    router = APIRouter(prefix="/v1/schedules", tags=["schedules"])

    @router.post("", status_code=201)
    def create_schedule(
        request: Annotated[ScheduleRequest, Body(examples=[_EXAMPLE])], response: Response
    ) -> Schedule:
        """Create a schedule. It needs `cron`, `on_change` or both.

        Its first run starts once the dataset has settled.
        """
        schedule = schedules.create(request)
        response.headers["Location"] = f"{router.prefix}/{schedule.id}"
        return schedule

    @router.get("")
    def list_schedules(limit: Limit = 50, cursor: Cursor = None) -> SchedulePage:
        """List the schedules, newest first. Pass `next_cursor` as `cursor` for the next page."""
        return schedules.page(limit, cursor)

    @router.get("/{schedule_id}")
    def get_schedule(schedule_id: str) -> Schedule:
        return schedules.get(schedule_id)

    @router.patch("/{schedule_id}")
    def change_schedule(
        schedule_id: str, change: Annotated[ScheduleChange, Body(examples=[{"paused": True}])]
    ) -> Schedule:
        """Pause or resume a schedule. A run that is under way goes on."""
        return schedules.pause(schedule_id, change.paused)

    @router.delete("/{schedule_id}", status_code=204)
    def delete_schedule(schedule_id: str) -> None:
        """Remove a schedule, and cancel its current run. Its jobs and its `output` stay."""
        schedules.delete(schedule_id)

    @router.post("/{schedule_id}/run", status_code=202)
    async def run_schedule(schedule_id: str, response: Response, wait: Wait = 0) -> Job:
        """Start a run without waiting for the dataset to settle, or get the run under way."""
        job = await run_in_threadpool(schedules.run, schedule_id)
        response.headers["Location"] = f"/v1/jobs/{job.id}"
        return await awaited(job.id, wait) if wait else job

    @router.get("/{schedule_id}/jobs")
    def list_runs(
        schedule_id: str, status: Status | None = None, limit: Limit = 50, cursor: Cursor = None
    ) -> JobPage:
        """List a schedule's runs, newest first. A good run has its `change` since the last one."""
        return schedules.history(schedule_id, status, limit, cursor)

    @router.get("/{schedule_id}/files/{name}", **FILE_ROUTE)
    def get_schedule_file(schedule_id: str, name: FileName) -> Response:
        """Fetch a file of the latest good run. The answer is 409 if there is no such file."""
        return file_answer(name, partial(schedules.file, schedule_id))

    return router
