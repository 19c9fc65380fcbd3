"""The folders in which paths may be read and written."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from imgmean.errors import ForbiddenPathError

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Roots:
    """Its folders are real paths, with symlinks resolved. With none `allowed`, all are."""

    allowed: tuple[Path, ...] = ()
    private: Path | None = None
    base: Path = Path()  # where relative paths start

    def starting_at(self, base: bytes) -> "Roots":
        return replace(self, base=Path(os.fsdecode(base)))

    def resolve(self, path: StrPath) -> Path:
        """The real path, if it is allowed. A refusal does not tell whether the path exists."""
        try:
            real = Path(os.path.realpath(self.base / path))
        except (ValueError, OSError) as error:
            raise ForbiddenPathError(
                f"{os.fspath(path)!r} is not a valid path: {error}."
            ) from error
        # At a loop, realpath gives up and leaves the links that follow unresolved.
        if os.path.realpath(real) != str(real):
            raise ForbiddenPathError(f"{path}: this leads through a loop of symlinks.")
        if self.private and real.is_relative_to(self.private):
            raise ForbiddenPathError(f"{path}: the service's own state is off limits.")
        if self.allowed and (self._makes_detour(path) or not self._allows(real)):
            raise ForbiddenPathError(
                f"{path}: this leads outside the service's folders "
                f"({', '.join(map(str, self.allowed))}).\nStart it with --root to add one."
            )
        return real

    def _allows(self, real: Path) -> bool:
        return any(map(real.is_relative_to, self.allowed))

    def _makes_detour(self, path: StrPath) -> bool:
        """Where it came back to from a folder outside would tell whether that is a link."""
        parts, here = (self.base / path).parts, Path()
        for part in parts if ".." in parts else ():
            is_above = any(root.is_relative_to(here) for root in self.allowed)
            if part == ".." and not (is_above or self._allows(here)):
                return True
            here = Path(os.path.realpath(here / part))
        return False


ANYWHERE = Roots()
