"""The summary of a scan: the records that were left out or reused, and the devices it used."""

from dataclasses import astuple, dataclass
from typing import Any, Self

from imgmean.core.batches import ImageBatch
from imgmean.stats.base import Context, Statistic

MAX_SKIPS_LISTED = 100

_NUMBERS = (
    "skipped",
    "resized",
    "further_pages",
    "passed_over",
    "reused",
    "gpu_decoded",
    "gpu_summed",
    "too_large_for_gpu",
)
_TOO_LARGE_FOR_GPU = (
    "Images were summed on the CPU, since they did not fit in the worker's GPU memory budget: "
    "start it with more --gpu-memory or fewer reader processes (--workers)."
)


@dataclass(frozen=True)
class SkippedRecord:
    key: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class ScanFields:
    skipped: int
    skipped_records: list[SkippedRecord]
    passed_over: int
    reused: int = 0  # reports in the first stored format lack the fields that have a default
    notes: list[str]
    device: str
    gpu_decoded: int = 0


class ScanSummary(Statistic):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.skipped = 0  # bad records
        self.passed_over = 0  # records that are not images
        self.reused = 0  # images whose statistics came from the cache
        self.gpu_decoded = 0  # images
        self.resized = 0  # images whose size was changed
        self.further_pages = 0  # images that came from the same record as the one before
        self.gpu_summed = self.too_large_for_gpu = 0  # shards
        self.first_skipped: list[SkippedRecord] = []
        self.notes: set[str] = set()

    def add(self, images: ImageBatch) -> None:
        if images.notes:
            self.notes.update(images.notes)
        if images.is_resized:
            self.resized += len(images.pixels)

    def pass_over_a_mean(self) -> None:
        self.passed_over += 1
        self.notes.add("A mean that imgmean wrote lies among the images, and was passed over.")

    def skip(self, key: str, reason: str) -> None:
        self.skipped += 1
        self._list([SkippedRecord(key, reason)])

    def mark_reused(self, images: int) -> None:
        """Notes that the shard came from the cache, so that no device has summed it this time."""
        self.reused, self.gpu_summed, self.too_large_for_gpu = images, 0, 0

    def merge(self, later: Self) -> None:
        for name in _NUMBERS:
            setattr(self, name, getattr(self, name) + getattr(later, name))
        self._list(later.first_skipped)
        self.notes |= later.notes

    def dump(self) -> Any:
        numbers = [getattr(self, name) for name in _NUMBERS]
        return numbers, list(map(astuple, self.first_skipped)), list(self.notes)

    def load(self, dumped: Any) -> None:
        numbers, skipped, notes = dumped
        vars(self).update(zip(_NUMBERS, numbers, strict=True))
        self.first_skipped, self.notes = [SkippedRecord(*each) for each in skipped], set(notes)

    def report(self) -> ScanFields:
        return ScanFields(
            skipped=self.skipped,
            skipped_records=self.first_skipped,
            passed_over=self.passed_over,
            reused=self.reused,
            notes=sorted(self.notes) + [_TOO_LARGE_FOR_GPU] * bool(self.too_large_for_gpu),
            device="cuda" if self.gpu_summed else "cpu",
            gpu_decoded=self.gpu_decoded,
        )

    def _list(self, records: list[SkippedRecord]) -> None:
        self.first_skipped += records[: MAX_SKIPS_LISTED - len(self.first_skipped)]
