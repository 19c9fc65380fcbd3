"""The interface of every statistic: it adds images, merges, serialises itself and reports."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, Self

from imgmean.core.batches import ImageBatch
from imgmean.core.images import Array, Images
from imgmean.core.options import Options
from imgmean.stats.sums import Sums


class Reducer(Protocol):
    """Sums images of one shape and type. Each device has its own."""

    def add(self, images: Images) -> None:
        """Adds the images, which are only lent for this call."""

    def finish(self) -> Sums:
        """Returns the sums of all the images added. No method may be called afterwards."""


# Makes a reducer for images with the shape and type of the given one, which it does not add.
NewReducer = Callable[[Array], Reducer]


@dataclass(frozen=True)
class Context:
    """What the statistics may know about the computation."""

    source: str  # the dataset's name, for errors
    options: Options
    needs_mean_image: bool = False  # if so, an image of a second size is an error
    decoded_order: str = "bgr"  # the channel order in which encoded images are decoded


class Statistic(ABC):
    """One statistic of some records: first of a shard, and after merging of the whole dataset."""

    def __init__(self, context: Context) -> None:
        self.context = context

    @classmethod
    def is_wanted(cls, options: Options) -> bool:
        """Whether to compute this statistic.

        A costly one overrides this, to run only on request.
        """
        return True

    @abstractmethod
    def add(self, images: ImageBatch) -> None:
        """Adds the images, whose pixels are only lent for this call."""

    def flush(self) -> None:  # noqa: B027
        """Completes any work that `add` has put off. It is called after the last `add`."""

    @abstractmethod
    def merge(self, later: Self) -> None:
        """Merges in the statistic of the records that follow. `later` must not be used again."""

    @abstractmethod
    def dump(self) -> Any:
        """Returns its contents as JSON values, among which there may be NumPy arrays."""

    @abstractmethod
    def load(self, dumped: Any) -> None:
        """Restores what `dump` returned, into a new statistic. Tuples have become lists."""

    @abstractmethod
    def report(self) -> object:
        """Returns its part of the report: a dataclass that `StatisticFields` inherits from."""
