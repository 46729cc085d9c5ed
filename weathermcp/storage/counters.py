"""Counters for rate limits and quotas, by UTC second, minute, hour, day or month.

Every process shares them. A counter is one row, which holds only its latest window.
"""

import calendar
import ipaddress
import time
from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, cast

from weathermcp.storage.models import Counter
from weathermcp.storage.statements import Statement, execute

Period = Literal["second", "minute", "hour", "day", "month"]
SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400}

# How far clocks may differ. A process whose clock is behind by less adds to the newer window, and
# cannot reset it. A window that starts further ahead came from a wrong clock, and is reset.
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
    starts: int  # Unix time.


def window(subject: str, period: Period, now: float) -> Window:
    return Window(f"{subject}:{period}", start_of(period, now))


def address_subject(address: str) -> str:
    """Return what a limit per address counts by. For IPv6 that is the /64, which one user has."""
    if ":" not in address or "." in address:
        return address
    return str(ipaddress.ip_network((address.partition("%")[0], 64), strict=False))


def start_of(period: Period, now: float) -> int:
    if period == "month":
        return calendar.timegm((*time.gmtime(now)[:2], 1, 0, 0, 0))
    return int(now) - int(now) % SECONDS[period]


def seconds_left(period: Period, now: float) -> float:
    """Return the time until the period's next window begins."""
    return start_of(period, start_of(period, now) + SECONDS.get(period, 31 * 86_400)) - now


def is_open(counted: Window) -> bool:
    """Return whether the window is current. Adding to an ended one would change its successor."""
    period = cast(Period, counted.name.rpartition(":")[2])
    return counted.starts == start_of(period, time.time())


def add(amounts: Mapping[Window, float]) -> dict[Window, float]:
    """Add to the counters and return their new totals."""
    totals: dict[str, float] = dict(execute(add_statement(amounts)))
    return {counted: totals[counted.name] for counted in amounts}


def add_statement(amounts: Mapping[Window, float]) -> Statement:
    """Return the SQL that adds to the counters, and selects each one's name and new total."""
    # In sorted order, so that two processes cannot deadlock.
    values = [value for counted in sorted(amounts) for value in (*counted, amounts[counted])]
    sql = _ADD.format(rows=", ".join(["(%s, %s, %s)"] * len(amounts)), is_current=_IS_CURRENT)
    latest = latest_credible_time()
    return Statement(sql, [[*values, latest, latest]] if amounts else [])


def latest_credible_time() -> int:
    """Return the latest time that a process with a correct clock can have stored."""
    return int(time.time()) + CLOCK_SKEW_SECONDS


def read(windows: Iterable[Window]) -> dict[Window, float]:
    totals = dict.fromkeys(windows, 0.0)
    rows = Counter.objects.in_bulk([counted.name for counted in totals])
    latest = latest_credible_time()
    for counted in totals:
        if (row := rows.get(counted.name)) and counted.starts <= row.starts <= latest:
            totals[counted] = row.total
    return totals
