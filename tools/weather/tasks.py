from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from tools.weather.datasets import refresh
from tools.weather.datasets.catalogue import KINDS
from tools.weather.models import Lookup, Place, Report
from weathermcp.celery import periodic
from weathermcp.storage import bulk

# An outdated lookup still serves while the geocoder is down.
KEPT_UNUSED = timedelta(days=30)


@periodic(settings.REFRESH_INTERVAL_SECONDS)
def refresh_forecasts() -> None:
    refresh.refresh_due()


@periodic(3600)
def prune_reports() -> None:
    now = timezone.now()
    for kind in KINDS.values():
        kept = timedelta(seconds=max(kind.fresh_seconds(), kind.usable_seconds()))
        bulk.delete(Report.objects.filter(kind=kind.name, fetched_at__lt=now - kept))
    bulk.delete(Lookup.objects.filter(fresh_until__lt=now - KEPT_UNUSED))
    bulk.delete(Place.objects.filter(pinned=False, reports=None, stored_at__lt=now - KEPT_UNUSED))
