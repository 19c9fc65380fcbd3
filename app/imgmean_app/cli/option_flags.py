"""The library's options as command-line flags."""

import re
from argparse import ArgumentParser, Namespace
from dataclasses import fields
from typing import Any

from imgmean.core.options import Options, choices

_VALUES: dict[str, dict[str, Any]] = {
    "resize": {"metavar": "HxW"},
    "root_folder": {"metavar": "DIR"},
    "key": {"metavar": "NAME"},
    "layer": {"metavar": "NAME"},
    "value_max": {"metavar": "WHITE", "type": float},
}


def add_option_flags(parser: ArgumentParser) -> None:
    for option in fields(Options):
        flag, description = f"--{option.name.replace('_', '-')}", option.metadata["description"]
        if option.type is bool:
            parser.add_argument(flag, action="store_true", default=False, help=description)
            continue
        if option.default:
            description += f" (default: {option.default})"
        value = _VALUES.get(option.name, {"choices": choices(option.type)})
        parser.add_argument(flag, default=option.default, help=description, **value)


def options_from(arguments: Namespace) -> Options:
    return Options(**{option.name: getattr(arguments, option.name) for option in fields(Options)})


def with_flags(message: str) -> str:
    """Respells the options that a message names: `on_error="skip"` becomes --on-error skip."""

    def as_flag(option: re.Match[str]) -> str:
        return f"--{option[1].replace('_', '-')}" + (f" {option[2]}" if option[2] else "")

    names = "|".join([*(option.name for option in fields(Options)), "workers", "cache"])
    return re.sub(rf'`({names})(?:="([^"`]*)"|=True)?`', as_flag, message)
