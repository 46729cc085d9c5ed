from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from weathermcp.celery import periodic
from weathermcp.health import checks, notices, probes, recording
from weathermcp.health.models import CheckDay, Incident, SentNotice
from weathermcp.storage import bulk, leases

KEPT = timedelta(days=90)


@periodic(settings.HEALTH_INTERVAL_SECONDS)
def check_health() -> None:
    checks.note_heartbeat()
    with leases.holding("health-check", probes.PROBE_SECONDS + 5) as is_ours:
        if is_ours:
            probes.probe_all(probes.due_services())
            results = checks.all_results()
            if any(each.name == checks.DATABASE and each.is_failing for each in results):
                return  # The watchdog reports an outage of the database.
            for result in results:
                if result.name != checks.SPOOL:  # Each machine has its own.
                    recording.record(result)


@periodic(settings.HEALTH_INTERVAL_SECONDS)
def send_notices() -> None:
    if settings.NOTICE_WEBHOOK_URL:
        notices.send_new()


@periodic(3600)
def prune_checks() -> None:
    cutoff = timezone.now() - KEPT
    bulk.delete(CheckDay.objects.filter(day__lt=cutoff.date()))
    bulk.delete(Incident.objects.filter(ended_at__lt=cutoff))
    bulk.delete(SentNotice.objects.filter(sent_at__lt=cutoff))
