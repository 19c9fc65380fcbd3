"""A job's folder in the state: its plan and its shards' totals, for any worker to carry on."""

import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from imgmean.engine.cache import code_version
from imgmean.engine.plan import Plan
from imgmean.storage.atomic import replacing
from imgmean.storage.scratch import writing_scratch

# A job that needs longer than this is shared out, and leaves the lane to the next small one.
_SMALL_JOB_SECONDS, _SLICE_SECONDS = 1, 2


class UnsettledError(Exception):
    """The dataset is not in the state that its schedule saw it hold."""


class JobWorkspace:
    current: Path

    def __init__(self, job_folder: Path, dataset: Path, cores: int, only_small: bool) -> None:
        self._job_folder, self._dataset = job_folder, dataset
        self._cores, self._only_small = cores, only_small

    def open(self, fingerprint: str) -> Plan | None:
        """The plan that was shared out for this state of the dataset, by this version of ours."""
        name = xxh3_64_hexdigest(ascii((self._dataset, fingerprint, code_version())).encode())
        self.current = self._job_folder / name
        with suppress(OSError):
            return Plan.from_json((self.current / "plan.json").read_text())
        return None

    def create(self) -> None:
        with writing_scratch(self._job_folder):
            self.current.mkdir(parents=True, exist_ok=True)

    def take(self, plan: Plan, is_shared: bool) -> Iterator[int]:
        missing = plan.missing_from(self.current)
        seconds = plan.seconds_for(len(missing)) / min(self._cores, len(missing) or 1)
        if self._only_small and (is_shared or seconds > _SMALL_JOB_SECONDS):
            return
        deadline = time.monotonic() + _SLICE_SECONDS
        for taken, index in enumerate(missing):
            # The first few are always taken, so that the first bad record is met in the end.
            if taken >= self._cores and time.monotonic() > deadline:
                return
            yield index

    def share_plan(self, plan: Plan) -> None:
        """It also removes the work on the dataset's earlier states."""
        with writing_scratch(self._job_folder):
            for other in set(self._job_folder.iterdir()) - {self.current}:
                shutil.rmtree(other, ignore_errors=True)
            if not (self.current / "plan.json").exists():
                with replacing(self.current / "plan.json", plan.to_json().encode()):
                    pass
