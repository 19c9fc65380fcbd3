"""These routes serve the page's files as they are written, with no build step."""

import hashlib
import json
from dataclasses import fields
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response

from imgmean.core.options import Options

_FOLDER = Path(__file__).with_name("static")
# The system's table of types may be wrong, and a browser refuses a module of the wrong type.
_MEDIA_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",  # No text can become markup, even by mistake.
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # Otherwise, an upgrade would mix old modules with new ones.
}


def page_routes() -> APIRouter:
    router = APIRouter(include_in_schema=False)
    files = {
        file.relative_to(_FOLDER).as_posix(): (file.read_bytes(), _MEDIA_TYPES[file.suffix])
        for file in _FOLDER.rglob("*")
        if file.suffix in _MEDIA_TYPES
    }
    files["library-options.js"] = _library_options(), _MEDIA_TYPES[".js"]

    @router.api_route("/static/{name:path}", methods=["GET", "HEAD"])
    async def static(name: str, request: Request) -> Response:
        if name not in files:
            raise HTTPException(404, "The page has no such file.")
        content, media_type = files[name]
        headers = {**_HEADERS, "ETag": f'"{hashlib.sha256(content).hexdigest()[:32]}"'}
        if request.headers.get("if-none-match") == headers["ETag"]:
            return Response(status_code=304, headers=headers)
        return Response(content, media_type=media_type, headers=headers)

    @router.api_route("/", methods=["GET", "HEAD"])
    @router.api_route("/docs", methods=["GET", "HEAD"])
    async def page(request: Request) -> Response:
        return await static("index.html", request)

    return router


def _library_options() -> bytes:
    """Returns a module that tells the page each option's default and whether a preview uses it."""
    options = {
        option.name: {"default": option.default, "for_preview": option.metadata["for_preview"]}
        for option in fields(Options)
    }
    return f"export const LIBRARY_OPTIONS = {json.dumps(options)};\n".encode()
