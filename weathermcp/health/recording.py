"""Stores results and changes of state, and announces the changes."""

from datetime import datetime

import orjson
import structlog
from django.conf import settings
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from weathermcp.health.checks import Result
from weathermcp.health.models import CheckDay, Incident, Status
from weathermcp.storage import leases
from weathermcp.storage.models import is_demo
from weathermcp.upstream import transport
from weathermcp.upstream.errors import UpstreamError

WEBHOOK_SECONDS = 3.0
TURN_SECONDS = 15.0  # Ample for storing and announcing. It runs out only if a process dies.

log = structlog.get_logger()


def record(result: Result) -> None:
    """One process at a time has a check's turn, so that its changes are announced in order.

    A result that finds the turn taken is dropped. The next run brings a newer one.
    """
    if result.status == Status.UNKNOWN:
        return
    with leases.holding(f"health:{result.name}", TURN_SECONDS) as is_our_turn:
        if is_our_turn and _store(result):
            announce(result)


def record_afterwards(result: Result, started_at: datetime) -> None:
    """Store a failure of the database, now that there is a database to store it in."""
    now = timezone.now()
    missed_runs = (now - started_at).total_seconds() / settings.HEALTH_INTERVAL_SECONDS
    with transaction.atomic():
        incidents = Incident.objects.in_this_mode().filter(name=result.name)
        if not incidents.filter(ended_at__gte=started_at).exists():  # Another node may have.
            incidents.create(
                name=result.name,
                title=result.title,
                detail=result.detail,
                started_at=started_at,
                ended_at=now,
            )
            _count(result.name, now, runs=max(1, round(missed_runs)), passes=0)


def announce(result: Result) -> None:
    (log.warning if result.is_failing else log.info)(
        "health changed", check=result.name, status=result.status.value, detail=result.detail
    )
    if not settings.HEALTH_WEBHOOK_URL:
        return
    prefix = "[simulated] " if is_demo() else ""
    reason = f": {result.detail}" if result.detail else ""
    change = {
        "text": f"{prefix}{settings.MCP_SERVER_NAME}: {result.title} is {result.status}{reason}",
        "check": result.name,
        "status": result.status.value,
        "detail": result.detail,
        "time": timezone.now(),
        "simulated": is_demo(),
    }
    headers = {"Content-Type": "application/json"}
    request = transport.Request("", headers=headers, method="POST", body=orjson.dumps(change))
    try:
        reply = transport.send(settings.HEALTH_WEBHOOK_URL, request, WEBHOOK_SECONDS)
    except UpstreamError as error:
        log.warning("health webhook failed", reason=str(error))
    else:
        if reply.status >= 300:
            log.warning("health webhook failed", reason=f"it answered with status {reply.status}")


def _store(result: Result) -> bool:
    """Return whether the result began or ended an incident."""
    now = timezone.now()
    with transaction.atomic():
        _count(result.name, now, runs=1, passes=int(not result.is_failing))
        ongoing = Incident.objects.in_this_mode().filter(name=result.name, ended_at=None)
        if not result.is_failing:
            return bool(ongoing.update(ended_at=now))
        details = {"title": result.title, "detail": result.detail, "started_at": now}
        _, is_new = ongoing.get_or_create(name=result.name, defaults=details)
        return is_new


def _count(name: str, now: datetime, *, runs: int, passes: int) -> None:
    day, _ = CheckDay.objects.in_this_mode().get_or_create(
        name=name, day=now.date(), defaults={"runs": 0, "passes": 0}
    )
    CheckDay.objects.filter(pk=day.pk).update(runs=F("runs") + runs, passes=F("passes") + passes)
