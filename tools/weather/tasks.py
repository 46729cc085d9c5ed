from datetime import timedelta

from django.conf import settings
from django.db.models import Exists, OuterRef
from django.utils import timezone

from tools.weather.datasets import feeds, refresh
from tools.weather.datasets.catalogue import DATASETS
from tools.weather.models import Lookup, Place, Report
from tools.weather.places.resolution import FOUND_SECONDS
from weathermcp.datasets import table
from weathermcp.datasets.models import StoredData
from weathermcp.family.jobs import periodic
from weathermcp.storage import bulk

# An outdated lookup still serves while the geocoder is down.
KEPT_UNUSED = timedelta(days=30)


@periodic(settings.REFRESH_INTERVAL_SECONDS)
def refresh_forecasts() -> None:
    refresh.refresh_due()


@periodic(feeds.TICK_SECONDS)
def refresh_warning_feeds() -> None:
    feeds.refresh_those_in_demand()


@periodic(3600)
def prune_reports() -> None:
    for dataset in DATASETS.values():
        table.prune(dataset)
        released = Report.objects.filter(kind=dataset.name)
        bulk.delete(released.filter(fetched_at__lt=table.useless_before(dataset)))
    # These rows tell what was asked about, so none is kept longer than the history.
    now, retention = timezone.now(), timedelta(days=settings.HISTORY_RETENTION_DAYS)
    long_ago = now - min(KEPT_UNUSED, retention)
    looked_up_too_long_ago = now - retention + timedelta(seconds=FOUND_SECONDS)
    bulk.delete(
        Lookup.objects.filter(fresh_until__lt=max(now - KEPT_UNUSED, looked_up_too_long_ago))
    )
    stored = StoredData.objects.filter(
        subject=OuterRef("identifier"), simulated=OuterRef("simulated")
    )
    unused = Place.objects.filter(~Exists(stored), pinned=False, reports=None)
    bulk.delete(unused.filter(stored_at__lt=long_ago))
