"""The health checks: the database, the spool, the worker, the upstreams and the families' own.

An upstream is judged by the stored result of its last call, so nothing here calls one.
"""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import structlog
from django.conf import settings
from django.template.defaultfilters import filesizeformat
from django.utils.timesince import timesince
from django.utils.timezone import now

from weathermcp.core import waking
from weathermcp.health.models import Incident, Status
from weathermcp.history import recording, spool
from weathermcp.protocol.registry import register
from weathermcp.storage import availability, leases, markers
from weathermcp.storage.connections import UNAVAILABLE
from weathermcp.upstream.errors import NOT_IN_PLAN
from weathermcp.upstream.models import Observation
from weathermcp.upstream.services import Service, configured_services

DATABASE = "database"
BACKGROUND = "background"
SPOOL = "spool"
SPOOL_EMPTIES_SECONDS = 60  # A record that has waited longer makes the spool degraded.
MAX_DETAIL = 200  # The length of Incident.detail.

FindProblem = Callable[[], str | None]

log = structlog.get_logger()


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
    """Run every check. The database is first, and while it is down only the spool follows."""
    first, last = database(), of_spool(backlog or spool.backlog())
    if first.is_failing:
        return [first, last]
    return [first, background(), *upstreams(), *of_families(), last]


def overall(results: Iterable[Result]) -> Status:
    """Combine the results into the status of the service.

    Only the database can make it DOWN, since everything else has a cache or a failover.
    """
    statuses = {result.name: result.status for result in results if result.is_failing}
    if DATABASE in statuses and not _can_serve_from_memory(statuses.get(SPOOL)):
        return Status.DOWN
    return Status.DEGRADED if statuses else Status.OK


def _can_serve_from_memory(spool_status: Status | None) -> bool:
    return availability.state() is availability.State.FROM_MEMORY and spool_status != Status.DOWN


# The service's own checks


def database() -> Result:
    """Check that the database takes writes. A read-only one cannot record calls, so it is down."""
    if recording.can_record():
        return Result(DATABASE, "Database", Status.OK)
    return database_down(availability.cause())


def database_down(cause: str) -> Result:
    return Result(DATABASE, "Database", Status.DOWN, cause)


def of_spool(backlog: spool.Backlog) -> Result:
    """Check this machine's spool: it must accept records, and none may have waited long."""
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


def background() -> Result:
    """Check the age of the heartbeat, which needs beat, the broker and a worker all to work."""
    title = "Background work"
    beat = markers.read([_heartbeat_name()]).get(_heartbeat_name())
    if beat is None:
        return Result(BACKGROUND, title, Status.DEGRADED, "no worker has reported yet")
    seen_at = datetime.fromtimestamp(int(beat.touched_at), UTC)
    if time.time() - beat.touched_at > heartbeat_timeout():
        if waking.seconds_awake() < heartbeat_timeout():
            return Result(BACKGROUND, title, Status.UNKNOWN, "this machine has just woken", seen_at)
        detail = "beat, the broker or the worker has stopped"
        return Result(BACKGROUND, title, Status.DEGRADED, detail, seen_at)
    return Result(BACKGROUND, title, Status.OK, seen_at=seen_at)


def is_worker_running() -> bool:
    return not background().is_failing


def heartbeat_timeout() -> float:
    return 2.0 * settings.HEALTH_INTERVAL_SECONDS + 8


def note_heartbeat() -> None:
    markers.touch(_heartbeat_name())


def _heartbeat_name() -> str:
    return leases.in_this_mode("heartbeat")


# Upstreams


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
    """Return an upstream's status, given why its last call failed ("" if it succeeded)."""
    if failure.startswith(NOT_IN_PLAN):
        return Status.OFF
    return Status.DOWN if failure else Status.OK


# Checks that tool families declare


class FamilyCheck(NamedTuple):
    title: str
    find_problem: FindProblem

    def problem(self) -> str | None:
        """Run the check. A bug in it counts as a problem, so the status page still loads."""
        try:
            found = self.find_problem()
        except UNAVAILABLE:
            raise
        except Exception:
            log.exception("unexpected error", check=self.title)
            return "the check itself failed"
        return found and found[:MAX_DETAIL]


FAMILY_CHECKS: dict[str, FamilyCheck] = {}


def health_check(name: str, title: str) -> Callable[[FindProblem], FindProblem]:
    """Declare a check: a function that returns what is wrong, "" if nothing, or None if unused.

    The text is shown in public, and makes the service degraded. The function runs whenever the
    status page is loaded, so it should read what is stored, and call no upstream.
    """

    def declare(find_problem: FindProblem) -> FindProblem:
        register(FAMILY_CHECKS, name, FamilyCheck(title, find_problem))
        return find_problem

    return declare


def of_families() -> list[Result]:
    """Run the families' checks. One that is no longer used is listed until its incident ends."""
    ongoing = Incident.objects.in_this_mode().filter(ended_at=None)
    return [
        Result(name, check.title, Status.DEGRADED if problem else Status.OK, problem or "")
        for name, check in FAMILY_CHECKS.items()
        if (problem := check.problem()) is not None or ongoing.filter(name=name).exists()
    ]


WATCHDOG_JOBS: list[Callable[[], None]] = []


def watchdog_job(job: Callable[[], None]) -> Callable[[], None]:
    """Have one web process of each machine run the job at every health interval.

    It is for the little that has to happen even when the worker is dead.
    """
    WATCHDOG_JOBS.append(job)
    return job
