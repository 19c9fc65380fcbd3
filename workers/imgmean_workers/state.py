"""The state folder: private to one user, and used by one service at a time."""

import fcntl
import os
import secrets
from pathlib import Path

from imgmean.outputs.destination import replacing
from imgmean_workers.jobs import StateError


class StateFolder:
    def __init__(self, path: Path) -> None:
        self.path = Path(os.path.realpath(path))
        self.database = self.path / "imgmean.sqlite"
        try:
            self._make_private()
            (self.path / "results").mkdir(mode=0o700, exist_ok=True)
            self.database.touch(mode=0o600)
            self._lock = (self.path / "lock").open("w")
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._lock.close()
            raise StateError(
                f"{path}: another imgmean service is using this state.\n"
                "Stop it, or name another folder with --state."
            ) from None
        except OSError as error:
            raise StateError(f"{path}: cannot keep state here: {error.strerror}.") from error

    def mean_file(self, job_id: str) -> Path:
        return self.path / "results" / f"{job_id}.binaryproto"

    def token(self) -> str:
        """Made on the first call, and the same ever after."""
        file = self.path / "token"
        token = file.read_text().strip() if file.exists() else ""
        return token or self.write_secret("token", secrets.token_urlsafe(32)).read_text().strip()

    def write_secret(self, name: str, line: str) -> Path:
        file = self.path / name
        file.touch(mode=0o600)  # its replacement takes over the mode
        with replacing(file, f"{line}\n".encode()):
            return file

    def close(self) -> None:
        self._lock.close()

    def _make_private(self) -> None:
        # Whoever can write to the database can run code in the worker.
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        stat = self.path.stat()
        if stat.st_uid != os.getuid():
            raise StateError(f"{self.path}: this belongs to another user.\nName your own --state.")
        if stat.st_mode & 0o077:
            if any(self.path.iterdir()) and not self.database.exists():
                raise StateError(
                    f"{self.path}: this holds other files, and others can read it.\n"
                    "Name a new folder with --state."
                )
            self.path.chmod(0o700)
