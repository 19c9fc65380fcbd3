"""This module derives the commands' flags from the fields of the library's `Options`."""

import re
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from dataclasses import Field, fields
from typing import Any, get_args

from imgmean.core.options import Options, choices

# Messages also name these arguments, which are flags but not fields of `Options`.
_OTHER_NAMES = ("workers", "cache", "cron", "timezone", "on_change", "settle_seconds")
_NEGATIVE_NUMBER = re.compile(r"-(\.?\d|inf$|nan$)")


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def add_option_flags(parser: ArgumentParser) -> None:
    # Before Python 3.14, argparse takes a number with an exponent, such as -3.4e38, for a flag.
    parser._negative_number_matcher = _NEGATIVE_NUMBER
    group = parser.add_argument_group("options of the computation")
    for option in fields(Options):
        text = with_flags(option.metadata["description"]).replace("%", "%%")
        if option.default:
            text += f" (default: {option.default})"
        elif option.default == ():
            text += "; the flag may repeat"
        elif option.metadata["metavar"] and choices(option.type):
            text += "; one of %(choices)s"
        settings = {"default": option.default, **_value_settings(option)}
        group.add_argument(flag_of(option.name), help=text, **settings)


def _value_settings(option: Field[Any]) -> dict[str, Any]:
    """Tells argparse how to read the option. `Options` itself parses any value but a number."""
    if option.type is bool:
        return {"action": "store_true"}
    if option.default == ():
        return {"action": "append", "default": None, "metavar": option.metadata["metavar"]}
    if words := choices(option.type):
        return {"choices": words, "metavar": option.metadata["metavar"]}
    types = set(get_args(option.type) or [option.type]) - {type(None)}
    convert = types.pop() if types in ({int}, {float}) else str
    return {"metavar": option.metadata["metavar"], "type": convert}


def options_from(arguments: Namespace) -> Options:
    return Options(**{option.name: getattr(arguments, option.name) for option in fields(Options)})


def flags_for(request: Mapping[str, Any]) -> list[str]:
    """Returns the flags that give a request's options. An older request may lack some options."""
    flags = []
    for option in fields(Options):
        value = request.get(option.name)
        if value is None or value == option.default:
            continue
        if option.default == ():
            flags += [_flag_with(option.name, each) for each in value]
        elif isinstance(value, list):
            flags.append(_flag_with(option.name, "x".join(map(str, value))))
        elif isinstance(value, float):
            flags.append(_flag_with(option.name, repr(value).removesuffix(".0")))
        else:
            flags.append(_flag_with(option.name, None if value is True else str(value)))
    return flags


def _flag_with(name: str, value: str | None) -> str:
    """Spells a flag and its value so that they can be pasted into a shell."""
    if value is None:
        return flag_of(name)
    looks_like_flag = value.startswith("-") and not _NEGATIVE_NUMBER.match(value)
    return f"{flag_of(name)}{'=' if looks_like_flag else ' '}{shlex.quote(value)}"


def with_flags(message: str) -> str:
    """Respells the options that a message names: `on_error="skip"` becomes --on-error skip."""

    def as_flag(option: re.Match[str]) -> str:
        return _flag_with(option[1], option[2])

    if "`" not in message:  # Compiling the pattern would slow the start of every command.
        return message
    names = "|".join([*(option.name for option in fields(Options)), *_OTHER_NAMES])
    return re.sub(rf'`({names})(?:="([^"`]*)"|=True)?`', as_flag, message)
