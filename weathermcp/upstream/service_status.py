"""Tracks how each upstream service is doing, from the calls that are made to it.

Each process has a circuit breaker for each service, which stops calls to one that keeps failing.
The latest result is also stored as an `Observation`, for health checks and for other processes.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import structlog
from django.db.models import QuerySet
from django.utils import timezone

from weathermcp.core import process_state, waking
from weathermcp.storage import availability
from weathermcp.upstream.errors import BreakerOpen, NotInPlan, Outage, Throttled, Unresponsive
from weathermcp.upstream.models import Observation
from weathermcp.upstream.services import Service

FAILURES_TO_OPEN = 3
OPEN_SECONDS = 10.0
STORE_EVERY_SECONDS = 1.0
# Health checks do not probe a service's parts, so a part's failure has to expire by itself.
PART_FAILURE_LASTS = timedelta(minutes=30)

log = structlog.get_logger()

# Each is called once an observation has been stored. `health` opens and closes incidents this way.
listeners: list[Callable[[Service, Observation], None]] = []


@dataclass
class _Breaker:
    failures: int = 0
    reason: str = ""  # Why the latest call failed.
    open_until: float = -math.inf
    observed_at: float = -math.inf


_breakers: dict[str, _Breaker] = {}
_lock = threading.Lock()

# When each service's status was last stored, and whether it was a failure.
_last_stored: dict[str, tuple[float, bool]] = {}
process_state.on_reset(_last_stored.clear)


def check_breaker(service: Service) -> None:
    """Raise while the breaker is open, except for one trial call every OPEN_SECONDS."""
    with _lock:
        breaker, now = _breaker_of(service), time.monotonic()
        if breaker.failures < FAILURES_TO_OPEN:
            return
        if now < breaker.open_until:
            raise BreakerOpen(f"it has been failing ({breaker.reason})")
        breaker.open_until = now + OPEN_SECONDS


def observe(service: Service, outage: Outage | None, seconds: float) -> None:
    """Count a call's result in the breaker, and store it. No outage means a success."""
    with _lock:
        breaker, now = _breaker_of(service), time.monotonic()
        breaker.observed_at = now
        if outage is None:
            breaker.failures = 0
        else:
            # A timeout costs its caller so much that a single one opens the breaker.
            breaker.failures += FAILURES_TO_OPEN if isinstance(outage, Unresponsive) else 1
            breaker.reason = str(outage)
            breaker.open_until = now + OPEN_SECONDS
    if outage:
        log.warning("upstream failed", service=service.name, reason=str(outage))
    store(service, str(outage or ""), seconds)


def observe_late(service: Service, outage: Outage | None, sent_at: float) -> None:
    """Observe a request that outlasted its caller, unless a newer result has been observed."""
    if _breaker_of(service).observed_at < sent_at:
        observe(service, outage, time.monotonic() - sent_at)


@process_state.on_reset
def close_breakers() -> None:
    with _lock:
        _breakers.clear()


def store(service: Service, failure: str, seconds: float) -> None:
    """Store a change of status at once, and an unchanged status at most once a second."""
    if failure and waking.is_settling():
        return
    is_one_of_many = service.has_many_parts and service.part
    if is_one_of_many or (service.part and not service.probe):
        _store_if_due(service.name + service.part, service, failure, seconds)
    if service.probe and not (is_one_of_many and failure):
        _store_if_due(service.name, service, failure, seconds)


def note_part(service: Service, problem: str) -> None:
    """Store for `failing_parts` what is wrong with a part's data, or "" if nothing is."""
    _store_if_due(service.name + service.part, service, problem, 0)


def is_failing(service: Service) -> bool:
    """Return whether the latest call by any process, to the service or to its part, failed."""
    part = service.part if service.has_many_parts else ""
    failures = _failures().filter(service__in=[service.name, service.name + part])
    return availability.with_db_fallback(failures.exists, fallback=lambda: False)


def failing_parts(service: Service) -> dict[str, str]:
    """Return each part that has failed lately, with the reason."""
    since = timezone.now() - PART_FAILURE_LASTS
    rows = _failures().filter(service__startswith=f"{service.name}/", seen_at__gt=since)
    return {row.service.removeprefix(service.name): row.failure for row in rows.order_by("service")}


@contextmanager
def storing_refusals(service: Service) -> Iterator[None]:
    """Store a refusal by a quota or a plan. Health shows it, but the breaker does not count it."""
    started = time.monotonic()
    try:
        yield
    except (Throttled, NotInPlan) as refusal:
        store(service, str(refusal), time.monotonic() - started)
        raise


def _breaker_of(service: Service) -> _Breaker:
    return _breakers.setdefault(service.name + service.part, _Breaker())


def _failures() -> QuerySet[Observation]:
    return Observation.objects.in_this_mode().exclude(failure="")


def _store_if_due(name: str, service: Service, failure: str, seconds: float) -> None:
    stored_at, was_failing = _last_stored.get(name, (-math.inf, False))
    if was_failing != bool(failure) or time.monotonic() - stored_at >= STORE_EVERY_SECONDS:
        _last_stored[name] = (time.monotonic(), bool(failure))
        # A failure to store the status must not fail a call that has already changed something.
        availability.best_effort(lambda: _write(name, service, failure, seconds))


def _write(name: str, service: Service, failure: str, seconds: float) -> None:
    seen = Observation(
        service=name, seen_at=timezone.now(), failure=failure, latency_ms=seconds * 1000
    )
    Observation.objects.bulk_create(
        [seen],
        update_conflicts=True,
        unique_fields=["simulated", "service"],
        update_fields=["seen_at", "failure", "latency_ms"],
    )
    if name == service.name:
        for listener in listeners:
            listener(service, seen)
