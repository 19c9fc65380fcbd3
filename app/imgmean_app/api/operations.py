"""The routes for operators: health probes, metrics and the list of workers."""

from dataclasses import dataclass

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import generate_latest

from imgmean_app.api.metrics import Metrics
from imgmean_workers.jobs.models import LiveWorker
from imgmean_workers.jobs.node import Node


@dataclass(frozen=True)
class WorkerList:
    items: list[LiveWorker]


def operation_routes(node: Node) -> APIRouter:
    router = APIRouter(tags=["operations"])

    @router.get("/healthz")
    async def alive() -> dict[str, str]:
        return {"status": "ok"}

    @router.get("/readyz")
    def ready() -> dict[str, str]:
        """Check that the database is reachable. The answer is 503 if it is not."""
        node.workers.alive()
        return {"status": "ok"}

    @router.get("/metrics", response_class=PlainTextResponse)
    def metrics() -> PlainTextResponse:
        """Get the metrics, in Prometheus's text format."""
        text = generate_latest(Metrics(node))
        return PlainTextResponse(text, media_type="text/plain; version=0.0.4")

    @router.get("/v1/workers")
    def list_workers() -> WorkerList:
        """List the live workers, and the jobs that each is running."""
        return WorkerList(node.workers.listed())

    return router
