"""Write a mean file in another format, or at another size."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from imgmean.core.errors import InvalidOptionError, OutputError
from imgmean.core.options import Options
from imgmean.storage.roots import ANYWHERE

EXAMPLES = (
    "imgmean convert mean.binaryproto mean.npy",
    "imgmean convert mean.binaryproto cropped.binaryproto --crop 224x224",
)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("mean", metavar="MEAN", help="read this .binaryproto or .npy file")
    add("output", metavar="OUTPUT", help="write this .binaryproto, .npy, .png or .json file")
    add("--crop", metavar="HxW", help="keep the centre, as Caffe's test crop does; N is NxN")
    add("--resize", metavar="HxW", help="resize the mean bilinearly; N is the shorter side")
    add("--overwrite", action="store_true", help="replace OUTPUT even if it is not a mean file")


def run(arguments: Namespace) -> None:
    from imgmean.core.images import shape_text
    from imgmean.outputs.destination import Destination, save
    from imgmean.outputs.mean_files import read_mean_file
    from imgmean.records.geometry import centre, from_planes

    if arguments.crop is not None and arguments.resize is not None:
        raise InvalidOptionError("Pass --crop or --resize, not both.")
    file = read_mean_file(arguments.mean)
    if not arguments.overwrite and ANYWHERE.resolve(arguments.mean) == ANYWHERE.resolve(
        arguments.output
    ):
        raise OutputError(
            f"{arguments.output}: this file is the input.\nName another file, or pass --overwrite."
        )
    mean = file.mean
    options = Options(resize=arguments.resize, crop=arguments.crop)
    if options.crop and not centre(mean.shape[1:], options):
        raise OutputError(
            f"{arguments.mean}: the mean is {shape_text(mean.shape)}, too small to crop "
            f"to {shape_text(options.crop)}.\nPass --resize instead."
        )
    if options.resize or options.crop:
        mean = from_planes(mean, None, options).pixels
    save([Destination(arguments.output, arguments.overwrite)], mean, replace(file, mean=mean), None)
