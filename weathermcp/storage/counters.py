"""Totals per second, minute, hour, day or month (UTC) that every process shares."""

import calendar
import time
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, cast

from weathermcp.storage.models import Counter
from weathermcp.storage.statements import Statement, execute

Span = Literal["second", "minute", "hour", "day", "month", "ever"]
SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400}

# A process whose clock is a little behind adds to the newer window, and cannot reset it. A window
# that begins further ahead than that came from a wrong clock, and is reset like an old one.
CLOCK_SKEW_SECONDS = 30

_IS_CURRENT = "storage_counter.starts BETWEEN excluded.starts AND %s"
_ADD = """
    INSERT INTO storage_counter (name, starts, total) VALUES {rows}
    ON CONFLICT (name) DO UPDATE SET
        total = excluded.total + CASE WHEN {is_current} THEN storage_counter.total ELSE 0 END,
        starts = CASE WHEN {is_current} THEN storage_counter.starts ELSE excluded.starts END
    RETURNING name, total
"""


class Window(NamedTuple):
    name: str
    starts: int


def window(subject: str, period: Span, now: float) -> Window:
    return Window(f"{subject}:{period}", start_of(period, now))


def start_of(period: Span, now: float) -> int:
    if period == "ever":
        return 0
    if period == "month":
        return calendar.timegm((*time.gmtime(now)[:2], 1, 0, 0, 0))
    return int(now) - int(now) % SECONDS[period]


def seconds_left(period: Span, now: float) -> float:
    """How long until the period's next window begins."""
    return start_of(period, start_of(period, now) + SECONDS.get(period, 31 * 86_400)) - now


def is_open(counted: Window) -> bool:
    """Whether the window is the current one. An amount for an ended one would count in this."""
    period = cast(Span, counted.name.rpartition(":")[2])
    return counted.starts == start_of(period, time.time())


def add(amounts: Mapping[Window, float]) -> dict[Window, float]:
    """Add to the counters and return their new totals."""
    totals: dict[str, float] = dict(execute(addition(amounts)))
    return {counted: totals[counted.name] for counted in amounts}


def addition(amounts: Mapping[Window, float]) -> Statement:
    """It returns each counter's name and new total."""
    # In sorted order, so that two processes cannot deadlock.
    values = [value for counted in sorted(amounts) for value in (*counted, amounts[counted])]
    sql = _ADD.format(rows=", ".join(["(%s, %s, %s)"] * len(amounts)), is_current=_IS_CURRENT)
    latest = latest_credible_time()
    return Statement(sql, [[*values, latest, latest]] if amounts else [])


def latest_credible_time() -> int:
    """No process whose clock is right has stored a later time than this."""
    return int(time.time()) + CLOCK_SKEW_SECONDS


def read(windows: Iterable[Window]) -> dict[Window, float]:
    totals = dict.fromkeys(windows, 0.0)
    rows = Counter.objects.in_bulk([counted.name for counted in totals])
    latest = latest_credible_time()
    for counted in totals:
        if (row := rows.get(counted.name)) and counted.starts <= row.starts <= latest:
            totals[counted] = row.total
    return totals
