"""Finds the other processes that have a file open for writing, as far as Linux tells.

A lease tells whether there is any such process, but only the file's owner may take one.
`/proc/PID/fd` names the processes, but only those of the same user. `/proc/locks` shows the locks
of all users.
"""

import fcntl
import os
import signal
import stat
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from imgmean.core.errors import ImgmeanError
from imgmean.storage.roots import Roots

# These file systems refuse a lease unless their server has granted one, even with no writer.
_NETWORK_FILE_SYSTEMS = ("nfs", "cifs", "smb")


class OpenFile(NamedTuple):
    pid: int
    path: str
    status: os.stat_result


class Lock(NamedTuple):
    pid: int
    # The device is left out, since btrfs and overlays show another one here than `stat` does.
    inode: int
    is_exclusive: bool  # covers the whole file; an LMDB's reader locks a single byte


def has_any_writer(path: str, roots: Roots) -> bool | None:
    """Whether any process, even this one, has the file open for writing. None if it is unknown."""
    with suppress(OSError, ImgmeanError, AttributeError), roots.open_raw(path) as file:
        # A writer that opens the file during the lease sends a signal. The default one, SIGIO,
        # would end this process, whereas SIGURG is ignored.
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
        try:
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except BlockingIOError:
            return None if _is_on_network(os.fstat(file.fileno()).st_dev) else True
        # Closing would not end the lease if another thread had forked meanwhile.
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
        return False
    return None


def open_for_writing() -> Iterator[OpenFile]:
    """Yields the regular files that any visible process has open for writing."""
    for pid in filter(str.isdigit, _names_in("/proc")):
        for descriptor in _names_in(f"/proc/{pid}/fd"):
            link = f"/proc/{pid}/fd/{descriptor}"
            try:
                # The link's own mode is that in which the file was opened.
                if (path := os.readlink(link))[0] != "/" or not os.lstat(link).st_mode & 0o200:
                    continue
                status = os.stat(link)
            except PermissionError:
                break
            except OSError:
                continue
            if stat.S_ISREG(status.st_mode):
                yield OpenFile(int(pid), path, status)


def hidden_locks(inodes: Collection[int]) -> Iterator[Lock]:
    """Yields the locks on these files that are held by processes whose open files we cannot see."""
    for line in _lines_of("/proc/locks"):
        # 1: POSIX  ADVISORY  WRITE 1234 08:01:5678 0 EOF
        _, kind, _, mode, pid, file, *_, end = line.split()
        inode = file.rpartition(":")[2]
        is_wanted = kind in ("POSIX", "FLOCK") and inode.isdigit() and int(inode) in inodes
        if is_wanted and _is_hidden(int(pid)):
            yield Lock(int(pid), int(inode), (mode, end) == ("WRITE", "EOF"))


def started_at(pid: int) -> float:
    """Returns when the process started, by the wall clock, or 0 if that is unknown."""
    for line in _lines_of(f"/proc/{pid}/stat")[-1:]:
        since_boot = int(line.rpartition(")")[2].split()[19]) / os.sysconf("SC_CLK_TCK")
        return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + since_boot
    return 0


def _is_hidden(pid: int) -> bool:
    try:
        os.readlink(f"/proc/{pid}/cwd")  # this needs the same right as reading its descriptors
    except OSError:
        return True
    return False


def _is_on_network(device: int) -> bool:
    number = f"{os.major(device)}:{os.minor(device)}"
    return any(
        line.split()[2] == number and line.partition(" - ")[2].startswith(_NETWORK_FILE_SYSTEMS)
        for line in _lines_of("/proc/self/mountinfo")
    )


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _lines_of(file: str) -> list[str]:
    try:
        return Path(file).read_text(errors="replace").splitlines()
    except OSError:
        return []
