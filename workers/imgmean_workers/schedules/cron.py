"""Finds the time at which a cron expression next fires."""

from datetime import datetime
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
time_zones = cache(available_timezones)


def next_tick(expression: str, zone: str, after: float) -> float:
    """Raises ValueError if the expression is invalid, or never fires."""
    fields = _NICKNAMES.get(expression.strip().lower(), expression)
    try:
        ticks = CronSim(fields, datetime.fromtimestamp(after, ZoneInfo(zone)))
    except (CronSimError, ValueError, IndexError) as error:
        raise ValueError(
            f'{error}. The expression should be like "30 2 * * *", or @daily'
        ) from None
    names_its_hours = not fields.split()[-4].startswith("*")
    for tick in ticks:
        # When the clocks go back an hour comes twice, but a time of day fires once.
        if tick.timestamp() > after and not (tick.fold and names_its_hours):
            return tick.timestamp()
    raise ValueError("there is no such date")
