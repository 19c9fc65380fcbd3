"""What is served at /."""

from fastapi import APIRouter


def page_routes() -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.get("/")
    async def index() -> dict[str, str]:
        return {"name": "imgmean", "jobs": "/v1/jobs", "openapi": "/openapi.json"}

    return router
