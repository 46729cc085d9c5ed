"""Opens and closes incidents, and counts each check's runs for its uptime.

An incident lasts from the first failure that any process sees to the first success. An outage of
the database waits in the spool's file until the database is back to store it.
"""

import sqlite3
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from weathermcp.core.deadline import LONGEST_CALL_SECONDS
from weathermcp.health import checks
from weathermcp.health.checks import Result
from weathermcp.health.models import CheckDay, Incident
from weathermcp.history import selection, spool
from weathermcp.history.models import Record
from weathermcp.storage import availability, leases
from weathermcp.storage.availability import PastOutage
from weathermcp.storage.models import is_demo
from weathermcp.upstream.models import Observation
from weathermcp.upstream.services import Service

LEASE_SECONDS = 10

# The end time of a continuing outage is rewritten at most every two seconds, to spare the disk.
_SPOOL_OUTAGE = """
    INSERT INTO outages (cause, began_at, ended_at, simulated, is_announced) VALUES (?, ?, ?, ?, ?)
    ON CONFLICT (began_at) DO UPDATE
        SET ended_at = excluded.ended_at, is_announced = max(is_announced, excluded.is_announced)
        WHERE excluded.ended_at > ended_at + 2 OR excluded.is_announced
"""


def of_check(name: str) -> QuerySet[Incident]:
    return Incident.objects.in_this_mode().filter(name=name)


def note_observation(service: Service, seen: Observation) -> None:
    """Update an upstream's incidents after a call. A failure is dated from the call's start."""
    result = checks.of_upstream(service, seen)
    note(result, seen.seen_at, failing_for=timedelta(milliseconds=seen.latency_ms))


def note(result: Result, at: datetime, failing_for: timedelta = timedelta()) -> None:
    """Open or close the check's incident as of `at`, unless a later result is already stored."""
    incidents = of_check(result.name)
    if not result.is_failing:
        # Read before writing: there is rarely an open incident, and a write is slow.
        if (ongoing := incidents.filter(ended_at=None, started_at__lte=at)).exists():
            ongoing.update(ended_at=at, end_is_announced=False)
        return
    latest = incidents.order_by("-started_at", "-pk").first()
    if latest is None or (latest.ended_at and latest.ended_at <= at):
        began = at - failing_for
        new = Incident(
            name=result.name,
            title=result.title,
            detail=result.detail,
            started_at=max(began, latest.ended_at or began) if latest else began,
            start_is_announced=False,
            is_counted=False,
        )
        Incident.objects.bulk_create([new], ignore_conflicts=True)  # Another process may be first.


def requests_filter(text: str) -> selection.Condition:
    """Parse the history's `incident` filter, which selects the calls that suffered during one."""
    incidents = Incident.objects.in_this_mode()
    incident = incidents.filter(pk=text).first() if selection.is_a_number(text) else None
    if incident is None:
        raise ValueError("There is no such incident.")
    began = incident.started_at
    suffered = Q(unanswered=True) | Q(used_a_fallback=True) | Q(cache=Record.Cache.STALE)
    # The call that opened the incident arrived a moment before it, and so may others have.
    earliest = began - timedelta(seconds=LONGEST_CALL_SECONDS)
    just_before = Record.objects.filter(suffered, time__range=(earliest, began))
    under_way = [
        pk
        for pk, arrived, duration_ms in just_before.values_list("pk", "time", "duration_ms")
        if arrived + timedelta(milliseconds=duration_ms) >= began
    ]
    during = Q(time__range=(earliest, incident.ended_at or timezone.now()))
    during &= Q(time__gte=began) | Q(pk__in=under_way)
    words = f"Unanswered, stale or from a fallback while {incident.title} was failing"
    return selection.Condition(words, suffered & during)


def spool_outage(*, is_announced: bool = False) -> None:
    """Save the current database outage to the spool's file, in case this process exits first."""
    if outage := availability.outage_so_far():
        with suppress(sqlite3.Error, OSError), spool.opened() as file:
            file.execute(_SPOOL_OUTAGE, [*outage, is_demo(), is_announced])


def store_past_outages() -> None:
    """Store the database's own past outages as incidents, once it takes writes again."""
    spooled = _spooled_outages()
    if not (spooled or availability.past_outages):
        return
    with leases.holding("database-incidents", LEASE_SECONDS) as is_ours:
        if not is_ours:
            return
        for outage, is_announced in spooled.items():
            _store_outage(outage, is_announced=is_announced)
            with suppress(sqlite3.Error, OSError), spool.opened() as file:
                file.execute("DELETE FROM outages WHERE began_at = ? AND ended_at = ?", outage[1:])
        while availability.past_outages:
            _store_outage(availability.past_outages[0], is_announced=False)
            availability.past_outages.popleft()


def count_between_runs(result: Result) -> None:
    """Count incidents that began and ended between two runs as one failed run.

    Otherwise the uptime figure would not show them.
    """
    uncounted = of_check(result.name).filter(is_counted=False)
    if uncounted.exists() and uncounted.update(is_counted=True) and not result.is_failing:
        count_runs(result.name, runs=1, passes=0)


def count_runs(name: str, *, runs: int, passes: int) -> None:
    day, _ = CheckDay.objects.in_this_mode().get_or_create(
        name=name, day=timezone.now().date(), defaults={"runs": 0, "passes": 0}
    )
    CheckDay.objects.filter(pk=day.pk).update(runs=F("runs") + runs, passes=F("passes") + passes)


def _spooled_outages() -> dict[PastOutage, bool]:
    """Return the spooled outages, each with whether it was announced. Announced ones are first."""
    query = """
        SELECT cause, began_at, ended_at, is_announced FROM outages
        WHERE simulated = ? ORDER BY is_announced DESC
    """
    if spool.exists():
        with suppress(sqlite3.Error, OSError), spool.opened() as file:
            return {PastOutage(*row[:3]): bool(row[3]) for row in file.execute(query, [is_demo()])}
    return {}


@transaction.atomic
def _store_outage(outage: PastOutage, *, is_announced: bool) -> None:
    """Merge an outage with the incidents that it overlaps, since each process reports its own."""
    began, ended = (datetime.fromtimestamp(at, UTC) for at in (outage.began_at, outage.ended_at))
    same = list(of_check(checks.DATABASE).filter(started_at__lte=ended, ended_at__gte=began))
    counted = sum(map(_missed_runs, same))
    result = checks.database_down(outage.cause)
    incident = Incident(
        pk=same[0].pk if same else None,
        name=result.name,
        title=result.title,
        detail=same[0].detail if same else result.detail,
        started_at=min([began, *(each.started_at for each in same)]),
        ended_at=max([ended, *(each.ended_at or ended for each in same)]),
        start_is_announced=is_announced or any(each.start_is_announced for each in same),
        end_is_announced=any(each.end_is_announced for each in same),
    )
    incident.save()
    Incident.objects.filter(pk__in=[each.pk for each in same[1:]]).delete()
    count_runs(result.name, runs=max(0, _missed_runs(incident) - counted), passes=0)


def _missed_runs(incident: Incident) -> int:
    lasted = (incident.ended_at or incident.started_at) - incident.started_at
    return max(1, round(lasted / timedelta(seconds=settings.HEALTH_INTERVAL_SECONDS)))
