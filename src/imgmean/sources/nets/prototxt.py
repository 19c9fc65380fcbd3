"""Protobuf's text format, read without a schema, since every fork of Caffe has its own."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from google.protobuf.text_format import ParseError, Tokenizer

from imgmean.core.errors import BadNetError, printable
from imgmean.sources.text_files import read_text
from imgmean.storage.roots import Roots

MAX_NET_BYTES = 8 << 20
_MAX_DEPTH = 64
_CLOSERS = {"{": "}", "<": ">"}

T = TypeVar("T")


class Message(dict[str, list["str | Message"]]):
    """Each field's values, in order. Numbers, enums and strings are all text here."""

    def texts(self, field: str) -> list[str]:
        return [value for value in self.get(field, []) if isinstance(value, str)]

    def parts(self, field: str) -> list["Message"]:
        return [value for value in self.get(field, []) if isinstance(value, Message)]

    def text(self, field: str, default: str = "") -> str:
        return [default, *self.texts(field)][-1]

    def part(self, field: str) -> "Message":
        return [Message(), *self.parts(field)][-1]

    def flag(self, field: str, default: bool = False) -> bool:
        return self.text(field, str(default)).lower() in ("true", "t", "1")

    def integer(self, field: str) -> int:
        numbers = self._numbers(field, lambda text: int(text, 16 if "x" in text else 10))
        return [0, *numbers][-1]

    def real(self, field: str, default: float) -> float:
        return [default, *self.reals(field)][-1]

    def reals(self, field: str) -> list[float]:
        return self._numbers(field, lambda text: float(text.removesuffix("f")))

    def _numbers(self, field: str, convert: Callable[[str], T]) -> list[T]:
        try:
            return list(map(convert, self.texts(field)))
        except ValueError:
            written = ", ".join(map(repr, self.texts(field)))
            raise BadNetError(f"{field} is {written} in the net, and takes one number.") from None


def read_prototxt(name: str, path: Path, roots: Roots) -> Message:
    text = read_text(name, path, roots, MAX_NET_BYTES)
    if "\0" in text:
        raise BadNetError(
            f"{name}: this is no prototxt.\n"
            "To check a mean file, run: imgmean check MEAN --against SOURCE"
        )
    tokens = Tokenizer(text.split("\n"))
    try:
        return _message(tokens, "", 0)
    except (ParseError, UnicodeError) as error:
        raise BadNetError(
            f"{name}: this is not a valid prototxt: {printable(str(error)[:300])}"
        ) from error


def _message(tokens: Tokenizer, closer: str, depth: int) -> Message:
    message = Message()
    while not (tokens.TryConsume(closer) if closer else tokens.AtEnd()):
        if tokens.AtEnd() or depth > _MAX_DEPTH:
            raise _error(tokens, f'Expected "{closer}".')
        values = message.setdefault(tokens.ConsumeIdentifier(), [])
        tokens.TryConsume(":")
        if tokens.TryConsume("["):
            while not tokens.TryConsume("]"):
                values.append(_value(tokens, depth))
                tokens.TryConsume(",")
        else:
            values.append(_value(tokens, depth))
        if not tokens.TryConsume(","):
            tokens.TryConsume(";")
    return message


def _value(tokens: Tokenizer, depth: int) -> "str | Message":
    token: str = tokens.token
    if token.startswith(('"', "'")):
        # Most strings are paths, whose bytes must stay the same in any locale.
        return os.fsdecode(tokens.ConsumeByteString())
    if not (token in _CLOSERS or token[:1].isalnum() or token.startswith(("-", "+", ".", "_"))):
        raise _error(tokens, "Expected a value.")
    tokens.NextToken()
    return _message(tokens, _CLOSERS[token], depth + 1) if token in _CLOSERS else token


def _error(tokens: Tokenizer, message: str) -> ParseError:
    """Returns an error with the line and column. The stubs have the wrong type for `message`."""
    return tokens.ParseError(message)  # type: ignore[arg-type]
