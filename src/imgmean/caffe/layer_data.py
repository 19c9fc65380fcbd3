"""Checks of a data layer's dataset, on a sample of its records."""

import codecs
import os
from collections.abc import Iterator
from contextlib import closing
from itertools import islice

from imgmean.caffe.findings import LayerCheck
from imgmean.core.batches import Batch
from imgmean.core.images import shape_text
from imgmean.core.options import Options
from imgmean.cpu.device import CpuDevice
from imgmean.engine.plan import Plan, make_plan
from imgmean.records.layouts.table import ANNOTATED_DATUM, DATUM
from imgmean.sources.arrays.hdf5.source import Hdf5Source
from imgmean.sources.images.files import ListingSource
from imgmean.sources.images.image_list import parse_line
from imgmean.sources.images.windows import WindowSource
from imgmean.sources.nets.source import NetSource, layer_source
from imgmean.sources.text_files import as_text
from imgmean.stats.base import Context
from imgmean.stats.counts import ShapeCounts
from imgmean.storage.roots import ANYWHERE
from imgmean.storage.scratch import scratch_folder

_LAYOUTS = {"Data": DATUM.name, "AnnotatedData": ANNOTATED_DATUM.name}
_BACKENDS = {"0": "LEVELDB", "1": "LMDB"}
_SHARDS_SAMPLED, _BATCHES_OF_EACH = 4, 8


def check_data(check: LayerCheck) -> None:
    layer = check.layer
    if layer.type == "MemoryData":
        shape = tuple(map(layer.settings.integer, ("channels", "height", "width")))
        check.shapes = [shape]
        if min(shape) < 1:
            check.find(f"its data is {shape_text(shape)}", "Give channels, height and width.")
        return
    source = layer_source(check.net_name, check.net, layer, ANYWHERE, Options())
    check.found_under(source.base, layer.settings.text("source"))
    for path in filter(os.path.isfile, (check.net, source.dataset.path)):
        with path.open("rb") as file:
            if file.read(3) == codecs.BOM_UTF8:
                check.find(f"{path.name} starts with a byte order mark", "Save it without one.")
    if isinstance(source.dataset, Hdf5Source):
        _check_tops(check, source.dataset)
    elif isinstance(source.dataset, ListingSource):
        if _check_listing(check, source.dataset):
            _check_sample(check, source)
    else:
        _check_backend(check, source)
        _check_sample(check, source)


def _check_backend(check: LayerCheck, source: NetSource) -> None:
    settings, database = check.layer.settings, source.dataset
    backend, actual = settings.text("backend", "LEVELDB"), database.format.upper()
    if _BACKENDS.get(backend, backend) != actual:
        default = "" if "backend" in settings else ", by default"
        problem = f"its backend is {backend}{default}, but {database.name} is {actual}"
        check.find(problem, f"Write backend: {actual} in its data_param.")
    if not database.path.is_dir():
        check.find(f"its source {database.name} is a file", "Name a folder with a data.mdb in it.")


def _check_tops(check: LayerCheck, source: Hdf5Source) -> None:
    """Checks the layer's top arrays. They need not be images: some are labels or features."""
    base, files = source.listed()
    if not (base and files):
        check.find(f"{source.name} lists no file", "Write one file's path on each line.")
    elif not source.path.read_bytes().lstrip().startswith(b"/"):
        check.bases.add(base)
    for file in files:
        shapes = {top: source.shape_of(file, top) for top in check.layer.tops}
        if missing := [top for top, shape in shapes.items() if not shape]:
            check.find(f"{file} has no array {missing[0]}", "Name each top as an array in it.")
            return
        if len({shape[0] for shape in shapes.values()}) > 1:
            listed = ", ".join(f"{top} is {shape_text(shape)}" for top, shape in shapes.items())
            check.find(f"in {file}, {listed}", "Give them the same number of rows.")
            return


def _check_listing(check: LayerCheck, source: ListingSource[object]) -> bool:
    """Checks an image list or a window file, and returns whether all its files exist."""
    if isinstance(source, WindowSource):
        if 0 not in (labels := source.labels()) or labels == {0}:
            check.find(
                "Caffe needs both a foreground and a background window, whatever it samples",
                "Add the missing kind, or mend fg_threshold and bg_threshold.",
            )
    else:
        text = source.path.read_bytes().decode("utf-8-sig", "surrogateescape")
        for number, line in enumerate(text.removesuffix("\n").split("\n"), 1):
            path = line.rpartition(" ")[0] if " " in line else line  # Caffe's rule
            if not line.strip() or path != as_text(parse_line(line.strip())[0]):
                problem = f"Caffe would open {path!r} for line {number} of {source.name}"
                check.find(problem, "Write each line as a path, one space and a label.")
                break
    base, entries, files = source.listed()
    if missing := [file for file in files if not os.path.isfile(file)]:
        check.find(
            f"{len(missing):,} of the {len(files):,} files in {source.name} are missing, "
            f"such as {missing[0]}",
            "Mend the paths. Caffe puts root_folder before each, and adds no slash.",
        )
    elif entries:
        check.found_under(base, source.lookup.prefix + entries[0][0])
    return not missing


def _check_sample(check: LayerCheck, source: NetSource) -> None:
    name, options = source.dataset.name, source.adjust(Options())
    with scratch_folder() as scratch:
        work = make_plan(source, options, "", scratch)
        wanted = _LAYOUTS.get(check.layer.type)
        if work.layout and work.layout.name != wanted:
            problem = f"it reads {wanted}, but the records of {name} are {work.layout.name}"
            check.find(problem, "Use the layer that is made for them, or convert them.")
        statistics = CpuDevice().scan(
            _some_batches(source, work), work.layout, Context(name, options)
        )
    if not statistics.moments.count:
        check.find(f"{name} is empty", "Check that the step that fills it has succeeded.")
        return
    moments = statistics.moments.report()
    check.shapes = list(statistics[ShapeCounts].counts)
    check.brightest_channel = max(moments.channel_mean)
    if next(iter(statistics.moments.sums)).has_colors and moments.pixel_type != "uint8":
        check.find(f"its images are {moments.pixel_type}", "Set force_color or force_gray.")


def _some_batches(source: NetSource, plan: Plan) -> Iterator[Batch]:
    for shard in plan.shards[:: len(plan.shards) // _SHARDS_SAMPLED or 1]:
        with closing(source.read(shard)) as batches:
            yield from islice(batches, _BATCHES_OF_EACH)
