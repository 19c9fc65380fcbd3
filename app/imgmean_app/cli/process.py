"""This module runs a command: it sets up the process, and turns errors into exit statuses."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Callable

from imgmean.core.errors import ImgmeanError, InvalidOptionError
from imgmean.engine.processes import READER_ENVIRONMENT
from imgmean_app.cli.option_flags import with_flags


class CheckFailedError(Exception):
    """A check has failed, and the command has already printed the reason."""


def exit_quickly(main: Callable[[], int]) -> int:
    """Runs `main`, and after a success spares the process the unloading of its modules.

    That takes as long as summing a small dataset. Exit handlers run in reverse order, so those that
    libraries register later still run first.
    """
    status = None
    atexit.register(lambda: status == 0 and os._exit(0))
    status = main()
    return status


def run_command(name: str, command: Callable[[], None]) -> int:
    """Returns the exit status. An expected error is printed as one message, with no traceback."""
    os.environ.update(READER_ENVIRONMENT)
    gc.set_threshold(100_000)  # Imports create many objects, but no garbage.
    # A signal becomes an exception, so that reader processes and scratch files are cleaned up.
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) == signal.SIG_DFL:  # A signal that nohup ignores stays ignored.
            signal.signal(stop, lambda number, frame: sys.exit(128 + number))
    # Python sets sys.stdout to None if the shell has closed it.
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        command()
        sys.stdout.flush()
    except ImgmeanError as error:
        print(f"{name}: {with_flags(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, InvalidOptionError) else 1
    except CheckFailedError:
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except OSError as error:  # For example, stdout goes to a full disk.
        # Python flushes stdout again at exit, which must not fail a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return 128 + signal.SIGPIPE
        print(f"{name}: {error}", file=sys.stderr)
        return 1
    finally:
        gc.freeze()  # Otherwise, the final garbage collection takes as long as a small dataset.
    return 0
