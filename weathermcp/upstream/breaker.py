"""Stops calling a dead service."""

import math
import threading
import time
from dataclasses import dataclass

import structlog

from weathermcp.upstream import evidence
from weathermcp.upstream.errors import BreakerOpen, Outage, Unresponsive
from weathermcp.upstream.services import Service

FAILURES_TO_OPEN = 3
OPEN_SECONDS = 10.0

log = structlog.get_logger()


@dataclass
class _State:
    failures: int = 0
    open_until: float = -math.inf
    observed_at: float = -math.inf


_states: dict[str, _State] = {}
_lock = threading.Lock()


def admit(service: Service) -> None:
    """Raise while the breaker is open, except for one trial call every OPEN_SECONDS."""
    with _lock:
        state, now = _state_of(service), time.monotonic()
        if state.failures < FAILURES_TO_OPEN:
            return
        if now < state.open_until:
            raise BreakerOpen("it has been failing, and will be tried again in a few seconds")
        state.open_until = now + OPEN_SECONDS


def observe(service: Service, outage: Outage | None, seconds: float) -> None:
    with _lock:
        state, now = _state_of(service), time.monotonic()
        state.observed_at = now
        if outage is None:
            state.failures = 0
        else:
            # One timeout has cost enough.
            state.failures += FAILURES_TO_OPEN if isinstance(outage, Unresponsive) else 1
            state.open_until = now + OPEN_SECONDS
    if outage:
        log.warning("upstream failed", service=service.name, reason=str(outage))
    evidence.note(service, str(outage or ""), seconds)


def observe_late(service: Service, outage: Outage | None, sent_at: float) -> None:
    """For a request that outlasted its caller. What other calls have shown since then stands."""
    if _state_of(service).observed_at < sent_at:
        observe(service, outage, time.monotonic() - sent_at)


def close_all() -> None:
    with _lock:
        _states.clear()


def _state_of(service: Service) -> _State:
    return _states.setdefault(service.name + service.part, _State())
