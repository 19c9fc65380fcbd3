"""The folder that holds a job's plan and its shards' statistics, so that any worker can resume."""

import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from xxhash import xxh3_64_hexdigest

from imgmean.engine.cache import code_version
from imgmean.engine.plan import Plan
from imgmean.sources.base import Source
from imgmean.storage.atomic import replacing
from imgmean.storage.scratch import writing_scratch
from imgmean_workers.db.state_folder import StateFolder


@dataclass(frozen=True)
class Workspace:
    """A job has one workspace for each version of its dataset and each version of imgmean."""

    path: Path

    @classmethod
    def of(cls, state: StateFolder, job_id: str, source: Source[Any], fingerprint: str) -> Self:
        name = xxh3_64_hexdigest(ascii((source.path, fingerprint, code_version())).encode())
        return cls(state.work / job_id / name)

    def create(self) -> None:
        with writing_scratch(self.path.parent):
            self.path.mkdir(parents=True, exist_ok=True)

    def stored_plan(self) -> Plan | None:
        with suppress(OSError):
            return Plan.from_json(self._plan_file.read_text())
        return None

    def store_plan(self, plan: Plan) -> None:
        """Stores the plan unless one is stored already, and removes the job's other workspaces."""
        with writing_scratch(self.path.parent):
            for other in set(self.path.parent.iterdir()) - {self.path}:
                shutil.rmtree(other, ignore_errors=True)
            if not self._plan_file.exists():
                with replacing(self._plan_file, plan.to_json().encode()):
                    pass

    @property
    def _plan_file(self) -> Path:
        return self.path / "plan.json"
