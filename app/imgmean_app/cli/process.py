"""What both commands do as a process: set up, end cleanly, and compute."""

import gc
import os
import signal
import sys
from collections.abc import Callable

from imgmean.core.errors import ImgmeanError, InvalidOptionError
from imgmean.engine.processes import READER_ENVIRONMENT
from imgmean_app.cli.option_flags import with_flags


class CheckFailedError(Exception):
    """The command has said why."""


def run_command(name: str, command: Callable[[], None]) -> int:
    """The exit status. An expected error is one message, with no traceback."""
    os.environ.update(READER_ENVIRONMENT)
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    # As an exception, it stops the workers and removes their scratch files on its way out.
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) == signal.SIG_DFL:  # nohup stays in force
            signal.signal(stop, lambda number, frame: sys.exit(128 + number))
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115 (the shell has closed it)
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
    except OSError as error:  # such as a full disk under stdout
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        if isinstance(error, BrokenPipeError):
            return 128 + signal.SIGPIPE
        print(f"{name}: {error}", file=sys.stderr)
        return 1
    finally:
        gc.freeze()  # Python's last search for garbage takes as long as a small dataset
    return 0
