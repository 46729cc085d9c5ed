"""Limits per minute and per day, shared by all processes.

A call is counted in the transaction that records it, which returns the new totals. Until then it is
reserved in this process. So a limit is overshot only by calls in flight in other processes. Without
the database, a process counts its own calls on top of the last totals that it saw.

Calls are counted for a subject: a key, or a person for all their connections together. So
connecting again gives nobody a fresh limit. A demo has subjects of its own.
"""

import math
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from weathermcp.core.logs import new_request_id
from weathermcp.keys.models import ApiKey
from weathermcp.protocol.calls import Caller
from weathermcp.storage import availability, connections, counters
from weathermcp.storage.counters import Span, Window
from weathermcp.storage.models import is_demo
from weathermcp.storage.statements import Statement, execute
from weathermcp.upstream.errors import when_to_try_again

PERIODS: tuple[Span, ...] = ("day", "minute")
MAX_OPEN_REQUESTS = 256  # For one key in one process: a quarter of the web server's threads.
# Totals are read afresh when they are older than this, or this close to a limit.
TRUSTED_SECONDS = 1.0
NEAR_LIMIT = 10

Claim = tuple[str, str]  # A subject, and a request's id.


class OverLimit(Exception):
    def __init__(self, reason: str, seconds: float) -> None:
        self.retry_after = max(1, math.ceil(seconds))
        super().__init__(f"{reason} {when_to_try_again(time.time() + seconds)}")


@dataclass
class _Usage:
    totals: dict[Window, float] = field(default_factory=dict)
    known_at: float = -math.inf
    reserved: set[str] = field(default_factory=set)
    open_requests: int = 0


_usage: defaultdict[str, _Usage] = defaultdict(_Usage)
_lock = threading.Lock()


def subject_of(key_id: int | None, person_id: int | None, simulated: bool | None = None) -> str:
    """`simulated` is for a call from the spool, which may have been made in the other mode."""
    mode = "demo:" if (is_demo() if simulated is None else simulated) else ""
    return f"{mode}person:{person_id}" if person_id else f"{mode}key:{key_id}"


@contextmanager
def open_request(caller: Caller) -> Iterator[None]:
    """Keeps one key, flooding or sending slowly, from taking every thread."""
    if caller.key_id is None:
        yield
        return
    with _lock:
        usage = _usage[subject_of(caller.key_id, caller.person_id)]
        if usage.open_requests >= MAX_OPEN_REQUESTS:
            reason = f"{_name(caller)} has {MAX_OPEN_REQUESTS} requests in flight, its limit."
            raise OverLimit(reason, 1)
        usage.open_requests += 1
    try:
        yield
    finally:
        with _lock:
            usage.open_requests -= 1


def reserve(caller: Caller, request_id: str) -> None:
    """Claim one call, or raise OverLimit. `settle` or `cancel` ends the claim."""
    if caller.key_id is None:
        return
    now, subject = time.time(), subject_of(caller.key_id, caller.person_id)
    usage, windows = _usage[subject], _windows(subject, now)
    limits = {
        period: (windows[period], limit)
        for period, limit in zip(PERIODS, (caller.per_day, caller.per_minute), strict=True)
        if limit
    }
    if limits and not usage.reserved and _is_in_doubt(usage, limits.values()):
        with connections.in_lane(connections.ADMISSION):
            availability.either(
                lambda: _read_afresh(usage, windows.values()), otherwise=lambda: None
            )
    with _lock:
        for period, (window, limit) in limits.items():
            if usage.totals.get(window, 0) + len(usage.reserved) >= limit:
                reason = f"{_name(caller)} is over its limit of {limit} calls a {period}."
                raise OverLimit(reason, counters.seconds_left(period, now))
        usage.reserved.add(request_id)


def charge(caller: Caller) -> None:
    """Count a call that gets no record, or raise OverLimit."""
    if caller.key_id is None:
        return
    claims, now = [(subject_of(caller.key_id, caller.person_id), new_request_id())], time.time()
    reserve(caller, claims[0][1])
    try:
        settle(claims, now, dict(execute(counting(claims, now))))
    finally:
        cancel(claims)


def counting(claims: Sequence[Claim], now: float) -> Statement:
    """Adds the calls to their subjects' counters, and returns the new totals for `settle`."""
    calls = Counter(subject for subject, _ in claims)
    return counters.addition(
        {window: calls[subject] for subject in calls for window in _windows(subject, now).values()}
    )


def counting_late(calls: Iterable[tuple[str, float]]) -> Statement:
    """For calls from the spool, as a subject and a time. Each counts only in its own windows."""
    windows = (window for subject, at in calls for window in _windows(subject, at).values())
    return counters.addition(Counter(filter(counters.is_open, windows)))


def settle(claims: Sequence[Claim], now: float, totals: Mapping[str, float]) -> None:
    """Count the calls here too. `totals` are the database's, or empty if it has not seen them."""
    with _lock:
        calls = Counter(subject for subject, request_id in claims if _end(subject, request_id))
        for subject, count in calls.items():
            usage = _usage[subject]
            usage.totals = {
                window: max(totals.get(window.name, 0), usage.totals.get(window, 0) + count)
                for window in _windows(subject, now).values()
            }
            usage.known_at = time.monotonic()


def cancel(claims: Sequence[Claim]) -> None:
    """End claims without counting them. One that has ended already is left alone."""
    with _lock:
        for claim in claims:
            _end(*claim)


def used(key: ApiKey, period: Span) -> float:
    return used_by([key], period)[key]


def used_by(keys: Iterable[ApiKey], period: Span) -> dict[ApiKey, float]:
    now = time.time()
    windows = {key: _windows(subject_of(key.pk, key.person_id), now)[period] for key in keys}
    totals = counters.read(windows.values())
    return {key: totals[window] for key, window in windows.items()}


def used_by_person(person_id: int) -> dict[Span, float]:
    windows = _windows(subject_of(None, person_id), time.time())
    totals = counters.read(windows.values())
    return {period: totals[window] for period, window in windows.items()}


def _name(caller: Caller) -> str:
    return "This account" if caller.person_id else "This key"


def _end(subject: str, request_id: str) -> bool:
    reserved = _usage[subject].reserved
    was_open = request_id in reserved
    reserved.discard(request_id)
    return was_open


def _windows(subject: str, now: float) -> dict[Span, Window]:
    return {period: counters.window(subject, period, now) for period in PERIODS}


def _is_in_doubt(usage: _Usage, limits: Iterable[tuple[Window, int]]) -> bool:
    room = min(limit - usage.totals.get(window, 0) for window, limit in limits)
    return room > 0 and (room <= NEAR_LIMIT or time.monotonic() - usage.known_at > TRUSTED_SECONDS)


def _read_afresh(usage: _Usage, windows: Iterable[Window]) -> None:
    known_at = usage.known_at
    totals = counters.read(windows)
    with _lock:
        # If a call began meanwhile, these totals could be too old, or count it twice.
        if not usage.reserved and usage.known_at == known_at:
            # What was counted here in an outage may still be in the spool.
            usage.totals = {each: max(totals[each], usage.totals.get(each, 0)) for each in totals}
            usage.known_at = time.monotonic()
