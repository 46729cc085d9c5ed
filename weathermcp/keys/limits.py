"""Limits per minute and per day, shared by all processes.

A call is counted in the transaction that records it, which returns the new totals. Until then it is
reserved in this process. So a limit is overshot only by calls in flight in other processes.
"""

import math
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime

from weathermcp.keys.models import ApiKey
from weathermcp.protocol import Caller
from weathermcp.storage import counters
from weathermcp.storage.counters import Span, Window
from weathermcp.storage.statements import Statement

PERIODS: tuple[Span, ...] = ("day", "minute")
MAX_OPEN_REQUESTS = 256  # For one key in one process: a third of the web server's threads.
# Totals are read afresh when they are older than this, or this close to a limit.
TRUSTED_SECONDS = 1.0
NEAR_LIMIT = 10
LAST_USE_EVERY_SECONDS = 5.0


class OverLimit(Exception):
    def __init__(self, reason: str, seconds: float) -> None:
        self.retry_after = max(1, math.ceil(seconds))
        super().__init__(f"{reason} Try again in {self.retry_after} s.")


@dataclass
class _Usage:
    totals: dict[Window, float] = field(default_factory=dict)
    known_at: float = -math.inf
    reserved: int = 0
    open_requests: int = 0
    stamped_at: float = -math.inf


_usage: defaultdict[int, _Usage] = defaultdict(_Usage)
_lock = threading.Lock()


@contextmanager
def open_request(caller: Caller) -> Iterator[None]:
    """Keeps one key, flooding or sending slowly, from taking every thread."""
    if caller.key_id is None:
        yield
        return
    with _lock:
        usage = _usage[caller.key_id]
        if usage.open_requests >= MAX_OPEN_REQUESTS:
            raise OverLimit(f"This key has {MAX_OPEN_REQUESTS} requests in flight, its limit.", 1)
        usage.open_requests += 1
    try:
        yield
    finally:
        with _lock:
            usage.open_requests -= 1


def reserve(caller: Caller) -> None:
    """Claim one call, or raise OverLimit. The history writer ends the claim with `settle`."""
    if caller.key_id is None:
        return
    now, usage = time.time(), _usage[caller.key_id]
    windows = _windows(caller.key_id, now)
    limits = {
        period: (windows[period], limit)
        for period, limit in zip(PERIODS, (caller.per_day, caller.per_minute), strict=True)
        if limit
    }
    if limits and not usage.reserved and _is_in_doubt(usage, limits.values()):
        _read_afresh(usage, windows.values())
    with _lock:
        for period, (window, limit) in limits.items():
            if usage.totals.get(window, 0) + usage.reserved >= limit:
                reason = f"This key is over its limit of {limit} calls a {period}."
                raise OverLimit(reason, counters.seconds_left(period, now))
        usage.reserved += 1


def counting(calls: Mapping[int, int], now: float) -> Statement:
    """Adds each key's calls to its counters, and returns the new totals for `settle`."""
    return counters.addition(
        {window: calls[key_id] for key_id in calls for window in _windows(key_id, now).values()}
    )


def settle(calls: Mapping[int, int], now: float, totals: Mapping[str, float]) -> None:
    with _lock:
        for key_id, reserved in calls.items():
            usage, windows = _usage[key_id], _windows(key_id, now).values()
            usage.reserved -= reserved
            usage.totals = {window: totals[window.name] for window in windows}
            usage.known_at = time.monotonic()


def cancel(key_id: int) -> None:
    """End one claim without counting it."""
    with _lock:
        _usage[key_id].reserved -= 1


def stamp_last_use(key_ids: Iterable[int]) -> None:
    for key_id in key_ids:
        if time.monotonic() - _usage[key_id].stamped_at >= LAST_USE_EVERY_SECONDS:
            ApiKey.objects.filter(pk=key_id).update(last_used_at=datetime.now(UTC))
            _usage[key_id].stamped_at = time.monotonic()


def used(key: ApiKey, period: Span) -> float:
    window = _windows(key.pk, time.time())[period]
    return counters.read([window])[window]


def _windows(key_id: int, now: float) -> dict[Span, Window]:
    return {period: counters.window(f"key:{key_id}", period, now) for period in PERIODS}


def _is_in_doubt(usage: _Usage, limits: Iterable[tuple[Window, int]]) -> bool:
    room = min(limit - usage.totals.get(window, 0) for window, limit in limits)
    return room > 0 and (room <= NEAR_LIMIT or time.monotonic() - usage.known_at > TRUSTED_SECONDS)


def _read_afresh(usage: _Usage, windows: Iterable[Window]) -> None:
    known_at = usage.known_at
    totals = counters.read(windows)
    with _lock:
        # If a call began meanwhile, these totals could be too old, or count it twice.
        if not usage.reserved and usage.known_at == known_at:
            usage.totals, usage.known_at = totals, time.monotonic()
