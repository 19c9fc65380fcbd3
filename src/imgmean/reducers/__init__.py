"""Reducers add batches of pixels into sums, on one kind of device each."""

from collections.abc import Callable
from typing import Protocol

from imgmean.sums import Array, Sums

# Images x channels x height x width, or a list of images that lie apart in memory. Each image
# is dense.
Batch = Array | list[Array]


class Reducer(Protocol):
    def add(self, batch: Batch) -> None:
        """Adds the images. The batch is only borrowed for the call."""

    def finish(self) -> Sums:
        """The sums of all that was added. Call it once, last."""


# Makes a reducer for images of the shape and type of the given one, which it does not add.
NewReducer = Callable[[Array], Reducer]
