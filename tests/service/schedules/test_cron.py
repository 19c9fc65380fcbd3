from datetime import datetime

import pytest

from imgmean_workers.schedules.cron import next_tick


def ticks(expression, after, count):
    """The zone is New York, whose clocks went forward on 8 March 2026 and back on 1 November."""
    time = datetime.fromisoformat(after).timestamp()
    return [time := next_tick(expression, "America/New_York", time) for _ in range(count)]


def times(*texts):
    return [datetime.fromisoformat(text).timestamp() for text in texts]


@pytest.mark.parametrize("expression", ["30 1 * * *", "0 30 1 * * *", "30 1-1 * * *"])
def test_a_time_that_comes_twice_fires_once(expression):
    first, next_day = times("2026-11-01T01:30-04:00", "2026-11-02T01:30-05:00")
    assert ticks(expression, "2026-11-01T00:00-04:00", 2) == [first, next_day]
    assert ticks(expression, "2026-11-01T01:10-05:00", 1) == [next_day]


def test_a_time_that_is_skipped_fires_when_the_clocks_go_forward():
    expected = times("2026-03-08T03:00-04:00", "2026-03-09T02:30-04:00")
    assert ticks("30 2 * * *", "2026-03-08T00:00-05:00", 2) == expected


def test_an_hourly_one_fires_every_real_hour():
    expected = times("2026-11-01T01:00-04:00", "2026-11-01T01:00-05:00", "2026-11-01T02:00-05:00")
    assert ticks("@hourly", "2026-11-01T00:30-04:00", 3) == expected


def test_a_leap_day_is_possible():
    assert ticks("0 0 29 2 *", "2026-01-01T00:00Z", 1) == times("2028-02-29T00:00-05:00")


@pytest.mark.parametrize(
    "expression",
    ["", "* * *", "61 * * * *", "0 0 30 2 *", "0 0 31 4,6 *", "*/0 * * * *", "² * * * *"],
)
def test_an_impossible_expression(expression):
    with pytest.raises(ValueError, match=r"should be like|no such date"):
        next_tick(expression, "UTC", 1e9)
