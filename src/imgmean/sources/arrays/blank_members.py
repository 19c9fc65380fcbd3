"""Finds the members of a dataset that were allocated and never filled."""

from collections.abc import Sequence
from typing import Any

from imgmean.core.errors import UndeclaredError
from imgmean.core.options import Blank
from imgmean.sources.arrays.blank import MIN_BLANK_RUN, SKIP_OR_KEEP
from imgmean.sources.arrays.spans import ArraysSnapshot
from imgmean.sources.base import Snapshot


def without_blank_members(
    names: Sequence[str], snapshots: Sequence[Snapshot[Any]], blank: Blank | None
) -> list[Snapshot[Any]]:
    """Returns the snapshots, with an empty one in place of each unfinished member.

    A member that is all blank is unfinished unless every member is. Raises for such a member
    unless `blank` says what to do.
    """
    if blank == "keep" or len(snapshots) < 2:
        return list(snapshots)
    are_blank = [isinstance(each, ArraysSnapshot) and each.is_blank() for each in snapshots]
    if all(are_blank):
        return list(snapshots)
    return [
        _left_out(name, images, blank)
        if is_blank and (images := snapshot.records or 0) >= MIN_BLANK_RUN
        else snapshot
        for name, snapshot, is_blank in zip(names, snapshots, are_blank, strict=True)
    ]


def _left_out(name: str, images: int, blank: Blank | None) -> ArraysSnapshot:
    if blank != "skip":
        raise UndeclaredError(
            f"{name}: all its {images:,} images are blank, unlike the rest of the dataset, so it "
            f"looks unfinished.\nLet its writer finish, or {SKIP_OR_KEEP}"
        )
    return ArraysSnapshot([], notes=[f'{name}: `blank="skip"` left out all its {images:,} images.'])
