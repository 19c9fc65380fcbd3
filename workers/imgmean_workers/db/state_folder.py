"""The state folder holds the service's files. All its processes use it, and no other user may."""

import fcntl
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from imgmean.storage.atomic import replacing
from imgmean_workers.errors import StateError


class StateFolder:
    def __init__(self, path: Path) -> None:
        self.path = Path(os.path.realpath(path))
        self.database = self.path / "imgmean.sqlite"
        self.results, self.work = self.path / "results", self.path / "work"
        self.cache = self.path / "cache"
        try:
            self._make_private()
            for folder in (self.results, self.work):
                folder.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise StateError(
                f"{path}: this cannot be the state folder: {error.strerror}."
            ) from error

    def mean_file(self, job_id: str) -> Path:
        return self.results / f"{job_id}.binaryproto"

    def remove_work(self, job_id: str) -> None:
        shutil.rmtree(self.work / job_id, ignore_errors=True)

    def secret(self, name: str) -> str:
        """Returns the secret in the file `name`. The first call generates it."""
        file = self.path / name
        with self.setting_up():
            if not (file.exists() and file.read_text().strip()):
                self.write_secret(name, secrets.token_urlsafe(32))
            return file.read_text().strip()

    def write_secret(self, name: str, line: str) -> Path:
        file = self.path / name
        file.touch(mode=0o600)  # The file that replaces this one inherits its mode.
        with replacing(file, f"{line}\n".encode()):
            return file

    def setting_up(self) -> AbstractContextManager[None]:
        """Takes the lock that lets only one starting process set up the folder at a time."""
        return self._locked("setup-lock", fcntl.LOCK_EX)

    def serving_alone(self) -> AbstractContextManager[None]:
        return self._locked("lock", fcntl.LOCK_EX | fcntl.LOCK_NB)

    @contextmanager
    def serving_at(self, url: str) -> Iterator[None]:
        """Stores the URL for the commands. They send the token there only while it is locked."""
        with self.write_secret("url", url).open("r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    @contextmanager
    def _locked(self, name: str, how: int) -> Iterator[None]:
        with (self.path / name).open("w") as file:
            try:
                fcntl.flock(file, how)
            except BlockingIOError:
                raise StateError(
                    f"{self.path}: another imgmean service is using this state folder.\n"
                    "Stop it, or name another folder with --state."
                ) from None
            yield

    def _make_private(self) -> None:
        # Whoever can write to the database can run code in the worker.
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        stat = self.path.stat()
        if stat.st_uid != os.getuid():
            raise StateError(
                f"{self.path}: this folder belongs to another user.\nName your own --state."
            )
        if stat.st_mode & 0o077:
            is_ours = self.database.exists() or (self.work.exists() and self.results.exists())
            if any(self.path.iterdir()) and not is_ours:
                raise StateError(
                    f"{self.path}: this folder holds other files, and others can read it.\n"
                    "Name a new folder with --state."
                )
            self.path.chmod(0o700)
