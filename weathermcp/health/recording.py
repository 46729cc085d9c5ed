"""Stores a check's result, and announces the incidents that have begun or ended."""

from datetime import datetime

import structlog
from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from weathermcp.health import checks, incidents, webhooks
from weathermcp.health.checks import Result
from weathermcp.health.family_checks import FAMILY_CHECKS
from weathermcp.health.models import Incident, Status
from weathermcp.storage import leases

TURN_SECONDS = 15.0  # Ample for storing and announcing. It runs out only if a process dies.

log = structlog.get_logger()


def record(result: Result) -> None:
    """One process at a time has a check's turn, so that its changes are announced in order.

    A result that finds the turn taken is dropped. The next run brings a newer one.
    """
    if result.status == Status.UNKNOWN:
        return
    with leases.holding(f"health:{result.name}", TURN_SECONDS) as is_our_turn:
        if is_our_turn:
            if result.status != Status.OFF:
                incidents.count_runs(result.name, runs=1, passes=int(not result.is_failing))
            # An upstream's result is that of its last call. Our own are about this moment.
            seen_at = None if result.name == checks.BACKGROUND else result.seen_at
            incidents.note(result, seen_at or timezone.now())
            incidents.count_unseen(result)
            _announce_changes(result)


def announce(result: Result, at: datetime) -> bool:
    """Return False if the webhook did not take it."""
    (log.warning if result.is_failing else log.info)(
        "health changed", check=result.name, status=result.status.value, detail=result.detail
    )
    reason = f": {result.detail}" if result.detail else ""
    return not settings.HEALTH_WEBHOOK_URL or webhooks.post(
        "health",
        settings.HEALTH_WEBHOOK_URL,
        f"{result.title} is {result.status}{reason}",
        check=result.name,
        status=result.status.value,
        detail=result.detail,
        time=at,
    )


def _announce_changes(result: Result) -> None:
    """Several incidents since the last run are told as one, so a flapping check floods nobody.

    What the webhook does not take is left for the next run.
    """
    name = result.name
    untold = incidents.of_check(name).filter(
        Q(start_is_announced=False) | Q(end_is_announced=False)
    )
    if not (found := list(untold.order_by("started_at", "pk"))):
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
