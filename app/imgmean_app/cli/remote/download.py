"""A job's result, into a local file under the library's rules for outputs."""

from contextlib import suppress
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
        """As far as can be told before there is a result."""
        self._destination.check(_if_here(request["source"], request))

    def save(self, follower: Follower) -> None:
        destination, job = self._destination, follower.job
        data = follower.file(_FILES.get(destination.ending, "mean.binaryproto"))
        report = job["result"]
        try:
            if report["format"] == "several":
                source = _if_here(job["request"]["source"], job["request"], report["base"])
            else:
                source = _if_here(report["source"], job["request"])
            with replacing(destination.check(source), data, roots=destination.roots):
                return
        except OSError as error:
            problem = f"{destination.name}: cannot write this: {error.strerror}."
        except ImgmeanError as error:
            problem = str(error)
        raise OutputError(
            f"{problem}\nThe service keeps the result: "
            f"imgmean jobs download {printable(job['id'])} OUTPUT"
        )


def _if_here(name: str | list[str], request: Json, base: str = ".") -> Source[Any] | None:
    """The dataset, if this machine sees it too: a download must not become part of it."""
    names = ("axes", "root_folder", "key", "blank", "phase", "layer")
    options = Options(**{each: request[each] for each in names})
    with suppress(ImgmeanError):
        return open_source(name, Roots(base=Path(base)), options)
    return None
