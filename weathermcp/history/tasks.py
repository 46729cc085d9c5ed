import time
from datetime import timedelta

import structlog
from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from weathermcp.celery import periodic
from weathermcp.history import search
from weathermcp.history.models import Receipt, Record, Topic, UsageRollup
from weathermcp.history.usage import KEPT_SECONDS, Dimension
from weathermcp.storage import bulk
from weathermcp.storage.counters import SECONDS

log = structlog.get_logger()

BY_THE_HOUR = ("outcome", "key", "team", "tool")


@periodic(3600)
def prune_history() -> None:
    """Delete the records past HISTORY_RETENTION_DAYS, and the rollups and topics that expire."""
    cutoff = timezone.now() - timedelta(days=settings.HISTORY_RETENTION_DAYS)
    if deleted := bulk.delete(Record.objects.filter(time__lt=cutoff)):
        log.info("history pruned", records=deleted)
    bulk.delete(Receipt.objects.filter(time__lt=cutoff))
    search.prune_topics(Topic.objects.all())
    for span, seconds in KEPT_SECONDS.items():
        old = UsageRollup.objects.filter(span=span, starts__lt=time.time() - seconds)
        # These hourly rollups last as long as the records. With them, a usage report that ends at
        # a time of day reads at most an hour of records, and not a day of them.
        for_usage = Q(span="hour", dimension__in=BY_THE_HOUR, starts__gte=cutoff.timestamp())
        bulk.delete(old.exclude(for_usage))
    # A place can be a caller's own coordinates, so these rollups are deleted with their records.
    by_place = UsageRollup.objects.filter(dimension__in=(Dimension.PLACE, Dimension.MISSED))
    for span in ("day", "hour"):
        bulk.delete(by_place.filter(span=span, starts__lte=cutoff.timestamp() - SECONDS[span]))
