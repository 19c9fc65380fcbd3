"""A net's prototxt: the dataset of one of its data layers, read as that layer reads it."""

import zlib
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from imgmean.core.batches import Batch
from imgmean.core.errors import (
    BadNetError,
    InvalidOptionError,
    SourceNotFoundError,
    UnknownFormatError,
    printable,
)
from imgmean.core.options import Color, Options
from imgmean.sources.arrays.hdf5.source import Hdf5Source
from imgmean.sources.base import Snapshot, Source
from imgmean.sources.candidate import Candidate
from imgmean.sources.images.image_list import ImageListSource
from imgmean.sources.images.selection import Selection
from imgmean.sources.images.unmatched import with_pattern_notes
from imgmean.sources.images.windows import Sampling, WindowSource
from imgmean.sources.leveldb import source as leveldb
from imgmean.sources.lmdb import source as lmdb
from imgmean.sources.nets.layers import DataLayer, choose_layer
from imgmean.sources.nets.prototxt import read_prototxt
from imgmean.sources.text_files import Lookup, as_text
from imgmean.storage.file_sets import FileSet
from imgmean.storage.files import reading
from imgmean.storage.roots import Roots, StrPath


def net_source(candidate: Candidate) -> "NetSource":
    name, path, roots, options = candidate.name, candidate.path, candidate.roots, candidate.options
    layer = choose_layer(name, read_prototxt(name, path, roots), options)
    return layer_source(name, path, layer, roots, options)


@dataclass(frozen=True)
class NetSource(Source[Any]):
    dataset: Source[Any]
    written: str  # the layer's source, as the net has it
    lookup: Lookup  # where that is looked for
    base: Path  # where it was found
    resize: tuple[int, int] | None
    color: Color | None
    layer_digest: str
    format = "net"

    @property
    def lists_files(self) -> bool:
        return self.dataset.lists_files

    def pinned(self) -> Self:
        return replace(self, dataset=self.dataset.pinned())

    def adjust(self, options: Options) -> Options:
        resize, color = options.resize or self.resize, options.color or self.color
        try:
            return self.dataset.adjust(replace(options, resize=resize, color=color))
        except InvalidOptionError as error:
            raise BadNetError(f"{self.name}: the layer's {error}") from error

    def owns(self, real_path: Path) -> bool:
        return real_path == self.path or self.dataset.owns(real_path)

    def plainly_owns(self, real_path: Path) -> bool:
        return real_path == self.path or self.dataset.plainly_owns(real_path)

    def size_hint(self) -> int | None:
        return self.dataset.size_hint()

    def files(self) -> Sequence[StrPath]:
        return self.dataset.files()

    def file_sets(self) -> list[FileSet]:
        return self.dataset.file_sets()

    def fingerprint(self) -> str:
        return f"{self.dataset.fingerprint()}-{self.layer_digest}"

    def snapshot(self, scratch: Path) -> Snapshot[Any]:
        return with_pattern_notes(self.name, self.member_snapshot(scratch))

    def member_snapshot(self, scratch: Path) -> Snapshot[Any]:
        self.lookup.require_one_base(self.name, [self.written])
        snapshot = self.dataset.member_snapshot(scratch)
        snapshot.base = snapshot.base or self.base
        return snapshot

    def read(self, shard: Any) -> Generator[Batch]:
        return self.dataset.read(shard)


def layer_source(
    name: str,
    net: Path,
    layer: DataLayer,
    roots: Roots,
    options: Options,
) -> NetSource:
    settings, where = layer.settings, f"{name}: {layer}"
    if layer.type == "MemoryData":
        raise BadNetError(
            f"{where} has no dataset: a program feeds it.\nPass its arrays to imgmean.compute()."
        )
    # Caffe takes every path from its working directory, so a source that is there is not in doubt.
    near_net = replace(Lookup.near(net, roots), trusts_first=True)
    if options.root_folder:
        near_net = replace(near_net, bases=(roots.resolve(options.root_folder), *near_net.bases))
    written = settings.text("source")
    base = near_net.base_for([written])
    path, its_name = roots.resolve(base / written), printable(written)
    if not (written and path.exists()):
        raise SourceNotFoundError(
            f"{where}: its source {its_name!r} is not under the working directory, the net's "
            "folder or its parents.\nMend the path, or run from the folder that Caffe runs from."
        )

    if layer.type not in ("Data", "AnnotatedData") and not path.is_file():
        raise BadNetError(f"{where}: its source {its_name!r} is no file.\nName the text file.")

    lookup = Lookup.for_list(path, roots, options)
    if not options.root_folder:
        bases = base, *lookup.bases, *net.parents
        lookup = Lookup(roots, bases, settings.text("root_folder"), trusts_first=True)
    selection = Selection.of(options)
    color: Color | None = None
    dataset: Source[Any]
    if layer.type == "ImageData":
        dataset = ImageListSource(its_name, path, lookup, selection=selection)
        size = settings.integer("new_height"), settings.integer("new_width")
        color = "color" if settings.flag("is_color", default=True) else "gray"
    elif layer.type == "WindowData":
        dataset = WindowSource(its_name, path, lookup, _sampling(where, layer), selection=selection)
        size = (layer.transform.integer("crop_size"),) * 2
    elif layer.type == "HDF5Data":
        top = "data" if "data" in layer.tops else next(map(as_text, layer.tops), None)
        key = options.key or top
        axes, size = options.axes, (0, 0)
        dataset = Hdf5Source(its_name, path, lookup, True, axes, key, options.blank, is_blob=True)
    else:
        dataset = _database(Candidate(its_name, path, roots, options))
        resize = layer.transform.part("resize_param")
        is_warp = resize.text("resize_mode", "WARP") in ("WARP", "1")
        size = (resize.integer("height"), resize.integer("width")) if is_warp else (0, 0)
        if layer.transform.flag("force_color") or settings.flag("force_encoded_color"):
            color = "color"
        elif layer.transform.flag("force_gray"):
            color = "gray"
    digest = f"{zlib.crc32(ascii((layer.tops, settings, layer.transform)).encode()):08x}"
    new_size = size if any(size) else None
    return NetSource(name, net, dataset, written, near_net, base, new_size, color, digest)


def _database(candidate: Candidate) -> Source[Any]:
    with reading(candidate.name):
        if database := lmdb.recognise(candidate) or leveldb.recognise(candidate):
            return database
    raise UnknownFormatError(f"{candidate.name}: this is neither an LMDB nor a LevelDB.")


def _sampling(where: str, layer: DataLayer) -> Sampling:
    settings, crop = layer.settings, layer.transform.integer("crop_size")
    inner = crop - 2 * settings.integer("context_pad")
    if inner <= 0:
        raise BadNetError(f"{where}: it needs a crop_size above twice its context_pad.")
    fields = "fg_threshold", "bg_threshold", "fg_fraction"
    fg_threshold, bg_threshold, fg_fraction = (
        settings.real(field, getattr(Sampling, field)) for field in fields
    )
    is_square = settings.text("crop_mode") == "square"
    return Sampling(fg_threshold, bg_threshold, fg_fraction, crop / inner, is_square)
