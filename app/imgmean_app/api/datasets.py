"""The calls that show what lies under the roots."""

import asyncio
import os
import threading
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import BrokenExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

from anyio import from_thread
from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from imgmean.core.errors import (
    ForbiddenPathError,
    ImgmeanError,
    OutOfMemoryError,
    ReaderCrashedError,
    SourceNotFoundError,
    printable,
)
from imgmean.core.options import Axes, Blank, Color, Options
from imgmean.engine.pool import Pool
from imgmean.outputs.preview import Preview, preview
from imgmean.sources.images.folder import looks_like_database
from imgmean.storage.files import reading
from imgmean.storage.roots import Roots
from imgmean.storage.scratch import scratch_folder

MAX_ENTRIES = 500
PREVIEW_SECONDS = 20.0
_NAMES_READ = 50_000
# Giving up costs a new worker, so a preview that nobody waits for gets a moment to end.
_GRACE_SECONDS = 2.0
_NO_NUL = r"^[^\x00]*$"


@dataclass(frozen=True)
class Entry:
    name: str
    path: str | None  # None if it is not UTF-8: no request could name it
    kind: Literal["database", "folder", "file"]
    size: int | None  # of a file, in bytes


@dataclass(frozen=True)
class Folder:
    path: str | None  # None for the list of roots
    parent: str | None
    entries: list[Entry]
    truncated: bool


class PreviewQuery(BaseModel):
    source: str = Field(
        min_length=1,
        max_length=4096,
        pattern=_NO_NUL,
        description="the dataset's path on the server",
    )
    color: Color | None = None
    axes: Axes | None = None
    channel_order: Literal["rgb", "bgr"] | None = None
    value_max: float | None = Field(None, gt=0, allow_inf_nan=False)
    root_folder: str | None = Field(None, max_length=4096, pattern=_NO_NUL)
    key: str | None = Field(None, max_length=4096, pattern=_NO_NUL)
    blank: Blank | None = None
    phase: Literal["train", "test"] = "train"
    layer: str | None = Field(None, max_length=4096, pattern=_NO_NUL)


class PreviewTooSlowError(ImgmeanError):
    code = "preview_too_slow"


def dataset_routes(roots: Roots) -> APIRouter:
    previewer, turn = Previewer(roots), asyncio.Lock()

    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        yield
        await run_in_threadpool(previewer.close)

    router = APIRouter(prefix="/v1", tags=["datasets"], lifespan=lifespan)

    @router.get("/folders")
    def list_folder(
        path: Annotated[
            str, Query(max_length=4096, pattern=_NO_NUL, description="none: list the roots")
        ] = "",
        contains: Annotated[
            str, Query(max_length=255, description="only names with this in them, in any case")
        ] = "",
    ) -> Folder:
        """At most 500 entries of a folder, its folders first. Hidden ones are left out."""
        return _list_folder(roots, path, contains) if path else _list_roots(roots)

    @router.get("/preview")
    async def preview_dataset(query: Annotated[PreviewQuery, Query()], request: Request) -> Preview:
        """What a dataset is, and up to 8 of its records. The options are those of a job."""
        options = Options(**query.model_dump(exclude={"source"}))
        try:  # callers wait here, where they hold none of the threads that other calls need
            async with asyncio.timeout(PREVIEW_SECONDS):
                await turn.acquire()
        except TimeoutError:
            raise HTTPException(429, "Other previews are under way.\nTry again soon.") from None
        try:
            has_left = partial(from_thread.run, request.is_disconnected)
            return await run_in_threadpool(previewer.look, query.source, options, has_left)
        finally:
            turn.release()

    return router


class Previewer:
    """Makes one preview at a time, in a worker of its own that the first one starts."""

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
                    f"{source}: it takes too long to open for a preview.\n"
                    "A job has no such limit: run one all the same."
                )

        with self._lock, scratch_folder() as scratch:
            started = time.monotonic()
            work = partial(preview, source, self._roots, options, scratch)
            for _ in range(2):  # the idle worker may have been killed by someone else
                tick()
                try:
                    with suppress(BrokenExecutor):
                        return self._pool.call(work, tick)
                except MemoryError as error:
                    raise OutOfMemoryError(f"{source}: memory ran out in its preview.") from error
        raise ReaderCrashedError(
            f"{source}: a worker died each time that it read this.\nThe dataset may be damaged."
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
    """None for what no job could read, whether it leads outside or nowhere."""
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
