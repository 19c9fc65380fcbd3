"""These routes list the folders under the roots, and preview a dataset."""

import asyncio
import os
import threading
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import BrokenExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, fields
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from anyio import from_thread
from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field, create_model, model_validator

from imgmean.core.errors import (
    ForbiddenPathError,
    ImgmeanError,
    OutOfMemoryError,
    ReaderCrashedError,
    SourceNotFoundError,
    printable,
)
from imgmean.core.options import Options
from imgmean.engine.pool import Pool
from imgmean.outputs.dataset_preview import Preview, preview
from imgmean.sources.images.folder import looks_like_database
from imgmean.storage.files import reading
from imgmean.storage.roots import Roots
from imgmean.storage.scratch import scratch_folder

MAX_ENTRIES = 500
PREVIEW_SECONDS = 20.0
_NAMES_READ = 50_000
# Stopping a preview kills its reader process, so an abandoned preview gets a moment to finish.
_GRACE_SECONDS = 2.0
_NO_NUL = r"^[^\x00]*$"


@dataclass(frozen=True)
class Entry:
    name: str
    path: str | None  # The path is None if it is not UTF-8, since no request could name it.
    kind: Literal["database", "folder", "file"]
    size: int | None  # Only a file has a size, which is in bytes.


@dataclass(frozen=True)
class Folder:
    path: str | None  # The list of roots has no path.
    parent: str | None
    entries: list[Entry]
    truncated: bool


class _PreviewSource(BaseModel):
    source: str = Field(
        min_length=1,
        max_length=4096,
        pattern=_NO_NUL,
        description="the dataset's path on the server",
    )

    def options(self) -> Options:
        return Options(**self.model_dump(exclude={"source"}))

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        self.options()
        return self


def _preview_fields() -> dict[str, Any]:
    """Returns a query parameter for each option that affects how a dataset is opened or shown."""
    parameters = {}
    for option in fields(Options):
        if option.metadata["for_preview"]:
            # `Options` parses nodata from text, with one complaint where pydantic would make two.
            annotation = str | None if option.name == "nodata" else option.type
            is_text = annotation in (str, str | None)
            limits: dict[str, Any] = {"max_length": 4096, "pattern": _NO_NUL} if is_text else {}
            about = Field(option.default, description=option.metadata["description"], **limits)
            parameters[option.name] = annotation, about
    return parameters


if TYPE_CHECKING:  # mypy cannot follow a class that is built at run time.
    PreviewQuery = _PreviewSource
else:
    PreviewQuery = create_model("PreviewQuery", __base__=_PreviewSource, **_preview_fields())


class PreviewTooSlowError(ImgmeanError):
    code = "preview_too_slow"


def dataset_routes(roots: Roots) -> APIRouter:
    previewer, lock = Previewer(roots), asyncio.Lock()

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        yield
        await run_in_threadpool(previewer.close)

    router = APIRouter(prefix="/v1", tags=["datasets"], lifespan=lifespan)

    @router.get("/folders")
    def list_folder(
        path: Annotated[
            str, Query(max_length=4096, pattern=_NO_NUL, description="omit it to list the roots")
        ] = "",
        contains: Annotated[
            str, Query(max_length=255, description="list only names that contain this, in any case")
        ] = "",
    ) -> Folder:
        """Lists at most 500 entries of a folder, with folders first and no hidden entries."""
        return _list_folder(roots, path, contains) if path else _list_roots(roots)

    @router.get("/preview")
    async def preview_dataset(query: Annotated[PreviewQuery, Query()], request: Request) -> Preview:
        """Describes a dataset and shows up to 8 of its records. It takes the options of a job."""
        try:  # Callers wait in the event loop, so they hold no thread that other calls need.
            async with asyncio.timeout(PREVIEW_SECONDS):
                await lock.acquire()
        except TimeoutError:
            raise HTTPException(429, "Other previews are under way.\nTry again soon.") from None
        try:
            has_left = partial(from_thread.run, request.is_disconnected)
            return await run_in_threadpool(previewer.look, query.source, query.options(), has_left)
        finally:
            lock.release()

    return router


class Previewer:
    """Makes one preview at a time, in a reader process that the first preview starts."""

    def __init__(self, roots: Roots, seconds: float = PREVIEW_SECONDS) -> None:
        self._roots, self._seconds = roots, seconds
        self._pool, self._lock, self._is_closed = Pool(1), threading.Lock(), False

    def look(
        self, source: str, options: Options, has_left: Callable[[], bool] = lambda: False
    ) -> Preview:
        def tick() -> None:
            spent = time.monotonic() - started
            if self._is_closed or spent > self._seconds or (spent > _GRACE_SECONDS and has_left()):
                raise PreviewTooSlowError(
                    f"{source}: the dataset takes too long to open for a preview.\n"
                    "A job has no time limit, so you can still run one."
                )

        with self._lock, scratch_folder() as scratch:
            started = time.monotonic()
            work = partial(preview, source, self._roots, options, scratch)
            for _ in range(2):  # The idle reader process may have been killed from outside.
                tick()
                try:
                    with suppress(BrokenExecutor):
                        return self._pool.call(work, tick)
                except MemoryError as error:
                    raise OutOfMemoryError(f"{source}: memory ran out in its preview.") from error
        raise ReaderCrashedError(
            f"{source}: the reader process died on both attempts to read this dataset.\n"
            "The dataset may be damaged."
        )

    def close(self) -> None:
        self._is_closed = True
        with self._lock:
            self._pool.close()


def _list_roots(roots: Roots) -> Folder:
    entries = (_entry(roots, root, str(root)) for root in roots.allowed)
    return Folder(None, None, list(filter(None, entries)), truncated=False)


def _list_folder(roots: Roots, path: str, contains: str) -> Folder:
    folder, wanted = roots.resolve(path), contains.casefold()
    if not os.path.isdir(folder):
        raise SourceNotFoundError(f"{path}: no such folder.")
    with reading(path), roots.listing(folder) as listing:
        found = list(islice(listing, _NAMES_READ))
        names = sorted(
            (not _is_folder(each), each.name.casefold(), each.name)
            for each in found
            if not each.name.startswith(".") and wanted in each.name.casefold()
        )
    shown = filter(None, (_entry(roots, folder / name, name) for *_, name in names))
    entries = list(islice(shown, MAX_ENTRIES + 1))
    has_parent = folder != folder.parent and any(map(folder.parent.is_relative_to, roots.allowed))
    return Folder(
        path=_as_text(folder) or printable(bytes(folder)),
        parent=_as_text(folder.parent) if has_parent else None,
        entries=entries[:MAX_ENTRIES],
        truncated=len(entries) > MAX_ENTRIES or len(found) == _NAMES_READ,
    )


def _is_folder(entry: os.DirEntry[str]) -> bool:
    with suppress(OSError):
        return entry.is_dir()
    return False


def _entry(roots: Roots, path: Path, name: str) -> Entry | None:
    """Returns None for a path that no job could read, such as a link that leaves the roots."""
    entry = partial(Entry, printable(os.fsencode(name)), _as_text(path))
    with suppress(ForbiddenPathError, OSError):
        real = roots.resolve(path)
        if real.is_file():
            return entry("file", real.stat().st_size)
        if real.is_dir():
            return entry("database" if looks_like_database(real) else "folder", None)
    return None


def _as_text(path: Path) -> str | None:
    with suppress(UnicodeDecodeError):
        return bytes(path).decode()
    return None
