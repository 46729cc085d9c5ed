"""Tracks each key's traffic: its rate limits per minute and per day, and when it last called.

A call is reserved in this process, and then counted in the transaction that records it, which
returns the new totals. So a limit can be exceeded only by calls in flight in other processes.
Without the database, a process adds its own calls to the last totals that it saw.

Calls are counted for a subject: a key, or a person for all their connections together, so that
connecting again gives nobody a fresh limit. A demo has subjects of its own.
"""

import math
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache

from django.template.defaultfilters import pluralize

from weathermcp.core import process_state
from weathermcp.core.limiter import Limiter
from weathermcp.core.logs import new_request_id
from weathermcp.keys.models import ApiKey
from weathermcp.protocol.calls import Caller
from weathermcp.storage import availability, connections, counters
from weathermcp.storage.counters import Period, Window, latest_credible_time
from weathermcp.storage.models import is_demo
from weathermcp.storage.statements import Statement, execute
from weathermcp.upstream import budget
from weathermcp.upstream.errors import when_to_try_again

PERIODS: tuple[Period, ...] = ("day", "minute")
MAX_OPEN_REQUESTS = 256  # For one key in one process: a quarter of the web server's threads.
# Cached totals are read again when they are older than this, or this close to a limit.
TRUSTED_SECONDS = 1.0
NEAR_LIMIT = 10

Claim = tuple[str, str]  # One reserved call: its subject and its request id.
_Limit = tuple[Period, Window, int]


class OverLimit(Exception):
    def __init__(self, reason: str, seconds: float) -> None:
        self.retry_after = max(1, math.ceil(seconds))
        super().__init__(f"{reason} {when_to_try_again(time.time() + seconds)}")


@dataclass
class _Usage:
    totals: dict[Window, float] = field(default_factory=dict)
    known_at: float = -math.inf
    reserved: set[str] = field(default_factory=set)


_usage: defaultdict[str, _Usage] = defaultdict(_Usage)
_lock = threading.Lock()
process_state.on_reset(_usage.clear)
_open_requests = Limiter(per_key=MAX_OPEN_REQUESTS)


def subject_of(key_id: int | None, person_id: int | None, simulated: bool | None = None) -> str:
    """Name the subject that a call counts for.

    Pass `simulated` for a call from the spool, which may have been made in the other mode.
    """
    mode = "demo:" if (is_demo() if simulated is None else simulated) else ""
    return f"{mode}person:{person_id}" if person_id else f"{mode}key:{key_id}"


@contextmanager
def open_request(caller: Caller) -> Iterator[None]:
    """Count a request as in flight, so that one flooding or slow key cannot take every thread."""
    if caller.key_id is None:
        yield
        return
    subject = subject_of(caller.key_id, caller.person_id)
    if not _open_requests.acquire(subject):
        reason = f"{_name(caller)} has {MAX_OPEN_REQUESTS} requests in flight, its limit."
        raise OverLimit(reason, 1)
    try:
        yield
    finally:
        _open_requests.release(subject)


def reserve(caller: Caller, request_id: str) -> None:
    """Reserve one call, or raise OverLimit. `settle` or `cancel` ends the reservation."""
    if caller.key_id is None:
        return
    now, subject = time.time(), subject_of(caller.key_id, caller.person_id)
    usage, windows = _usage[subject], _windows(subject, now)
    limits: list[_Limit] = []
    if caller.per_day:
        limits.append(("day", windows["day"], caller.per_day))
    if caller.per_minute:
        limits.append(("minute", windows["minute"], caller.per_minute))
    if limits and not usage.reserved and _needs_refresh(usage, limits):
        with connections.use_partition(connections.ADMISSION):
            availability.with_db_fallback(
                lambda: _refresh_totals(usage, windows.values()), fallback=lambda: None
            )
    with _lock:
        for period, window, limit in limits:
            if usage.totals.get(window, 0) + len(usage.reserved) >= limit:
                calls = f"{limit} call{pluralize(limit)}"
                reason = f"{_name(caller)} is over its limit of {calls} a {period}."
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
    """Build the statement that counts the calls. It returns the new totals, for `settle`."""
    calls = Counter(subject for subject, _ in claims)
    return counters.add_statement(
        {window: calls[subject] for subject in calls for window in _windows(subject, now).values()}
    )


def counting_late(calls: Iterable[tuple[str, float]]) -> Statement:
    """Build the statement that counts spooled calls, each given as a subject and a time.

    A call counts only if the minute or day in which it was made has not ended.
    """
    windows = (window for subject, at in calls for window in _windows(subject, at).values())
    return counters.add_statement(Counter(filter(counters.is_open, windows)))


def settle(claims: Sequence[Claim], now: float, totals: Mapping[str, float]) -> None:
    """End the reservations, and add the calls to this process's totals.

    `totals` are the database's new totals, or empty if the calls did not reach it.
    """
    with _lock:
        calls = Counter(subject for subject, request_id in claims if _release(subject, request_id))
        for subject, count in calls.items():
            usage = _usage[subject]
            usage.totals = {
                window: max(totals.get(window.name, 0), usage.totals.get(window, 0) + count)
                for window in _windows(subject, now).values()
            }
            usage.known_at = time.monotonic()


def cancel(claims: Sequence[Claim]) -> None:
    """End reservations without counting their calls. One that has already ended is ignored."""
    with _lock:
        for claim in claims:
            _release(*claim)


def used_by(keys: Iterable[ApiKey], period: Period) -> dict[ApiKey, float]:
    now = time.time()
    windows = {key: _windows(subject_of(key.pk, key.person_id), now)[period] for key in keys}
    totals = counters.read(windows.values())
    return {key: totals[window] for key, window in windows.items()}


def used_by_person(person_id: int) -> dict[Period, float]:
    windows = _windows(subject_of(None, person_id), time.time())
    totals = counters.read(windows.values())
    return {period: totals[window] for period, window in windows.items()}


def _name(caller: Caller) -> str:
    return "This account" if caller.person_id else "This key"


def _release(subject: str, request_id: str) -> bool:
    reserved = _usage[subject].reserved
    was_open = request_id in reserved
    reserved.discard(request_id)
    return was_open


def _windows(subject: str, now: float) -> Mapping[Period, Window]:
    return _windows_in_minute(subject, counters.start_of("minute", now))


@lru_cache(1024)
def _windows_in_minute(subject: str, minute: int) -> Mapping[Period, Window]:
    return {period: counters.window(subject, period, minute) for period in PERIODS}


def _needs_refresh(usage: _Usage, limits: Iterable[_Limit]) -> bool:
    room = min(limit - usage.totals.get(window, 0) for _, window, limit in limits)
    return room > 0 and (room <= NEAR_LIMIT or time.monotonic() - usage.known_at > TRUSTED_SECONDS)


def _refresh_totals(usage: _Usage, windows: Iterable[Window]) -> None:
    known_at = usage.known_at
    totals = counters.read(windows)
    with _lock:
        # If a call began meanwhile, these totals could be too old, or count it twice.
        if not usage.reserved and usage.known_at == known_at:
            # Keep the higher total, as calls counted during an outage may still be in the spool.
            usage.totals = {each: max(totals[each], usage.totals.get(each, 0)) for each in totals}
            usage.known_at = time.monotonic()


# When each key last called

ACTIVE_SECONDS = 600
STAMP_EVERY_SECONDS = 5.0
LAST_USE_TTL_SECONDS = 1.0

# When the last two keys called, by key id. Two are enough to find one that is not the caller.
_latest_here: dict[int, float] = {}
_latest_anywhere: dict[int, float] = {}
_stamped_at: dict[int, float] = {}
_read_at = -math.inf
_reading = threading.Lock()


@process_state.on_reset
def _reset_last_use() -> None:
    global _read_at
    _read_at = -math.inf
    for times in (_latest_here, _latest_anywhere, _stamped_at):
        times.clear()


def note_call(key_id: int) -> None:
    global _latest_here
    others = [(other, at) for other, at in _latest_here.items() if other != key_id]
    _latest_here = dict([*others[-1:], (key_id, time.time())])


def stamp_last_use(key_ids: Iterable[int]) -> None:
    """Update `last_used_at` for these keys, at most once in STAMP_EVERY_SECONDS for each."""
    for key_id in key_ids:
        if time.monotonic() - _stamped_at.get(key_id, -math.inf) >= STAMP_EVERY_SECONDS:
            ApiKey.objects.filter(pk=key_id).update(last_used_at=datetime.now(UTC))
            _stamped_at[key_id] = time.monotonic()


def stamp_earlier_use(key_id: int, at: datetime) -> None:
    """Set `last_used_at` for a spooled call, unless the key has been used since."""
    ApiKey.objects.filter(pk=key_id).exclude(last_used_at__gte=at).update(last_used_at=at)


def fair_share(
    key_id: int | None = None, person_id: int | None = None
) -> AbstractContextManager[None]:
    """Hold the upstream calls of a page, an API route or a command to one caller's share."""
    return budget.on_behalf_of(tenant_of(key_id, person_id))


def tenant_of(key_id: int | None, person_id: int | None) -> budget.Tenant:
    """Return whose share of the upstreams a caller uses. All with no key or person share one."""
    name = subject_of(key_id, person_id) if key_id or person_id else "local"
    return budget.Tenant(name, lambda: others_are_active(key_id))


def others_are_active(key_id: int | None) -> bool:
    """Return whether another key has called any process in the last ten minutes."""
    if others_are_active_here(key_id, ACTIVE_SECONDS):
        return True
    # One thread refreshes the times, and the others use the previous ones without waiting.
    if time.monotonic() - _read_at >= LAST_USE_TTL_SECONDS and _reading.acquire(blocking=False):
        try:
            availability.best_effort(_read_latest)
        finally:
            _reading.release()
    return _has_another(_latest_anywhere, key_id, ACTIVE_SECONDS)


def others_are_active_here(key_id: int | None, seconds: float) -> bool:
    """Return whether another key has called this process in the last `seconds`."""
    return _has_another(_latest_here, key_id, seconds)


def _has_another(called_at: dict[int, float], key_id: int | None, seconds: float) -> bool:
    for other, at in called_at.items():
        if other != key_id and time.time() - seconds <= at <= latest_credible_time():
            return True
    return False


def _read_latest() -> None:
    global _latest_anywhere, _read_at
    used = ApiKey.objects.filter(
        last_used_at__lte=datetime.fromtimestamp(latest_credible_time(), UTC)
    )
    latest = used.order_by("-last_used_at").values_list("pk", "last_used_at")[:2]
    _latest_anywhere = {key_id: at.timestamp() for key_id, at in latest if at}
    _read_at = time.monotonic()
