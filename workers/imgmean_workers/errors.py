"""The service's own errors, and how to recognise those of its database."""

import sqlite3

import sqlalchemy as sa

from imgmean.core.errors import ImgmeanError

# These errors mean that the database is down, unreachable or overloaded. It may be back soon.
UNAVAILABLE = (sa.exc.OperationalError, sa.exc.InternalError, sa.exc.TimeoutError)


class JobNotFoundError(ImgmeanError):
    code = "job_not_found"


class JobUnfinishedError(ImgmeanError):
    code = "job_unfinished"


class JobFinishedError(ImgmeanError):
    code = "job_finished"


class NoResultError(ImgmeanError):
    code = "no_result"


class KeyReusedError(ImgmeanError):
    code = "idempotency_key_reused"


class StateError(ImgmeanError):
    code = "bad_state"


class ScheduleNotFoundError(ImgmeanError):
    code = "schedule_not_found"


class LatestResultError(ImgmeanError):
    code = "latest_result"


class QueueFullError(ImgmeanError):
    code = "queue_full"


class TooManySchedulesError(ImgmeanError):
    code = "too_many_schedules"


class OutputTakenError(ImgmeanError):
    code = "output_taken"


def cause_of(error: Exception) -> str:
    """Returns the driver's own message, without the SQL statement and its parameters."""
    return " ".join(str(getattr(error, "orig", error)).strip().partition("\n")[0].split())


def is_disk_full(error: Exception) -> bool:
    return getattr(getattr(error, "orig", None), "sqlite_errorcode", 0) == sqlite3.SQLITE_FULL
