"""This module decides which paths of a remote command are sources, and which is the output."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from imgmean.core.errors import InvalidOptionError
from imgmean.storage.patterns import is_pattern
from imgmean.storage.roots import ANYWHERE
from imgmean_app.cli.paths import (
    UnclearPathsError,
    have_same_ending,
    is_clearly_an_output,
    refuse_matches_as_outputs,
)

if TYPE_CHECKING:
    from imgmean_app.cli.remote.client import Client


def split_remote_paths(
    paths: Sequence[str], outputs: Sequence[str]
) -> tuple[str | list[str], str | None]:
    """Returns a request's source and its output. `outputs` are the paths given with -o.

    The command cannot look at the server's files, so several sources always need -o.
    """
    if len(outputs) > 1:
        raise InvalidOptionError("This command takes one output. Pass -o only once.")
    if len(paths) == 1:
        return paths[0], outputs[0] if outputs else None
    if outputs:
        return list(paths), outputs[0]
    if len(paths) > 2:
        raise UnclearPathsError.of(f"there are {len(paths):,} paths")
    source, output = paths
    if is_pattern(output, ANYWHERE) or os.path.isdir(output):
        raise UnclearPathsError.of(f"{output} is a pattern or a folder")
    if have_same_ending(source, output) and not is_clearly_an_output(output, source):
        raise UnclearPathsError.of(f"{source} and {output} have the same ending")
    refuse_matches_as_outputs(paths)
    return source, output


def refuse_second_source(client: "Client", paths: Sequence[str]) -> None:
    """Refuses to overwrite a file on the server that is named like the source.

    A name that is new on this machine may hold a part of the dataset there.
    """
    if len(paths) == 2 and have_same_ending(*paths) and not client.lacks(paths[1]):
        raise UnclearPathsError.of(
            f"{paths[1]} has the same ending as {paths[0]}, and may exist on the server"
        )
