"""Active monitoring: probes the upstreams, stores check results and announces changes.

The worker does this at every interval, in `tasks.check_health`. It cannot report that it has
stopped, or that the database is down, so a web process runs `watch` for those two, and for the
jobs that stand in for a dead worker.
"""

import time
from contextlib import suppress
from datetime import datetime, timedelta

import structlog
from django import db
from django.conf import settings
from django.db.models import Q
from django.utils import timezone
from filelock import FileLock

from weathermcp.core.deadline import Deadline
from weathermcp.health import checks, gaps, incidents, notices
from weathermcp.health.checks import FAMILY_CHECKS, Result
from weathermcp.health.models import Incident, Status
from weathermcp.storage import connections, leases, threads
from weathermcp.storage.models import is_demo
from weathermcp.upstream import client, service_status
from weathermcp.upstream.errors import UpstreamError
from weathermcp.upstream.services import SERVICES, Service

PROBE_SECONDS = 5.0
CHECK_LEASE_SECONDS = 15.0  # Long enough to run out only if the holder dies.

log = structlog.get_logger()


def due_services() -> list[Service]:
    """Return the upstreams to probe: those that are failing, or have not been called lately."""
    interval = timedelta(seconds=settings.HEALTH_INTERVAL_SECONDS)
    watched = ((SERVICES[result.name], result) for result in checks.upstreams())
    return [
        service
        for service, result in watched
        if result.is_failing
        or result.seen_at is None
        or abs(timezone.now() - result.seen_at) > interval * service.probe_every
        # If one part of an upstream fails, a probe finds out whether all of it does.
        or (service.has_many_parts and service_status.failing_parts(service))
    ]


def probe_all(services: list[Service]) -> dict[Service, str]:
    """Probe the services at once, and return why each failed, or "" if it did not.

    The upstream client stores each result, as it does for any call.
    """
    return dict(zip(services, threads.run_all(_probe, services), strict=True))


def _probe(service: Service) -> str:
    try:
        with Deadline.after(PROBE_SECONDS), client.probing():
            if service.probe:
                service.probe()
    except UpstreamError as error:
        return str(error)
    return ""


def record_result(result: Result) -> None:
    """Count one run of a check, update its incident and announce any change.

    A lease on the check keeps the announcements in order. If another process holds it, this result
    is dropped, and the next run brings a newer one.
    """
    if result.status == Status.UNKNOWN:
        return
    with leases.holding(f"health:{result.name}", CHECK_LEASE_SECONDS) as has_lease:
        if has_lease:
            if result.status != Status.OFF:
                incidents.count_runs(result.name, runs=1, passes=int(not result.is_failing))
            # An upstream's result dates from its last call. The worker's `seen_at` is its last
            # heartbeat, but the result is about the present.
            seen_at = None if result.name == checks.BACKGROUND else result.seen_at
            incidents.note(result, seen_at or timezone.now())
            incidents.count_between_runs(result)
            _announce_changes(result)


def announce(result: Result, at: datetime) -> bool:
    """Log a change of status, and post it to the health webhook. Return False if that fails."""
    (log.warning if result.is_failing else log.info)(
        "health changed", check=result.name, status=result.status.value, detail=result.detail
    )
    reason = f": {result.detail}" if result.detail else ""
    return not settings.HEALTH_WEBHOOK_URL or notices.post_webhook(
        "health",
        settings.HEALTH_WEBHOOK_URL,
        f"{result.title} is {result.status}{reason}",
        check=result.name,
        status=result.status.value,
        detail=result.detail,
        time=at,
    )


def _announce_changes(result: Result) -> None:
    """Announce the starts and ends of the check's incidents that have not been announced yet.

    Several incidents are announced as one, so that a flapping check floods nobody. If the webhook
    fails, the next run tries again.
    """
    name = result.name
    unannounced = incidents.of_check(name).filter(
        Q(start_is_announced=False) | Q(end_is_announced=False)
    )
    if not (found := list(unannounced.order_by("started_at", "pk"))):
        return
    first, last = found[0], found[-1]
    if not first.start_is_announced:
        status = Status.DEGRADED if name in (checks.BACKGROUND, *FAMILY_CHECKS) else Status.DOWN
        if not announce(Result(name, first.title, status, first.detail), first.started_at):
            return
    Incident.objects.filter(pk__in=[each.pk for each in found]).update(start_is_announced=True)
    after = result if result.status == Status.OFF else Result(name, last.title, Status.OK)
    if last.ended_at is None or announce(after, last.ended_at):
        ended = [each.pk for each in found if each.ended_at]
        Incident.objects.filter(pk__in=ended).update(end_is_announced=True)


def watch() -> None:
    """Report an outage of the database or a stopped worker, for as long as this process runs.

    One web process of a machine watches. The others wait for its lock, in case it dies.
    """
    interval = settings.HEALTH_INTERVAL_SECONDS
    lock = FileLock(settings.WEATHERMCP_HOME / f"{'demo-' if is_demo() else ''}watchdog.lock")
    with lock.acquire(poll_interval=interval):
        watchdog = Watchdog()
        with suppress(db.Error), connections.use_partition(connections.BOOKKEEPING):
            gaps.note_running()  # A gap ends at this start, and not an interval later.
        while True:
            threads.sleep(interval)
            with (
                suppress(*connections.UNAVAILABLE),
                connections.use_partition(connections.BOOKKEEPING),
            ):
                watchdog.check()


class Watchdog:
    """Its `check` is called once in each health interval."""

    def __init__(self) -> None:
        self._is_outage_announced = False
        self._give_the_worker_time()

    def check(self) -> None:
        interval = settings.HEALTH_INTERVAL_SECONDS
        database = checks.database()
        if database.is_failing:
            if not self._is_outage_announced:
                self._is_outage_announced = announce(database, timezone.now())
            incidents.spool_outage(is_announced=self._is_outage_announced)
            self._give_the_worker_time()  # It cannot report without a database.
        elif self._is_outage_announced:
            self._is_outage_announced = False
            incidents.store_past_outages()
            record_result(database)  # Announces the recovery, unless the worker has.
        elif time.monotonic() > self._worker_is_due:
            background = checks.background()
            # The lease is left to expire, so that one node counts each interval.
            if background.is_failing and leases.take("watchdog", interval * 0.9):
                record_result(background)
        if not database.is_failing:
            gaps.note_running()
            for job in checks.WATCHDOG_JOBS:
                job()

    def _give_the_worker_time(self) -> None:
        self._worker_is_due = time.monotonic() + checks.heartbeat_timeout()
