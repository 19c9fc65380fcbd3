"""The findings and notes about one data layer."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from imgmean.core.errors import ImgmeanError, printable
from imgmean.sources.nets.layers import DataLayer


@dataclass(frozen=True)
class Finding:
    layer: str
    problem: str
    fix: str


@dataclass
class LayerCheck:
    net_name: str
    net: Path
    layer: DataLayer
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    bases: set[Path] = field(default_factory=set)  # where its relative paths were found
    shapes: list[tuple[int, ...]] = field(default_factory=list)  # of its data, before any crop
    brightest_channel: float = 0  # the greatest channel mean of its data

    def find(self, problem: str, fix: str) -> None:
        self.findings.append(Finding(str(self.layer), printable(problem), printable(fix)))

    def found_under(self, base: Path, written: str) -> None:
        if not written.startswith("/"):
            self.bases.add(base)

    @contextmanager
    def finding_errors(self) -> Iterator[None]:
        """Records an error as a finding: its first line is the problem, and its second the fix."""
        try:
            yield
        except ImgmeanError as error:
            message = str(error).removeprefix(f"{self.net_name}: ").removeprefix(f"{self.layer}: ")
            problem, _, fix = message.partition("\n")
            fix = fix.partition(", or pass `")[0].rstrip(".")  # our options are not Caffe's
            self.find(problem.rstrip("."), f"{fix or 'Correct the net, or that file'}.")
