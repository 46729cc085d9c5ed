"""Stops calling a dead service, and stores what calls show as evidence for the health checks."""

import math
import threading
import time
from dataclasses import dataclass

import structlog
from django.utils import timezone

from weathermcp.storage import availability
from weathermcp.upstream.errors import BreakerOpen, Outage, Unresponsive
from weathermcp.upstream.models import Observation
from weathermcp.upstream.services import Service

FAILURES_TO_OPEN = 3
OPEN_SECONDS = 10.0
STORE_EVERY_SECONDS = 1.0

log = structlog.get_logger()


@dataclass
class _State:
    failures: int = 0
    open_until: float = -math.inf
    stored_at: float = -math.inf


_states: dict[str, _State] = {}
_lock = threading.Lock()


def admit(service: Service) -> None:
    """Raise while the breaker is open, except for one trial call every OPEN_SECONDS."""
    with _lock:
        state, now = _states.setdefault(service.name, _State()), time.monotonic()
        if state.failures < FAILURES_TO_OPEN:
            return
        if now < state.open_until:
            raise BreakerOpen("it has been failing, and will be tried again in a few seconds")
        state.open_until = now + OPEN_SECONDS


def observe(service: Service, outage: Outage | None, seconds: float) -> None:
    with _lock:
        state, now = _states.setdefault(service.name, _State()), time.monotonic()
        changed = bool(state.failures) != bool(outage)
        if outage is None:
            state.failures = 0
        else:
            # One timeout has cost enough.
            state.failures += FAILURES_TO_OPEN if isinstance(outage, Unresponsive) else 1
            state.open_until = now + OPEN_SECONDS
        is_due = changed or now - state.stored_at >= STORE_EVERY_SECONDS
        if is_due:
            state.stored_at = now
    if outage:
        log.warning("upstream failed", service=service.name, reason=str(outage))
    if is_due:
        # Bookkeeping must not lose the reply of a call that has already changed something.
        availability.if_possible(lambda: _store(service, str(outage or ""), seconds))


def _store(service: Service, failure: str, seconds: float) -> None:
    seen = Observation(
        service=service.name, seen_at=timezone.now(), failure=failure, latency_ms=seconds * 1000
    )
    Observation.objects.bulk_create(
        [seen],
        update_conflicts=True,
        unique_fields=["simulated", "service"],
        update_fields=["seen_at", "failure", "latency_ms"],
    )
