"""The service logs one line for each event: as text on a terminal, and as JSON elsewhere."""

import json
import logging
import sys
from collections.abc import Sequence
from datetime import UTC, datetime

from imgmean_app.settings import Settings

_FIELDS = ("job", "schedule", "worker")


def start_logging(settings: Settings) -> None:
    as_json = (settings.log_format or ("text" if sys.stderr.isatty() else "json")) == "json"
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json, settings.secrets()))
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("imgmean_workers").setLevel(logging.INFO)
    logging.getLogger("dbos").addHandler(logging.NullHandler())  # Or DBOS adds its own handler.
    logging.getLogger("dbos").addFilter(_OnceAMinute())


class _OnceAMinute(logging.Filter):
    """Drops repeats. During a database outage, each DBOS poller logs several errors a second."""

    def __init__(self) -> None:
        super().__init__()
        self._last_from: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        place = record.pathname, record.lineno
        if is_due := record.created - self._last_from.get(place, 0) > 60:
            self._last_from[place] = record.created
        return is_due


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool, secrets: Sequence[str]) -> None:
        super().__init__()
        self._as_json, self._secrets = as_json, secrets

    def format(self, record: logging.LogRecord) -> str:
        message = super().format(record)
        for secret in self._secrets:  # Our code logs no secret, but a library might.
            message = message.replace(secret, "***")
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        about = {name: getattr(record, name) for name in _FIELDS if hasattr(record, name)}
        if self._as_json:
            event = {"time": time, "level": record.levelname.lower(), "logger": record.name}
            return json.dumps(event | about | {"message": message})
        fields = [f"{name}={value}" for name, value in about.items()]
        return " ".join([time, record.levelname, *fields, message])
