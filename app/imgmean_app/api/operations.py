"""The calls for whoever runs the service."""

from dataclasses import dataclass

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import generate_latest

from imgmean_app.api.metrics import Metrics
from imgmean_workers.jobs import LiveWorker
from imgmean_workers.node import Node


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
        """503 unless the database answers."""
        node.roster.alive()
        return {"status": "ok"}

    @router.get("/metrics", response_class=PlainTextResponse)
    def metrics() -> PlainTextResponse:
        """In Prometheus's text format."""
        text = generate_latest(Metrics(node))
        return PlainTextResponse(text, media_type="text/plain; version=0.0.4")

    @router.get("/v1/workers")
    def list_workers() -> WorkerList:
        """Those that are alive, and the jobs that each is at."""
        return WorkerList(node.roster.listed())

    return router
