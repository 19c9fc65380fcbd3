"""Compute a dataset's mean image, and the mean and std of each channel."""

from argparse import ArgumentParser, Namespace

from imgmean_app.cli.option_flags import add_option_flags, options_from
from imgmean_app.cli.process import compute_and_save
from imgmean_app.cli.progress import progress_bar
from imgmean_app.cli.summary import summary


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source", metavar="SOURCE", help="a database, images, a list, arrays or a net"
    )
    parser.add_argument(
        "outputs",
        metavar="OUTPUT",
        nargs="*",
        default=[],
        help="a file to write: .npy, .png, .json, or else a binaryproto",
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument("--workers", type=int, metavar="N", help="processes (default: one a core)")
    add_option_flags(parser)


def run(arguments: Namespace) -> None:
    source, outputs, options = arguments.source, arguments.outputs, options_from(arguments)
    with progress_bar() as on_progress:
        report = compute_and_save(source, outputs, options, arguments.workers, on_progress).report
    print(report.to_json() if arguments.json else summary(source, report, outputs), end="")
