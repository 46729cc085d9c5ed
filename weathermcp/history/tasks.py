import time
from datetime import timedelta

import structlog
from django.conf import settings
from django.utils import timezone

from weathermcp.celery import periodic
from weathermcp.history.models import Record, Tally
from weathermcp.storage import bulk

log = structlog.get_logger()

# Daily totals are kept for good. The finer ones serve only the dashboard's short views.
KEPT_SECONDS = {"minute": 3 * 3600, "hour": 3 * 86_400}


@periodic(3600)
def prune_history() -> None:
    cutoff = timezone.now() - timedelta(days=settings.HISTORY_RETENTION_DAYS)
    if deleted := bulk.delete(Record.objects.filter(time__lt=cutoff)):
        log.info("history pruned", records=deleted)
    for span, seconds in KEPT_SECONDS.items():
        bulk.delete(Tally.objects.filter(span=span, starts__lt=time.time() - seconds))
