"""The calls under /v1/schedules."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Body, Response
from fastapi.concurrency import run_in_threadpool

from imgmean_app.api.files import FILE_ROUTE, FileName, file_answer
from imgmean_app.api.jobs import Awaited, Cursor, Limit, Wait
from imgmean_workers.jobs import Job, JobPage, Status
from imgmean_workers.schedule_service import ScheduleService
from imgmean_workers.schedules import Schedule, ScheduleChange, SchedulePage, ScheduleRequest

_EXAMPLE = {"source": "train_lmdb", "cron": "0 2 * * *"}


def schedule_routes(schedules: ScheduleService, awaited: Awaited) -> APIRouter:
    router = APIRouter(prefix="/v1/schedules", tags=["schedules"])

    @router.post("", status_code=201)
    def create_schedule(
        request: Annotated[ScheduleRequest, Body(examples=[_EXAMPLE])], response: Response
    ) -> Schedule:
        """It needs `cron`, `on_change` or both, and first runs once the dataset has settled."""
        schedule = schedules.create(request)
        response.headers["Location"] = f"{router.prefix}/{schedule.id}"
        return schedule

    @router.get("")
    def list_schedules(limit: Limit = 50, cursor: Cursor = None) -> SchedulePage:
        """Newest first. Pass `next_cursor` as `cursor` for the next page."""
        return schedules.page(limit, cursor)

    @router.get("/{schedule_id}")
    def get_schedule(schedule_id: str) -> Schedule:
        return schedules.get(schedule_id)

    @router.patch("/{schedule_id}")
    def change_schedule(
        schedule_id: str, change: Annotated[ScheduleChange, Body(examples=[{"paused": True}])]
    ) -> Schedule:
        """Pause or resume it. A run that is under way goes on."""
        return schedules.pause(schedule_id, change.paused)

    @router.delete("/{schedule_id}", status_code=204)
    def delete_schedule(schedule_id: str) -> None:
        """Remove it, and cancel a run that is under way. Its jobs and its `output` stay."""
        schedules.delete(schedule_id)

    @router.post("/{schedule_id}/run", status_code=202)
    async def run_schedule(schedule_id: str, response: Response, wait: Wait = 0) -> Job:
        """Run it now, settled or not. If a run is under way, that is the answer."""
        job = await run_in_threadpool(schedules.run, schedule_id)
        response.headers["Location"] = f"/v1/jobs/{job.id}"
        return await awaited(job.id, wait) if wait else job

    @router.get("/{schedule_id}/jobs")
    def list_runs(
        schedule_id: str, status: Status | None = None, limit: Limit = 50, cursor: Cursor = None
    ) -> JobPage:
        """Its history, newest first. Each good run has its `change` since the one before."""
        return schedules.history(schedule_id, status, limit, cursor)

    @router.get("/{schedule_id}/files/{name}", **FILE_ROUTE)
    def get_schedule_file(schedule_id: str, name: FileName) -> Response:
        """Of its latest good run. 409, with the reason, where there is no such file."""
        return file_answer(name, partial(schedules.file, schedule_id))

    return router
