"""Stores what calls show of a service, for the health checks."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from weathermcp.storage import availability
from weathermcp.upstream.errors import NotInPlan, Throttled
from weathermcp.upstream.models import Observation
from weathermcp.upstream.services import Service

STORE_EVERY_SECONDS = 1.0
PART_FAILURE_LASTS = timedelta(minutes=30)  # No probe shows that a part works again.

# Told of each observation once it is stored. `health` keeps its incidents by this.
listeners: list[Callable[[Service, Observation], None]] = []

_last_stored: dict[str, tuple[float, bool]] = {}  # When, and whether it was a failure.


def note(service: Service, failure: str, seconds: float) -> None:
    """A change is stored at once, and more of the same only now and then."""
    if service.probe is None:
        return
    is_one_of_many = service.has_many_parts and service.part
    if is_one_of_many:
        _note(service.name + service.part, service, failure, seconds)
    if not (is_one_of_many and failure):
        _note(service.name, service, failure, seconds)


def is_failing(service: Service) -> bool:
    """By the latest that any process has seen of it, or of its part."""
    failures = _failures().filter(service__in=[service.name, service.name + service.part])
    return availability.with_db_fallback(failures.exists, fallback=lambda: False)


def failing_parts(service: Service) -> dict[str, str]:
    """Why each has lately failed, for a service that has many."""
    if not service.has_many_parts:
        return {}
    since = timezone.now() - PART_FAILURE_LASTS
    rows = _failures().filter(service__startswith=f"{service.name}/", seen_at__gt=since)
    return {row.service.removeprefix(service.name): row.failure for row in rows.order_by("service")}


@contextmanager
def noting_limits(service: Service) -> Iterator[None]:
    started = time.monotonic()
    try:
        yield
    except (Throttled, NotInPlan) as refusal:
        note(service, str(refusal), time.monotonic() - started)
        raise


def _failures() -> QuerySet[Observation]:
    return Observation.objects.in_this_mode().exclude(failure="")


def _note(name: str, service: Service, failure: str, seconds: float) -> None:
    stored_at, was_failing = _last_stored.get(name, (-math.inf, False))
    if was_failing != bool(failure) or time.monotonic() - stored_at >= STORE_EVERY_SECONDS:
        _last_stored[name] = (time.monotonic(), bool(failure))
        # Bookkeeping must not lose the reply of a call that has already changed something.
        availability.best_effort(lambda: _store(name, service, failure, seconds))


def _store(name: str, service: Service, failure: str, seconds: float) -> None:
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
