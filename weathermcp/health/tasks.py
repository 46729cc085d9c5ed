from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from weathermcp.celery import periodic
from weathermcp.health import checks, gaps, monitor, notices
from weathermcp.health.models import CheckDay, Incident, SentNotice
from weathermcp.storage import bulk, leases

KEPT = timedelta(days=90)


@periodic(settings.HEALTH_INTERVAL_SECONDS)
def check_health() -> None:
    checks.note_heartbeat()
    gaps.note_running()
    with leases.holding("health-check", monitor.PROBE_SECONDS + 5) as is_ours:
        if is_ours:
            monitor.probe_all(monitor.due_services())
            results = checks.all_results()
            if any(each.name == checks.DATABASE and each.is_failing for each in results):
                return  # `monitor.watch` reports an outage of the database.
            for result in results:
                if result.name != checks.SPOOL:  # A spool is one machine's, so it has no incidents.
                    monitor.record_result(result)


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
    gaps.prune(KEPT.total_seconds())
