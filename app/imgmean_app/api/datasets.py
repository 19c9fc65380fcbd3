"""The calls that show what lies under the roots."""

from fastapi import APIRouter

from imgmean.roots import Roots


def dataset_routes(roots: Roots) -> APIRouter:
    return APIRouter(prefix="/v1", tags=["datasets"])
