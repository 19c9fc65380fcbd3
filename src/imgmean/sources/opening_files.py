"""Which source a path is, if it is no database."""

import codecs
import os
import re
from pathlib import Path
from typing import Any

from imgmean.errors import EmptyDatasetError, UnknownFormatError
from imgmean.nets.layers import choose_layer
from imgmean.nets.prototxt import read_prototxt
from imgmean.options import Options
from imgmean.outputs.marks import NPY_MAGIC
from imgmean.records.image_files import is_image_file
from imgmean.roots import Roots
from imgmean.sources.base import Source
from imgmean.sources.folder import FolderSource
from imgmean.sources.hdf5 import HDF5_ENDINGS, Hdf5Source
from imgmean.sources.hdf5_files import is_hdf5
from imgmean.sources.image_list import ImageListSource, names_an_image, parse_line
from imgmean.sources.net import layer_source
from imgmean.sources.numpy_files import NpySource, NpzSource
from imgmean.sources.text_files import Lookup, lines_of
from imgmean.sources.windows import IMAGE_HEADER, WindowSource

_SNIFFED_BYTES = 64 * 1024
_NET_FIELD = re.compile(
    r"^[ \t]*+((layers?|(train_|test_)?net_param)[\s:]*+[{<]|(name|input|net|train_net)\s*+:)",
    re.MULTILINE,
)


def recognise_files(name: str, path: Path, roots: Roots, options: Options) -> Source[Any] | None:
    if path.is_dir():
        return _folder(name, path, roots)
    return _file(name, path, roots, options) if path.is_file() else None


def _folder(name: str, path: Path, roots: Roots) -> Source[Any] | None:
    # Any pictures beside databases are hardly the dataset that was meant.
    with roots.listing(path) as entries:
        databases = {
            folder.name
            for folder in entries
            if folder.is_dir(follow_symlinks=False)
            and any(os.path.lexists(f"{folder.path}/{each}") for each in ("data.mdb", "CURRENT"))
        }
    if databases:
        raise UnknownFormatError(
            f"{name}: this folder is not itself a dataset.\n"
            f"Name one of the databases in it: {', '.join(sorted(databases)[:5])}."
        )
    source = FolderSource(name, path, roots)
    return source if source.has_an_image() else None


def _file(name: str, path: Path, roots: Roots, options: Options) -> Source[Any] | None:
    start, has_hdf5 = _sniff(path, roots)
    if has_hdf5:  # it comes first, since its user block may look like any other format
        lookup = Lookup.near(path, roots)
        return Hdf5Source(name, path, lookup, False, options.axes, options.key, options.blank)
    if not start.strip():
        raise EmptyDatasetError(f"{name}: the file is empty.")
    if start.startswith(NPY_MAGIC):
        return NpySource(name, path, roots, options.axes, options.blank)
    if start.startswith(b"PK\x03\x04"):
        return NpzSource(name, path, roots, options.axes, options.key, options.blank)
    if is_image_file(start):
        return FolderSource(name, path, roots)
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise UnknownFormatError(f"{name}: this text is in UTF-16.\nSave it as UTF-8.")
    if b"\0" in start:
        return None
    return _text(name, path, roots, options, start.decode("utf-8-sig", "surrogateescape"))


def _text(name: str, path: Path, roots: Roots, options: Options, start: str) -> Source[Any] | None:
    if _NET_FIELD.search(start) or path.suffix == ".prototxt":
        layer = choose_layer(name, read_prototxt(name, path, roots), options)
        return layer_source(name, path, layer, roots, options)
    lookup, lines = Lookup.for_list(path, roots, options), lines_of(start.replace("\r", "\n"))
    if IMAGE_HEADER.match(start):
        return WindowSource(name, path, lookup)
    listed = parse_line(lines[0])[0] if lines else ""
    first = lookup.find(listed)
    first_start, has_hdf5 = _sniff(first, roots) if first and first.is_file() else (b"", False)
    if listed.lower().endswith(HDF5_ENDINGS) or has_hdf5:
        return Hdf5Source(name, path, lookup, True, options.axes, options.key, options.blank)
    if is_image_file(first_start) or any(map(names_an_image, lines[:2])):
        return ImageListSource(name, path, lookup)
    return None


def _sniff(path: Path, roots: Roots) -> tuple[bytes, bool]:
    """How the file starts, and whether it is HDF5."""
    with roots.open(path) as file:
        return file.read(_SNIFFED_BYTES), is_hdf5(file)
