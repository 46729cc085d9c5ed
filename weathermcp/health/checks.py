"""The state of the service now, from stored evidence. Nothing here calls an upstream."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from django.conf import settings
from django.template.defaultfilters import filesizeformat
from django.utils.timesince import timesince
from django.utils.timezone import now

from weathermcp.health.family_checks import FAMILY_CHECKS
from weathermcp.health.models import Incident, Status
from weathermcp.history import rehearsal, spool
from weathermcp.storage import availability, leases
from weathermcp.storage.models import Counter
from weathermcp.upstream.errors import NOT_IN_PLAN
from weathermcp.upstream.models import Observation
from weathermcp.upstream.services import Service, configured_services

DATABASE = "database"
BACKGROUND = "background"
SPOOL = "spool"
SPOOL_EMPTIES_SECONDS = 60  # A record that has waited longer makes the spool degraded.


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


def all_results(backlog: spool.Backlog | None = None) -> list[Result]:
    first, last = database(), of_spool(backlog or spool.backlog())
    if first.is_failing:
        return [first, last]
    return [first, background(), *upstreams(), *of_families(), last]


def overall(results: Iterable[Result]) -> Status:
    """Only the database can take the service down: for the rest there is a cache or a failover."""
    statuses = {result.name: result.status for result in results if result.is_failing}
    if DATABASE in statuses and not _does_without_the_database(statuses.get(SPOOL)):
        return Status.DOWN
    return Status.DEGRADED if statuses else Status.OK


def database() -> Result:
    """A database that can only be read is down too, since it takes no records."""
    if rehearsal.can_record():
        return Result(DATABASE, "Database", Status.OK)
    return database_down(availability.cause())


def database_down(cause: str) -> Result:
    return Result(DATABASE, "Database", Status.DOWN, cause)


def of_spool(backlog: spool.Backlog) -> Result:
    """This machine's."""
    age, said = backlog.oldest_age_seconds or 0, [backlog.problem]
    if backlog.records:
        records = f"{backlog.records:,} record{'s are' if backlog.records > 1 else ' is'}"
        oldest = f"{age:.0f} s" if age < 120 else timesince(now() - timedelta(seconds=age))
        said.append(
            f"{records} waiting, in {filesizeformat(backlog.bytes)}; the oldest for {oldest}"
        )
    status = Status.DEGRADED if age > SPOOL_EMPTIES_SECONDS else Status.OK
    detail = ": ".join(filter(None, said)) or "empty"
    return Result(SPOOL, "Spool of records", Status.DOWN if backlog.problem else status, detail)


def _does_without_the_database(of_the_spool: Status | None) -> bool:
    return availability.state() is availability.State.FROM_MEMORY and of_the_spool != Status.DOWN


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
    beat = {"starts": int(time.time()), "total": 1}
    Counter.objects.update_or_create(name=_heartbeat_name(), defaults=beat)


def upstreams() -> list[Result]:
    seen = {observation.service: observation for observation in Observation.objects.in_this_mode()}
    return [
        of_upstream(service, seen.get(service.name))
        for service in configured_services()
        if service.probe and (service.name in seen or not service.watched_once_used)
    ]


def of_upstream(service: Service, seen: Observation | None) -> Result:
    if seen is None:
        return Result(service.name, service.title, Status.UNKNOWN, "it has not been called yet")
    status = status_after(seen.failure)
    return Result(service.name, service.title, status, seen.failure, seen.seen_at, seen.latency_ms)


def status_after(failure: str) -> Status:
    """An upstream's status, by the reason for which its last call failed, or ""."""
    if failure.startswith(NOT_IN_PLAN):
        return Status.OFF
    return Status.DOWN if failure else Status.OK


def of_families() -> list[Result]:
    """A check that has gone out of use is listed until its incident has ended."""
    ongoing = Incident.objects.in_this_mode().filter(ended_at=None)
    return [
        Result(name, check.title, Status.DEGRADED if problem else Status.OK, problem or "")
        for name, check in FAMILY_CHECKS.items()
        if (problem := check.problem()) is not None or ongoing.filter(name=name).exists()
    ]


def _heartbeat_name() -> str:
    return leases.in_this_mode("heartbeat")
