"""The service's own refusals."""

from imgmean.core.errors import ImgmeanError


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
