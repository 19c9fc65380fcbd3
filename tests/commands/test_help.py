"""Every command's help has examples that parse, and its flags come from the library's options."""

import json
import shlex
from argparse import _SubParsersAction
from dataclasses import fields

import pytest

from imgmean.core.options import Options
from imgmean_app.cli.local import compute_image_mean
from imgmean_app.cli.main import build_parser, parse
from imgmean_app.cli.option_flags import flags_for, with_flags
from imgmean_app.cli.remote.flags import request_from


def commands(parser, words=("imgmean",)):
    yield " ".join(words)
    for action in parser._actions:
        if isinstance(action, _SubParsersAction):
            for name, child in action.choices.items():
                yield from commands(child, (*words, name))


def parse_line(line):
    program, *words = shlex.split(line)
    return {"imgmean": parse, "compute_image_mean": compute_image_mean.parse}[program](words)


@pytest.mark.parametrize("command", [*commands(build_parser()), "compute_image_mean"])
def test_the_help_fits_80_columns_and_its_examples_parse(command, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    with pytest.raises(SystemExit, match="0"):
        parse_line(f"{command} --help")
    text = capsys.readouterr().out
    assert [line for line in text.splitlines() if len(line) > 80] == []
    examples = text.partition("\nexamples:\n")[2].splitlines()
    assert examples
    for example in examples:
        assert example.startswith(f"  {command}")
        parse_line(example)


def test_flags_reach_the_request_with_their_types():
    line = "submit train --value-max 1.5 --resize 2x3 --key 7 --on-error skip --overwrite"
    request = request_from(build_parser().parse_args(line.split()))
    chosen = {"value_max": 1.5, "resize": (2, 3), "key": "7", "on_error": "skip", "overwrite": True}
    defaults = {option.name: option.default for option in fields(Options)}
    assert request == {"source": "train", "output": None, "cache": True} | defaults | chosen


@pytest.mark.parametrize(
    ("message", "respelt"),
    [
        ('Pass `on_error="skip"`.', "Pass --on-error skip."),
        ("Pass `overwrite=True` or `root_folder`.", "Pass --overwrite or --root-folder."),
        ('Pass `exclude="*_mask.png"`.', "Pass --exclude '*_mask.png'."),
        ("`imgmean jobs` lists `keys`.", "`imgmean jobs` lists `keys`."),
    ],
)
def test_a_message_names_options_as_flags(message, respelt):
    assert with_flags(message) == respelt


@pytest.mark.parametrize("command", ["submit train", "schedule add train --on-change"])
@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--nodata 0",
        "--nodata -9999",
        "--nodata -3.4e+38",
        "--nodata nan",
        "--nodata none",
        "--resize 2x3 --framework timm --axes hwcn --pages first --overwrite",
        "--include '*.png' --include 'my photos/' --exclude=-old --exclude '!keep'",
    ],
)
def test_a_request_is_printed_as_the_flags_that_gave_it(command, flags):
    request = request_from(build_parser().parse_args(shlex.split(f"{command} {flags}")))
    assert " ".join(flags_for(json.loads(json.dumps(request)))) == flags


def test_an_older_request_is_printed_without_the_options_that_it_lacks():
    assert flags_for({"source": "train", "resize": [2, 3], "device": "auto"}) == ["--resize 2x3"]
