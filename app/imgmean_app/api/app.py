"""Builds the web application from its routes, its guard and its error handlers."""

from collections.abc import Callable, Collection
from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter

from imgmean import __version__
from imgmean_app.api.datasets import dataset_routes
from imgmean_app.api.guard import Guard
from imgmean_app.api.jobs import job_routes, waiting_for_jobs
from imgmean_app.api.operations import operation_routes
from imgmean_app.api.problems import MEDIA_TYPE, Problem, answer_errors_with_problems
from imgmean_app.api.schedules import schedule_routes
from imgmean_app.web.routes import page_routes
from imgmean_workers.jobs.service import JobService
from imgmean_workers.schedules.service import ScheduleService


def create_app(
    jobs: JobService,
    schedules: ScheduleService,
    token: str | None,
    host_names: Collection[str],
    is_stopping: Callable[[], bool],
) -> FastAPI:
    content = {MEDIA_TYPE: {"schema": TypeAdapter(Problem).json_schema()}}
    refusals: dict[int | str, dict[str, Any]] = {
        "4XX": {"description": "Refused", "content": content},
        503: {"description": "The database is unavailable", "content": content},
    }
    # FastAPI's pages of docs load from a CDN, and GPU clusters are often offline.
    app = FastAPI(title="imgmean", version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Guard, token=token, host_names=host_names)
    answer_errors_with_problems(app)
    awaited = waiting_for_jobs(jobs, is_stopping)
    for routes in (
        job_routes(jobs, awaited),
        schedule_routes(schedules, awaited),
        dataset_routes(jobs.node.roots),
        operation_routes(jobs.node),
    ):
        app.include_router(routes, responses=refusals)
    app.include_router(page_routes())
    return app
