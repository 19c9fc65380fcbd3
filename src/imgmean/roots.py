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
        if self.allowed and not any(map(real.is_relative_to, self.allowed)):
            raise ForbiddenPathError(
                f"{path}: this leads outside the service's folders "
                f"({', '.join(map(str, self.allowed))}).\nStart it with --root to add one."
            )
        return real


ANYWHERE = Roots()
