"""Checks of a data layer's own fields: its transform_param, its crop and its mean."""

import shlex
from difflib import get_close_matches

from imgmean.caffe.findings import LayerCheck
from imgmean.core.images import shape_text
from imgmean.outputs.mean_files import read_mean_file
from imgmean.sources.text_files import Lookup
from imgmean.storage.roots import ANYWHERE

_SINGLE = ("mean_file", "crop_size", "scale", "mirror", "force_color", "force_gray")
_STANDARD = (*_SINGLE, "mean_value")
_OF_SSD = (
    *("crop_h", "crop_w", "resize_param", "noise_param", "distort_param", "expand_param"),
    "emit_constraint",
)


def check_fields(check: LayerCheck) -> None:
    layer, transform = check.layer, check.layer.transform
    known = _STANDARD + _OF_SSD * (layer.type == "AnnotatedData")
    for name in sorted(transform.keys() - set(known)):
        meant = get_close_matches(name, known, 1, cutoff=0.75)
        meant += [field for field in known if field.startswith(name)]
        if meant and name not in _OF_SSD:
            check.find(f"transform_param has no field {name}", f"Remove it, or write {meant[0]}.")
        else:
            check.notes.append(f"{layer}: only a fork of Caffe knows transform_param's {name}.")
    for name in _SINGLE:
        if len(transform.get(name, [])) > 1:
            check.find(f"it has {name} more than once", "Keep one.")
    if "mean_value" in layer.settings:
        check.find("its mean_value is among its source's settings", "Move it to transform_param.")
    if layer.type == "HDF5Data" and layer.has_transform:
        check.find("an HDF5Data layer takes no transform_param", "Apply it to the stored arrays.")
    if transform.flag("force_color") and transform.flag("force_gray"):
        check.find("it has both force_color and force_gray", "Keep one.")
    if layer.type != "ImageData" and layer.settings.integer("batch_size") < 1:
        check.find("it has no batch_size", "Give it one.")


def check_crop(check: LayerCheck) -> None:
    transform = check.layer.transform
    crop = transform.integer("crop_size")
    height, width = (crop or transform.integer(field) for field in ("crop_h", "crop_w"))
    if smaller := [shape for shape in check.shapes if height > shape[1] or width > shape[2]]:
        check.find(
            f"its crop is {height}x{width}, but its data is {shape_text(smaller[0])}",
            f"Set crop_size to {min(smaller[0][1:])} or less, or resize the data.",
        )
    cropped = {(shape[0], height or shape[1], width or shape[2]) for shape in check.shapes}
    is_batched = len(cropped) > 1 and check.layer.settings.integer("batch_size") > 1
    if (
        "resize_param" not in transform
        and len(check.shapes) > 1
        and (is_batched or "mean_file" in transform)
    ):
        examples = " and ".join(map(shape_text, check.shapes[:2]))
        check.find(
            f"its data has differing shapes, such as {examples}",
            "A batch, and a mean_file, need one: resize the data, or force its colour.",
        )


def check_mean(check: LayerCheck) -> None:
    transform = check.layer.transform
    count = len(transform.reals("mean_value"))
    if count and "mean_file" in transform:
        check.find("it has both a mean_file and mean_value", "Keep one kind.")
    for shape in check.shapes[:1]:
        if count not in (0, 1, shape[0]):
            problem = f"it has {count} mean_value, but its data is {shape_text(shape)}"
            check.find(problem, f"Give one for all channels, or {shape[0]}.")
    if "mean_file" in transform:
        _check_mean_file(check, transform.text("mean_file"))


def _check_mean_file(check: LayerCheck, name: str) -> None:
    layer, base = check.layer, Lookup.near(check.net, ANYWHERE).base_for([name])
    phase = "test" if layer.phases == {"test"} else "train"
    words = "imgmean", "compute", check.net_name, name, "--layer", layer.name, "--phase", phase
    remake = shlex.join(words)
    if not (base / name).is_file():
        check.find(f"its mean_file {name} does not exist", f"Make it: {remake}")
        return
    check.found_under(base, name)
    file = read_mean_file(base / name)
    mean = file.mean.shape
    if file.stored_as.startswith(("npy", "BlobProtoVector")) or len(file.stored_shape) != 4:
        check.find(
            f"Caffe misreads {name}: it is {shape_text(file.stored_shape)}, as {file.stored_as}, "
            f"and should be a BlobProto of 1x{shape_text(mean)}",
            f"Convert it: imgmean convert {shlex.quote(name)} mean.binaryproto",
        )
    if 0 < file.mean.max() <= 1 and check.brightest_channel > 8:
        problem = "its mean is on a 0-1 scale, but Caffe subtracts it before it scales the data"
        check.find(problem, f"Make the mean of that data: {remake}")
    for data in check.shapes[:1]:
        contrast = f"its mean is {shape_text(mean)}, but its data is {shape_text(data)}"
        if layer.type != "WindowData":
            if mean != data:
                check.find(f"{contrast} before any crop", f"Make the mean of that data: {remake}")
        elif mean[1] != mean[2] or mean[1] < data[1] or mean[0] != data[0]:
            problem = f"{contrast}: it must be square, and no smaller, which Caffe does not check"
            check.find(problem, f"Make the mean of its windows: {remake}")
