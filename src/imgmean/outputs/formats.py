"""Encodes a result in the format that a file's ending picks."""

from pathlib import PurePath
from typing import Protocol

from imgmean.core.errors import MixedSizesError
from imgmean.core.output_marks import marked_png
from imgmean.outputs.mean_files import Mean, binaryproto, npy
from imgmean.outputs.pictures import picture_of, png_of
from imgmean.records.formats.table import IMAGE_ENDINGS
from imgmean.storage.roots import StrPath

# These endings are refused: the user would expect that format, but would get a binaryproto.
FOREIGN_ENDINGS = frozenset(
    (
        *(ending for ending in IMAGE_ENDINGS if ending != ".png"),
        *(".svg", ".ico", ".tga", ".pfm", ".psd", ".dcm", ".nii", ".fits", ".mp4", ".avi", ".pdf"),
        *(".txt", ".text", ".log", ".md", ".rst", ".html", ".htm", ".xml", ".csv", ".tsv", ".lst"),
        *(".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".jsonl", ".ndjson", ".json5"),
        *(".prototxt", ".pbtxt", ".py", ".ipynb", ".sh", ".js", ".m", ".lua"),
        *(".npz", ".h5", ".hdf5", ".hdf", ".he5", ".nc", ".mat", ".zarr", ".xls", ".xlsx"),
        *(".parquet", ".arrow", ".feather", ".tfrecord", ".tfrecords", ".rec"),
        *(".pt", ".pth", ".t7", ".ckpt", ".safetensors", ".onnx", ".keras", ".nd", ".params"),
        *(".caffemodel", ".solverstate", ".pkl", ".pickle", ".joblib"),
        *(".mdb", ".lmdb", ".ldb", ".db", ".sqlite"),
        *(".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".7z"),
    )
)


class About(Protocol):
    """The facts about a mean, from its report or from the file that held it."""

    @property
    def channel_order(self) -> str: ...
    @property
    def value_max(self) -> float | None: ...
    @property
    def no_mean_image(self) -> str | None: ...
    def to_json(self) -> str: ...


def ending_of(name: StrPath) -> str:
    return PurePath(name).suffix.lower()


def format_of(ending: str) -> str:
    return ending if ending in (".npy", ".png", ".json") else ".binaryproto"


def is_report(ending: str) -> bool:
    return ending == ".json"


def encode(ending: str, mean: Mean | None, about: About) -> bytes:
    if is_report(ending):
        return about.to_json().encode()
    if mean is None:
        raise MixedSizesError(str(about.no_mean_image))
    if ending == ".png":
        return marked_png(png_of(picture_of(mean, about.channel_order, about.value_max)))
    return npy(mean) if ending == ".npy" else binaryproto(mean)
