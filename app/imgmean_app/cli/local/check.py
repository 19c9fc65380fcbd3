"""Check a net's data and mean before training, or a mean file against its dataset."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from imgmean.core.errors import InvalidOptionError
from imgmean.core.options import Options
from imgmean_app.cli.local.computing import compute_and_save
from imgmean_app.cli.option_flags import add_option_flags, options_from, with_flags
from imgmean_app.cli.process import CheckFailedError
from imgmean_app.cli.progress import progress_bar

EXAMPLES = (
    "imgmean check train_val.prototxt",
    "imgmean check mean.binaryproto --against train_lmdb",
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="NET|MEAN", help="check this prototxt or mean file")
    parser.add_argument("--against", metavar="SOURCE", help="compare MEAN with this dataset's mean")
    parser.add_argument("--json", action="store_true", help="print the outcome as JSON")
    add_option_flags(parser)


def run(arguments: Namespace) -> None:
    outcome, text, passed = (_net if arguments.against is None else _mean)(arguments)
    print(json.dumps(outcome, indent=2) if arguments.json else with_flags(text))
    if not passed:
        raise CheckFailedError


def _net(arguments: Namespace) -> tuple[object, str, bool]:
    from imgmean.caffe.net_check import check_net
    from imgmean.engine.pool import Pool

    if options_from(arguments) != Options():
        raise InvalidOptionError(
            "These options apply only with --against. A net's check covers every data layer."
        )
    with Pool(may_fork=True) as pool:
        check = check_net(arguments.file, pool)
    lines = [f"{each.layer}: {each.problem}.\n  {each.fix}" for each in check.findings]
    count = len(check.findings)
    verdict = f"{count or 'no'} problem{'s' * (count != 1)} in {', '.join(check.layers)}"
    return (
        asdict(check),
        "\n".join([*lines, *check.notes, f"{arguments.file}: {verdict}."]),
        not count,
    )


def _mean(arguments: Namespace) -> tuple[object, str, bool]:
    from imgmean.caffe.mean_check import compare
    from imgmean.outputs.mean_files import read_mean

    given = read_mean(arguments.file)
    with progress_bar() as (on_progress, on_listing):
        result = compute_and_save(
            arguments.against, [], options_from(arguments), None, on_progress, on_listing=on_listing
        )
    verdict = compare(given, result)
    return asdict(verdict), f"{arguments.file}: {verdict.message}", verdict.matches
