"""Formats that imgmean does not read. They are recognised so that the error can name them."""

import os
import re
import zlib
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from imgmean.core.errors import ForbiddenPathError, UnknownFormatError, printable
from imgmean.core.output_marks import NPY_MAGIC
from imgmean.records.formats.table import IMAGE_ENDINGS
from imgmean.sources.candidate import Candidate

_HEADER_BYTES, _GZIP_MAGIC = 1024, b"\x1f\x8b"
_ZARR_FILES = (".zarray", ".zgroup", "zarr.json")
# A folder is judged by a few of its files, at any depth.
_ENTRIES_TRIED, _FOLDERS_TRIED = 8, 8


class _Format(NamedTuple):
    name: str
    loader: str
    start: bytes  # a regular expression for the start of a file


_FORMATS = (
    # A length and its checksum come first, and then the nested tags of a tf.train.Example.
    _Format("TFRecord", "tf.data", rb".{4}\0{4}.{4}\n[\x80-\xff]{0,4}.\n"),
    _Format("MXNet's RecordIO", "mxnet.recordio", rb"\n\x23\xd7\xce"),
    _Format("DICOM", "pydicom", rb".{128}DICM"),
    _Format("NIfTI", "nibabel", rb".{344}n[+i]1\0|.{4}n[+i]2\0\r\n"),
    _Format("MATLAB's .mat", "scipy.io.loadmat", rb"MATLAB 5\.0 MAT-file"),
    _Format("PyTorch's pickle", "torch.load", rb"PK\x03\x04.{26}[^/]{1,255}/data\.pkl"),
    _Format("a pickle", "pickle.load, if you trust it,", rb"\x80([\x02\x03][]}(c]|[\x04\x05]\x95)"),
)
_ZARR = _Format("Zarr", "zarr.open", b"")
# Each line has an index, labels and a path.
_RECORDIO_LIST = re.compile(r"\d+(\t[-+.\de]+)+\t[^\t\n]+\.\w+\r?$", re.MULTILINE)


def recognise(candidate: Candidate) -> None:
    """Never returns a source. It raises for a file of a format that it knows."""
    if _RECORDIO_LIST.match(candidate.text):
        raise UnknownFormatError(
            f"{candidate.name}: this is a .lst of MXNet's RecordIO, which imgmean does not read.\n"
            "Name the folder of its images, or pass your own loader's images to imgmean.compute()."
        )
    if not candidate.path.name.lower().endswith(IMAGE_ENDINGS):  # some TIFFs are DICOM files too
        _refuse(candidate, _of_file(candidate))


def refuse_folder(candidate: Candidate) -> None:
    """Raises if a folder, in which there is no image, holds a format that it knows."""
    if candidate.path.is_dir():
        _refuse(candidate, _in_folder(candidate))


def _refuse(candidate: Candidate, found: tuple[_Format, Path] | None) -> None:
    if found:
        format, file = found
        what = (
            "this" if file == candidate.path else printable(str(file.relative_to(candidate.path)))
        )
        raise UnknownFormatError(
            f"{candidate.name}: {what} is {format.name}, which imgmean does not read.\n"
            f"Load it in Python with {format.loader} and pass the images to imgmean.compute()."
        )


def _of_file(file: Candidate) -> tuple[_Format, Path] | None:
    start = file.start
    if start.startswith(NPY_MAGIC):  # its pixels lie where other formats have their marks
        return None
    if start.startswith(_GZIP_MAGIC):
        with suppress(zlib.error):
            start = zlib.decompressobj(wbits=31).decompress(start, _HEADER_BYTES)
    known = (each for each in _FORMATS if re.match(each.start, start, re.DOTALL))
    return next(((each, file.path) for each in known), None)


def _in_folder(top: Candidate) -> tuple[_Format, Path] | None:
    folders = [top.path]
    for folder in islice(folders, _FOLDERS_TRIED):  # the list grows meanwhile
        with suppress(OSError, ForbiddenPathError):
            with top.roots.listing(folder) as entries:  # this raises outside the roots
                paths = sorted(folder / entry.name for entry in islice(entries, _ENTRIES_TRIED))
            if any(os.path.lexists(folder / name) for name in _ZARR_FILES):
                return _ZARR, folder
            for path in paths:
                if path.is_dir():
                    folders.append(path)
                elif found := _of_file(replace(top, path=path)):
                    return found
    return None
