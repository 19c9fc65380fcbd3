"""Serves a result's files, for both jobs and schedules."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import HTTPException, Path, Response

_FILES = {
    "mean.binaryproto": "application/octet-stream",
    "mean.npy": "application/octet-stream",
    "mean.png": "image/png",
    "report.json": "application/json",
}

FileName = Annotated[str, Path(examples=list(_FILES))]
FILE_ROUTE: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {media_type: {} for media_type in _FILES.values()}}},
}


def file_answer(name: str, content: Callable[[str], bytes]) -> Response:
    if name not in _FILES:
        raise HTTPException(404, f"A result's files are {', '.join(_FILES)}.")
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content(name), media_type=_FILES[name], headers=headers)
