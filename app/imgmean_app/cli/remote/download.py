"""This module saves a job's result to a local file, under the library's rules for outputs."""

from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from imgmean.core.errors import ImgmeanError, OutputError, printable
from imgmean.core.options import Options
from imgmean.outputs.destination import Destination
from imgmean.sources.base import Source
from imgmean.sources.table import open_source
from imgmean.storage.atomic import replacing
from imgmean.storage.roots import ANYWHERE, Roots
from imgmean_app.cli.remote.following import Follower
from imgmean_app.cli.remote.listings import Json

_FILES = {".npy": "mean.npy", ".png": "mean.png", ".json": "report.json"}


class Download:
    def __init__(self, name: str, overwrite: bool, state: Path) -> None:
        self.name = name
        self._destination = Destination(name, overwrite, Roots(private=ANYWHERE.resolve(state)))

    def check(self, request: Json) -> None:
        """Checks the destination, as far as that is possible before there is a result."""
        self._destination.check(_local_dataset(request["source"], request))

    def save(self, follower: Follower) -> None:
        destination, job = self._destination, follower.job
        data = follower.file(_FILES.get(destination.ending, "mean.binaryproto"))
        report = job["result"]
        try:
            if report["format"] == "several":
                source = _local_dataset(job["request"]["source"], job["request"], report["base"])
            else:
                source = _local_dataset(report["source"], job["request"])
            with replacing(destination.check(source), data, roots=destination.roots):
                return
        except OSError as error:
            problem = f"{destination.name}: this file cannot be written: {error.strerror}."
        except ImgmeanError as error:
            problem = str(error)
        raise OutputError(
            f"{problem}\nThe service keeps the result: "
            f"imgmean jobs download {printable(job['id'])} OUTPUT"
        )


def _local_dataset(name: str | list[str], request: Json, base: str = ".") -> Source[Any] | None:
    """Returns the dataset if this machine can open it, so that no download is written into it."""
    names = [option.name for option in fields(Options) if option.metadata["for_preview"]]
    options = Options(**{each: request[each] for each in names if each in request})
    with suppress(ImgmeanError):
        return open_source(name, Roots(base=Path(base)), options)
    return None
