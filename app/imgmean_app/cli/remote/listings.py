"""This module formats jobs and schedules, and escapes control characters in their text."""

import json
import sys
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from imgmean.core.errors import ImgmeanError, brief_names, printable
from imgmean_app.cli.option_flags import flags_for, with_flags
from imgmean_app.cli.summary import summary, table

Json = dict[str, Any]

UNFINISHED = ("queued", "running")


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_list(
    page: tuple[list[Json], bool], as_json: bool, as_table: Callable[[list[Json]], str], none: str
) -> None:
    items, has_more = page
    if as_json:
        print_json(items)
        return
    print(as_table(items) if items else f"{none}\n", end="", flush=True)
    if has_more:
        print(f"These are the newest {len(items):,}. --limit shows more.", file=sys.stderr)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def result_text(job: Json, downloaded: str | None = None) -> str:
    """Returns the summary that `imgmean compute` would have printed."""
    from pydantic import TypeAdapter, ValidationError

    from imgmean.outputs.report import Report

    try:
        report = TypeAdapter(Report).validate_python(job["result"])
    except ValidationError:
        raise ImgmeanError(
            "The job has succeeded, but its report comes from another version of imgmean.\n"
            "Install the service's version, or pass --json."
        ) from None
    request, outputs = job["request"], [downloaded] if downloaded else []
    if request["output"] and job["published"] is not False:
        outputs.append(f"{request['output']} on the server")
    return summary(request["source"], report, outputs)


def job_text(job: Json) -> str:
    rows = [
        *_request_rows(job["request"]),
        ("schedule", job["schedule"] and f"{job['schedule']} ({job['trigger']})"),
        ("created", _time(job["created_at"])),
        ("started", _time(job["started_at"])),
        ("finished", _time(job["finished_at"])),
        ("progress", None if job["result"] else _count(job)),
        *_message_rows(job),
    ]
    result = result_text(job) if job["result"] else ""
    return _sheet(f"Job {job['id']}: {job['status']}", rows) + result


def schedule_text(schedule: Json) -> str:
    latest = schedule["latest_job"]
    rows = [
        *_request_rows(schedule["request"]),
        ("runs", _when(schedule["request"], with_settling=True)),
        ("next run", _time(schedule["next_run_at"])),
        ("under way", schedule["current_job"] and f"job {schedule['current_job']}"),
        ("computed", latest and f"{_time(schedule['computed_at'])}, by job {latest}"),
        *_message_rows(schedule),
        ("retry at", _time(schedule["retry_at"])),
    ]
    return _sheet(f"Schedule {schedule['id']}: {schedule['status']}", rows)


def jobs_table(jobs: list[Json]) -> str:
    rows = [
        (job["id"], job["status"], _time(job["created_at"]), _count(job), _source(job))
        for job in jobs
    ]
    return _columns(("ID", "STATUS", "CREATED", "RECORDS", "SOURCE"), rows)


def schedules_table(schedules: list[Json]) -> str:
    rows = [
        (
            each["id"],
            each["status"],
            _when(each["request"]),
            _time(each["computed_at"]),
            _source(each),
        )
        for each in schedules
    ]
    return _columns(("ID", "STATUS", "RUNS", "COMPUTED", "SOURCE"), rows)


def history_table(jobs: list[Json]) -> str:
    rows = [
        (_time(job["created_at"]), job["trigger"], job["status"], *_movement(job), job["id"])
        for job in jobs
    ]
    text = _columns(("WHEN", "TRIGGER", "STATUS", "COUNT", "MEAN", "STD", "PIXEL", "JOB"), rows)
    if any(job["change"] for job in jobs):
        text += "\nMEAN, STD and PIXEL show the largest change since the previous good run.\n"
    return text


def _movement(job: Json) -> tuple[str | None, ...]:
    count = job["result"] and f"{job['result']['count']:,}"
    if not (change := job["change"]):
        return count, None, None, None
    moves = (
        change[name] and max(change[name], key=abs) for name in ("channel_mean", "channel_std")
    )
    return (
        count + (f" ({change['count']:+,})" if change["count"] else ""),
        *(None if move is None else f"{move:+.3g}" if move else "0" for move in moves),
        None if change["max_pixel"] is None else f"{change['max_pixel']:.3g}",
    )


def _message_rows(job_or_schedule: Json) -> list[tuple[str, str | None]]:
    waiting, error = job_or_schedule["waiting"], job_or_schedule["error"]
    return [
        ("waiting", waiting and with_flags(waiting)),
        ("error", error and with_flags(error["message"])),
    ]


def _request_rows(request: Json) -> list[tuple[str, str | None]]:
    source, flags = request["source"], flags_for(request)
    flags += ["--no-cache"] * (not request["cache"])
    return [
        ("source", source if isinstance(source, str) else "\n".join(source)),
        ("output", request["output"]),
        ("options", " ".join(flags)),
    ]


def _source(job_or_schedule: Json) -> str:
    return brief_names(job_or_schedule["request"]["source"])


def _when(request: Json, with_settling: bool = False) -> str:
    text = "on change"
    if request["cron"]:
        text = f"{request['cron']} ({request['timezone']})" + ", if changed" * request["on_change"]
    if with_settling and request["on_change"]:
        text += f", once the dataset has held still for {request['settle_seconds']:g} s"
    return text


def _count(job: Json) -> str | None:
    done, total = job["progress"]["done"], job["progress"]["total"]
    if listed := job["progress"].get("listed"):
        return f"{listed:,} files listed"
    if total and job["status"] != "succeeded":
        return f"{done:,} of {total:,}"
    return f"{done:,}" if done else None


def _time(text: str | None) -> str | None:
    """Formats a time in the local zone. The zone is shown, since a schedule may use another."""
    return text and f"{datetime.fromisoformat(text).astimezone():%Y-%m-%d %H:%M:%S %Z}"


def _sheet(heading: str, rows: Sequence[tuple[str, str | None]]) -> str:
    lines = [
        ("" if index else name, line)
        for name, text in rows
        if text
        for index, line in enumerate(text.split("\n"))
    ]
    return f"{printable(heading)}\n{table(lines)}"


def _columns(heads: Sequence[str], rows: Sequence[Sequence[str | None]]) -> str:
    """Aligns the cells without shortening any, so that ids and paths can be pasted."""
    cells = [[printable(cell or "-") for cell in row] for row in (heads, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in cells)
