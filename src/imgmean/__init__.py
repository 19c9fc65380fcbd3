"""Exact, fast means of image datasets."""

from importlib import import_module
from typing import TYPE_CHECKING

from imgmean.core.errors import ImgmeanError
from imgmean.version import __version__

if TYPE_CHECKING:
    from imgmean.api import compute
    from imgmean.outputs.mean_files import read_mean
    from imgmean.outputs.result import Result

__all__ = ["ImgmeanError", "Result", "__version__", "compute", "read_mean"]

# Imported on first use, so that a command can set NumPy's thread count before NumPy loads.
_HOMES = {
    "compute": "imgmean.api",
    "read_mean": "imgmean.outputs.mean_files",
    "Result": "imgmean.outputs.result",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'imgmean' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
