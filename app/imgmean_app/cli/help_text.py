"""This module lays out `--help`, so that it ends with examples that can be pasted."""

import textwrap
from argparse import ArgumentParser, HelpFormatter
from collections.abc import Sequence


class Formatter(HelpFormatter):
    """Wraps prose without splitting a flag at a hyphen, and leaves indented lines as they are."""

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        return "\n".join(
            line if line.startswith(" ") else "\n".join(self._split_lines(line, width))
            for line in text.split("\n")
        )

    def _split_lines(self, text: str, width: int) -> list[str]:
        return textwrap.wrap(text, width, break_on_hyphens=False)


def add_examples(parser: ArgumentParser, examples: Sequence[str]) -> None:
    """Appends the examples to the parser's epilog, one on each line."""
    listing = "examples:" + "".join(f"\n  {example}" for example in examples)
    parser.epilog = f"{parser.epilog}\n\n{listing}" if parser.epilog else listing
    parser.formatter_class = Formatter
