"""The web application, put together."""

from collections.abc import Callable, Collection
from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter

from imgmean import __version__
from imgmean_app.api.datasets import dataset_routes
from imgmean_app.api.guard import Guard
from imgmean_app.api.jobs import job_routes
from imgmean_app.api.problems import MEDIA_TYPE, Problem, answer_errors_with_problems
from imgmean_app.web.routes import page_routes
from imgmean_workers.service import JobService


def create_app(
    jobs: JobService,
    token: str | None,
    host_names: Collection[str],
    is_stopping: Callable[[], bool],
) -> FastAPI:
    refusal: dict[str, Any] = {
        "description": "Refused",
        "content": {MEDIA_TYPE: {"schema": TypeAdapter(Problem).json_schema()}},
    }
    # FastAPI's pages of docs load from a CDN, and GPU clusters are often offline.
    app = FastAPI(title="imgmean", version=__version__, docs_url=None, redoc_url=None)
    app.add_middleware(Guard, token=token, host_names=host_names)
    answer_errors_with_problems(app)
    app.include_router(job_routes(jobs, is_stopping), responses={"4XX": refusal})
    app.include_router(dataset_routes(jobs.roots), responses={"4XX": refusal})
    app.include_router(page_routes())

    @app.get("/healthz", tags=["operations"])
    async def alive() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/readyz", tags=["operations"])
    def ready() -> dict[str, str]:
        """Succeeds if the job database answers."""
        jobs.page(None, 1, None)
        return {"status": "ok"}

    return app
