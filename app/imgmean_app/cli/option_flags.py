"""This module derives the commands' flags from the fields of the library's `Options`."""

import re
from argparse import ArgumentParser, Namespace
from dataclasses import Field, fields
from typing import Any, get_args

from imgmean.core.options import Options, choices

# Messages also name these arguments, which are flags but not fields of `Options`.
_OTHER_NAMES = ("workers", "cache", "crop", "cron", "timezone", "on_change", "settle_seconds")


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def add_option_flags(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("options of the computation")
    for option in fields(Options):
        text = with_flags(option.metadata["description"]).replace("%", "%%")
        if option.default:
            text += f" (default: {option.default})"
        settings = {"default": option.default, **_value_settings(option)}
        group.add_argument(flag_of(option.name), help=text, **settings)


def _value_settings(option: Field[Any]) -> dict[str, Any]:
    """Tells argparse how to read the option. `Options` itself parses any value but a number."""
    if option.type is bool:
        return {"action": "store_true"}
    if option.default == ():
        return {"action": "append", "default": None, "metavar": option.metadata["metavar"]}
    if words := choices(option.type):
        return {"choices": words}
    types = set(get_args(option.type) or [option.type]) - {type(None)}
    convert = types.pop() if types in ({int}, {float}) else str
    return {"metavar": option.metadata["metavar"], "type": convert}


def options_from(arguments: Namespace) -> Options:
    return Options(**{option.name: getattr(arguments, option.name) for option in fields(Options)})


def with_flags(message: str) -> str:
    """Respells the options that a message names: `on_error="skip"` becomes --on-error skip."""

    def as_flag(option: re.Match[str]) -> str:
        return flag_of(option[1]) + (f" {option[2]}" if option[2] else "")

    if "`" not in message:  # Compiling the pattern would slow the start of every command.
        return message
    names = "|".join([*(option.name for option in fields(Options)), *_OTHER_NAMES])
    return re.sub(rf'`({names})(?:="([^"`]*)"|=True)?`', as_flag, message)
