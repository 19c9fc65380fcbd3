"""Show what a mean file holds."""

from argparse import ArgumentParser, Namespace

from imgmean_app.cli.summary import mean_file_summary

EXAMPLES = (
    "imgmean show mean.binaryproto",
    "imgmean show mean.npy --json",
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("mean", metavar="MEAN", help="read this .binaryproto or .npy file")
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")


def run(arguments: Namespace) -> None:
    from imgmean.outputs.mean_files import read_mean_file

    file = read_mean_file(arguments.mean)
    print(file.to_json() if arguments.json else mean_file_summary(arguments.mean, file), end="")
