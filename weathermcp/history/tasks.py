import time
from datetime import timedelta

import structlog
from django.conf import settings
from django.utils import timezone

from weathermcp.celery import periodic
from weathermcp.history.models import Record, Tally
from weathermcp.storage import bulk
from weathermcp.storage.counters import SECONDS

log = structlog.get_logger()

# Daily totals are kept for good, except by place. The finer ones serve the dashboard's short views.
KEPT_SECONDS = {"minute": 3 * 3600, "hour": 3 * 86_400}


@periodic(3600)
def prune_history() -> None:
    cutoff = timezone.now() - timedelta(days=settings.HISTORY_RETENTION_DAYS)
    if deleted := bulk.delete(Record.objects.filter(time__lt=cutoff)):
        log.info("history pruned", records=deleted)
    for span, seconds in KEPT_SECONDS.items():
        bulk.delete(Tally.objects.filter(span=span, starts__lt=time.time() - seconds))
    # A place can be a caller's own coordinates, so its totals go with the last of their records.
    by_place = Tally.objects.filter(dimension__in=(Tally.Dimension.PLACE, Tally.Dimension.PLACES))
    for span in ("day", "hour"):
        bulk.delete(by_place.filter(span=span, starts__lte=cutoff.timestamp() - SECONDS[span]))
