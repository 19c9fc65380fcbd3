"""The options `include` and `exclude`, which say what paths of a dataset are taken."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from imgmean.core.errors import EmptyDatasetError, InvalidOptionError
from imgmean.core.options import Options
from imgmean.sources.base import Source


@dataclass(frozen=True)
class Selection:
    """Patterns as in .gitignore, for paths that are relative to the dataset."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    @classmethod
    def of(cls, options: Options) -> "Selection":
        """Raises InvalidOptionError for a pattern that cannot be parsed."""
        _rules(options.include), _rules(options.exclude)
        return cls(options.include, options.exclude)

    def __bool__(self) -> bool:
        return bool(self.include or self.exclude)

    @property
    def answers_all(self) -> bool:
        return "*" in self.include

    def includes(self, path: str) -> bool:
        return not self.include or _matches(self.include, path)

    def excludes(self, path: str) -> bool:
        """Whether `exclude` matches the path. A folder's path ends in a slash."""
        return bool(self.exclude) and _matches(self.exclude, path)

    def takes(self, path: str) -> bool:
        """Whether a file is taken, given that the folders above it are not excluded."""
        return not self.excludes(path) and self.includes(path)

    def reaches(self, path: str) -> bool:
        """Whether a file is taken. As in git, nothing below an excluded folder is."""
        path = as_matched(path)
        return self.takes(path) and not _excludes_folder(self.exclude, path[: path.rfind("/") + 1])

    def names_each(self, one: str, other: str) -> bool:
        """Whether `include` takes two files by different patterns, which shows an intent."""
        rules = _rules(self.include)
        return any(bool(rule.search(one)) != bool(rule.search(other)) for rule, _ in rules)

    def nothing_left(self, name: str) -> EmptyDatasetError:
        given = [f'`include="{each}"`' for each in self.include]
        given += [f'`exclude="{each}"`' for each in self.exclude]
        return EmptyDatasetError(
            f"{name}: no image is left by {' and '.join(given)}.\nPatterns are as in .gitignore, "
            "and match the paths inside the dataset, such as cats/ or *.png."
        )


def as_matched(path: str) -> str:
    """Returns a listed path in the form that patterns are matched against."""
    return path.removeprefix("./").lstrip("/")


def expression_of(pattern: str) -> re.Pattern[str]:
    return _rules((pattern,))[0][0]


def refuse_unused_patterns(name: str, source: Source[Any], options: Options) -> None:
    """Refuses patterns for a dataset that has no paths, since they would change nothing."""
    if not source.has_paths and (options.exclude or set(options.include) - {"*"}):
        option = "exclude" if options.exclude else "include"
        raise InvalidOptionError(
            f"{name}: `{option}` chooses among image files, and this dataset is {source.format}.\n"
            "Leave the option out, and name only the sources that you want."
        )


def literal(text: str) -> str:
    """Returns the part of a pattern that matches `text`, in a form that a message can quote."""
    escaped = re.sub(r"[\\*?\[\]]|^[!#]", r"\\\g<0>", text)
    return "".join(char if char.isprintable() and char not in '"`' else "?" for char in escaped)


def _matches(patterns: tuple[str, ...], path: str) -> bool:
    for rule, is_positive in _rules(patterns):
        if rule.search(path):
            return is_positive
    return False


@lru_cache(maxsize=4096)  # a list names the same folder many times
def _excludes_folder(patterns: tuple[str, ...], folder: str) -> bool:
    return any(_matches(patterns, folder[: slash.end()]) for slash in re.finditer("/", folder))


@lru_cache(maxsize=64)
def _rules(patterns: tuple[str, ...]) -> list[tuple[re.Pattern[str], bool]]:
    """Returns each pattern's expression and sign. The last comes first, since it decides."""
    return [_rule(pattern) for pattern in reversed(patterns)]


def _rule(pattern: str) -> tuple[re.Pattern[str], bool]:
    from pathspec import GitIgnoreSpec

    # A shell completes a folder as "./images", and an option's value is never a comment.
    line = re.sub(r"^#", r"\\#", re.sub(r"^(!?)\./", r"\1/", pattern))
    # In git, "a/**" matches what is inside the folder, but not the folder itself.
    line += "/*" if line.endswith("/**") else ""
    try:
        [parsed] = GitIgnoreSpec.from_lines([line]).patterns
    except (ValueError, re.error):
        pass
    else:
        if expression := getattr(parsed, "regex", None):
            return expression, bool(parsed.include)
    raise InvalidOptionError(
        f"{pattern!r} is not a valid pattern.\nWrite `include` and `exclude` as in .gitignore."
    )
