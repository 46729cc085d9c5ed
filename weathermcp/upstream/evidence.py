"""Stores what calls show of a service, for the health checks."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.utils import timezone

from weathermcp.storage import availability
from weathermcp.upstream.errors import NotInPlan, Throttled
from weathermcp.upstream.models import Observation
from weathermcp.upstream.services import Service

STORE_EVERY_SECONDS = 1.0

# Told of each observation once it is stored. `health` keeps its incidents by this.
listeners: list[Callable[[Service, Observation], None]] = []

_last_stored: dict[str, tuple[float, bool]] = {}  # When, and whether it was a failure.


def note(service: Service, failure: str, seconds: float) -> None:
    """A change is stored at once, and more of the same only now and then."""
    if service.probe is None:
        return
    stored_at, was_failing = _last_stored.get(service.name, (-math.inf, False))
    if was_failing != bool(failure) or time.monotonic() - stored_at >= STORE_EVERY_SECONDS:
        _last_stored[service.name] = (time.monotonic(), bool(failure))
        # Bookkeeping must not lose the reply of a call that has already changed something.
        availability.if_possible(lambda: _store(service, failure, seconds))


def is_failing(service: Service) -> bool:
    """By the latest that any process has seen of it."""
    failures = Observation.objects.in_this_mode().filter(service=service.name).exclude(failure="")
    return availability.either(failures.exists, otherwise=lambda: False)


@contextmanager
def noting_limits(service: Service) -> Iterator[None]:
    started = time.monotonic()
    try:
        yield
    except (Throttled, NotInPlan) as refusal:
        note(service, str(refusal), time.monotonic() - started)
        raise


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
    for listener in listeners:
        listener(service, seen)
