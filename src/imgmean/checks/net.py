"""What Caffe would abort on, or silently get wrong, about a net's data and mean."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial
from pathlib import Path

from imgmean.errors import BadNetError, ImgmeanError, printable
from imgmean.nets.layers import DataLayer, data_layers, no_dataset_layer
from imgmean.nets.prototxt import read_prototxt
from imgmean.options import Options
from imgmean.outputs.mean_files import read_mean_file
from imgmean.pool import Pool
from imgmean.records.image import shape_text
from imgmean.records.layouts import ANNOTATED_DATUM, DATUM
from imgmean.roots import ANYWHERE
from imgmean.scan import Plan, plan
from imgmean.scratch import scratch_folder
from imgmean.sources.image_list import parse_line
from imgmean.sources.net import NetSource, layer_source
from imgmean.sources.opening import open_database
from imgmean.sources.text_files import Lookup
from imgmean.sources.windows import WindowSource

Shape = tuple[int, ...]

_TRANSFORM_FIELDS = (
    *("scale", "mirror", "crop_size", "mean_file", "mean_value", "force_color", "force_gray"),
    *("crop_h", "crop_w", "resize_param", "noise_param", "distort_param"),  # SSD's
    *("expand_param", "emit_constraint"),
)
_LAYOUTS = {"Data": DATUM.name, "AnnotatedData": ANNOTATED_DATUM.name}


@dataclass(frozen=True)
class Finding:
    layer: str
    problem: str
    fix: str


@dataclass
class NetCheck:
    layers: list[str]
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def check_net(name: str, pool: Pool) -> NetCheck:
    path = ANYWHERE.resolve(name)
    net = read_prototxt(name, path)
    if not (layers := data_layers(net)):
        raise BadNetError(f"{name}: {no_dataset_layer(net)}")
    check, bases = NetCheck(list(map(str, layers))), dict[Path, DataLayer]()
    for layer in layers:
        checker = _LayerCheck(name, path, layer, pool)
        check.findings += [Finding(str(layer), *found) for found in checker.problems()]
        check.notes += checker.notes
        bases |= dict.fromkeys(checker.bases, layer)
    if len(bases) > 1:
        problem = f"its relative paths start from different folders: {', '.join(map(str, bases))}"
        fix = "Caffe starts them all from its working directory: make them agree, or absolute."
        check.findings.append(Finding(str([*bases.values()][-1]), problem, fix))
    elif bases.keys() - {Path.cwd()}:
        check.notes.append(f"Run Caffe from {min(bases)}: the net's paths start there.")
    return check


class _LayerCheck:
    """Its methods yield each problem with its fix."""

    def __init__(self, name: str, net: Path, layer: DataLayer, pool: Pool) -> None:
        self._name, self._net, self._layer, self._pool = name, net, layer, pool
        self._transform = layer.transform
        self._shape: Shape | None = None  # of the data, before any crop
        self.bases: list[Path] = []
        self.notes: list[str] = []

    def problems(self) -> Iterator[tuple[str, str]]:
        for part in (self._fields, self._data, self._crop, self._mean_values, self._mean_file):
            try:
                yield from part()
            except ImgmeanError as error:
                message = (
                    str(error).removeprefix(f"{self._name}: ").removeprefix(f"{self._layer}: ")
                )
                problem, _, fix = message.partition("\n")
                yield problem.rstrip("."), fix or "Mend it in the net, or make that file again."

    def _fields(self) -> Iterator[tuple[str, str]]:
        for name in sorted(self._transform.keys() - set(_TRANSFORM_FIELDS)):
            if meant := get_close_matches(name, _TRANSFORM_FIELDS, 1, cutoff=0.75):
                yield f"transform_param has no field {name}", f"Remove it, or write {meant[0]}."
            else:
                self.notes.append(f"{self._layer}: only a fork of Caffe can know {name}.")
        if self._layer.type == "HDF5Data" and self._transform:
            yield "an HDF5Data layer takes no transform_param", "Apply it to the stored arrays."
        if self._transform.flag("force_color") and self._transform.flag("force_gray"):
            yield "it has both force_color and force_gray", "Keep one."
        if self._layer.settings.integer("batch_size") < 1:
            yield "it has no batch_size", "Give it one."

    def _data(self) -> Iterator[tuple[str, str]]:
        layer = self._layer
        if layer.type == "MemoryData":
            self._shape = tuple(map(layer.settings.integer, ("channels", "height", "width")))
            if min(self._shape) < 1:
                yield f"its data is {shape_text(self._shape)}", "Give channels, height and width."
            return
        source = layer_source(self._name, self._net, layer, ANYWHERE, Options(), open_database)
        self._note_base(layer.settings.text("source"), source.base)
        backend = layer.settings.text("backend", "LEVELDB")
        actual = source.dataset.format.upper()
        if layer.type in _LAYOUTS and {"0": "LEVELDB", "1": "LMDB"}.get(backend, backend) != actual:
            default = "" if "backend" in layer.settings else ", by default"
            problem = f"its backend is {backend}{default}, but {source.dataset.name} is {actual}"
            yield problem, f"Write backend: {actual} in its data_param."
        if layer.type == "ImageData":
            yield from self._list_lines(source)
        elif isinstance(source.dataset, WindowSource):
            labels = source.dataset.labels()
            if 0 not in labels or labels == {0}:
                problem = (
                    "Caffe needs both a foreground and a background window, whatever it samples"
                )
                yield problem, "Add the missing kind, or mend fg_threshold and bg_threshold."
        for file in (self._net, source.dataset.path):
            if file.is_file() and _starts_with_bom(file):
                yield f"{file.name} starts with a byte order mark", "Save it as UTF-8 without one."
        yield from self._first_record(source, self._plan(source))

    def _plan(self, source: NetSource) -> Plan:
        with scratch_folder() as scratch:
            return self._pool.call(partial(plan, source, source.adjust(Options()), scratch))

    def _first_record(self, source: NetSource, found: Plan) -> Iterator[tuple[str, str]]:
        name, wanted = source.dataset.name, _LAYOUTS.get(self._layer.type)
        self._shape = found.first_shape
        if not found.first_shape:
            yield (
                f"{name} is empty, or its first record is bad",
                f"See: imgmean compute {self._name}",
            )
        elif found.layout and found.layout.name != wanted:
            problem = f"it reads {wanted}, but the records of {name} are {found.layout.name}"
            yield problem, "Use the layer that is made for them, or convert them."
        elif wanted and found.first_pixel_type not in ("uint8", "float32"):
            yield f"its images are {found.first_pixel_type}", "Set force_color or force_gray."
        if not wanted and found.base and (first := _first_listed(source)):
            self._note_base(self._layer.settings.text("root_folder") + first, found.base)

    def _list_lines(self, source: NetSource) -> Iterator[tuple[str, str]]:
        """Caffe takes all before a line's last space for the path, whatever that is."""
        text = source.dataset.path.read_bytes().decode("utf-8-sig", "surrogateescape")
        for number, line in enumerate(text.removesuffix("\n").split("\n"), 1):
            path = line.rpartition(" ")[0] if " " in line else line
            if not line.strip() or path != parse_line(line.strip())[0]:
                problem = f"Caffe would open {path!r} for line {number} of {source.dataset.name}"
                yield printable(problem), "Write each line as a path, one space and a label."
                return

    def _crop(self) -> Iterator[tuple[str, str]]:
        crop = self._transform.integer("crop_size")
        if self._shape and crop > min(self._shape[1:]):
            problem = f"its crop is {crop}x{crop}, but its data is {shape_text(self._shape)}"
            yield problem, f"Set crop_size to {min(self._shape[1:])} or less, or resize the data."

    def _mean_values(self) -> Iterator[tuple[str, str]]:
        count = len(self._transform.texts("mean_value"))
        if count and "mean_file" in self._transform:
            yield "it has both a mean_file and mean_value", "Keep one kind."
        if self._shape and count not in (0, 1, self._shape[0]):
            problem = f"it has {count} mean_value, but its data is {shape_text(self._shape)}"
            yield problem, f"Give one for all channels, or {self._shape[0]}."

    def _mean_file(self) -> Iterator[tuple[str, str]]:
        if "mean_file" not in self._transform:
            return
        written = self._transform.text("mean_file")
        base, name = Lookup.near(self._net, ANYWHERE).base_for([written]), printable(written)
        phase = min(self._layer.phases - {"test"} or {"test"})
        remake = f"imgmean compute {self._name} {name} --layer {self._layer.name} --phase {phase}"
        if not (base / written).is_file():
            yield f"its mean_file {name} does not exist", f"Make it: {remake}"
            return
        self._note_base(written, base)
        file = read_mean_file(base / written)
        mean, data = file.mean.shape, self._shape
        if file.stored_as.startswith(("npy", "BlobProtoVector")) or len(file.stored_shape) != 4:
            problem = (
                f"Caffe misreads {name}: it is {shape_text(file.stored_shape)}, "
                f"as {file.stored_as}, and should be a BlobProto of 1x{shape_text(mean)}"
            )
            yield problem, f"Convert it: imgmean convert {name} mean.binaryproto"
        if not data:
            return
        contrast = f"its mean is {shape_text(mean)}, but its data is {shape_text(data)}"
        if self._layer.type != "WindowData":
            if mean != data:
                yield f"{contrast} before any crop", f"Make the mean of that data: {remake}"
        elif mean[1] != mean[2] or mean[1] < data[1] or mean[0] != data[0]:
            problem = f"{contrast}: it must be square, and no smaller, which Caffe does not check"
            yield problem, f"Make the mean of its windows: {remake}"

    def _note_base(self, written: str, base: Path) -> None:
        if not written.startswith("/"):
            self.bases.append(base)


def _starts_with_bom(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(3) == codecs.BOM_UTF8


def _first_listed(source: NetSource) -> str | None:
    """The start of the first path in a list or a window file: enough to tell if it is absolute."""
    with source.dataset.path.open(encoding="utf-8-sig", errors="replace") as file:
        words = file.read(4096).replace("#", "# ").split()
    return next(iter(words[2:] if words[:1] == ["#"] else words), None)
