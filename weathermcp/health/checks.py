"""The state of the service now, from stored evidence. Nothing here calls an upstream."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime

from django import db
from django.conf import settings

from weathermcp.health.models import Status
from weathermcp.history import rehearsal
from weathermcp.storage import leases
from weathermcp.storage.models import Counter
from weathermcp.upstream.models import Observation
from weathermcp.upstream.services import Service, configured_services

DATABASE = "database"
BACKGROUND = "background"


@dataclass(frozen=True)
class Result:
    name: str
    title: str
    status: Status
    detail: str = ""
    seen_at: datetime | None = None
    latency_ms: int | None = None

    @property
    def is_failing(self) -> bool:
        return self.status in (Status.DEGRADED, Status.DOWN)


def all_results() -> list[Result]:
    first = database()
    return [first] if first.is_failing else [first, background(), *upstreams()]


def overall(results: Iterable[Result]) -> Status:
    """Only the database can take the service down: for the rest there is a cache or a failover."""
    failing = {result.name for result in results if result.is_failing}
    if DATABASE in failing:
        return Status.DOWN
    return Status.DEGRADED if failing else Status.OK


def database() -> Result:
    """No call is answered without its record, so a database that can only be read is down."""
    try:
        Counter.objects.exists()
    except db.Error:
        return Result(DATABASE, "Database", Status.DOWN, "it could not be reached")
    if not rehearsal.can_record():
        return Result(DATABASE, "Database", Status.DOWN, "it cannot be written to")
    return Result(DATABASE, "Database", Status.OK)


def background() -> Result:
    """Follows a task that beat sends and a worker finishes, so it covers the broker too."""
    title = "Background work"
    beat = Counter.objects.filter(name=_heartbeat_name()).first()
    if beat is None:
        return Result(BACKGROUND, title, Status.DEGRADED, "no worker has reported yet")
    seen_at = datetime.fromtimestamp(beat.starts, UTC)
    if time.time() - beat.starts > heartbeat_patience():
        detail = "beat, the broker or the worker has stopped"
        return Result(BACKGROUND, title, Status.DEGRADED, detail, seen_at)
    return Result(BACKGROUND, title, Status.OK, seen_at=seen_at)


def heartbeat_patience() -> float:
    return 2.0 * settings.HEALTH_INTERVAL_SECONDS + 8


def note_heartbeat() -> None:
    now = {"starts": int(time.time()), "total": 1}
    Counter.objects.update_or_create(name=_heartbeat_name(), defaults=now)


def upstreams() -> list[Result]:
    seen = {observation.service: observation for observation in Observation.objects.in_this_mode()}
    return [_upstream(service, seen.get(service.name)) for service in configured_services()]


def _upstream(service: Service, seen: Observation | None) -> Result:
    if seen is None:
        return Result(service.name, service.title, Status.UNKNOWN, "it has not been called yet")
    status = Status.DOWN if seen.failure else Status.OK
    return Result(service.name, service.title, status, seen.failure, seen.seen_at, seen.latency_ms)


def _heartbeat_name() -> str:
    return leases.in_this_mode("heartbeat")
