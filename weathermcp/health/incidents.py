"""Keeps the incidents. One runs from the first failure that anyone sees to the first success."""

from datetime import UTC, datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from weathermcp.health import checks
from weathermcp.health.checks import Result
from weathermcp.health.models import CheckDay, Incident
from weathermcp.storage import availability, leases
from weathermcp.upstream.models import Observation
from weathermcp.upstream.services import Service

LEASE_SECONDS = 10


def of_check(name: str) -> QuerySet[Incident]:
    return Incident.objects.in_this_mode().filter(name=name)


def note_observation(service: Service, seen: Observation) -> None:
    """A call that fails, perhaps after waiting or trying again, has failed from its start."""
    result = checks.of_upstream(service, seen)
    note(result, seen.seen_at, failing_for=timedelta(milliseconds=seen.latency_ms))


def note(result: Result, at: datetime, failing_for: timedelta = timedelta()) -> None:
    """Begin or end an incident, unless something later is known already."""
    incidents = of_check(result.name)
    if not result.is_failing:
        # Looked for first, as nearly always there is none, and a write is slow.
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
        )
        Incident.objects.bulk_create([new], ignore_conflicts=True)  # Another process may be first.


def store_past_outages() -> None:
    """Those of the database, now that there is a database to store them in."""
    while availability.past_outages:
        with leases.holding("database-incidents", LEASE_SECONDS) as is_ours:
            if not is_ours:
                return
            _store_outage(availability.past_outages[0])
            availability.past_outages.popleft()


def count_runs(name: str, *, runs: int, passes: int) -> None:
    day, _ = CheckDay.objects.in_this_mode().get_or_create(
        name=name, day=timezone.now().date(), defaults={"runs": 0, "passes": 0}
    )
    CheckDay.objects.filter(pk=day.pk).update(runs=F("runs") + runs, passes=F("passes") + passes)


@transaction.atomic
def _store_outage(outage: availability.PastOutage) -> None:
    """Each process has its own view of an outage. Together they make one incident."""
    began, ended = (datetime.fromtimestamp(at, UTC) for at in (outage.began_at, outage.ended_at))
    overlapping = Q(started_at__lte=ended, ended_at__gte=began)
    if same := of_check(checks.DATABASE).filter(overlapping).first():
        same.started_at = min(same.started_at, began)
        same.ended_at = max(same.ended_at or ended, ended)
        same.save()
        return
    result = checks.database_down(outage.cause)
    Incident.objects.create(
        name=result.name, title=result.title, detail=result.detail, started_at=began, ended_at=ended
    )
    missed_runs = (ended - began).total_seconds() / settings.HEALTH_INTERVAL_SECONDS
    count_runs(result.name, runs=max(1, round(missed_runs)), passes=0)
