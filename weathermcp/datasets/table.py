"""Reads, writes and removes a dataset's rows."""

import time
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

import structlog
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from weathermcp.datasets.declarations import D, Dataset, Encoded, S, Source
from weathermcp.datasets.models import StoredData
from weathermcp.storage import availability, bulk
from weathermcp.storage.counters import CLOCK_SKEW_SECONDS
from weathermcp.storage.models import is_demo

log = structlog.get_logger()


def rows_of(dataset: Dataset[Any, Any]) -> QuerySet[StoredData]:
    return StoredData.objects.in_this_mode().filter(dataset=dataset.name)


def read(
    dataset: Dataset[S, Any], subject: S, variant: str = "", *, younger_than: float | None = None
) -> Encoded | None:
    rows = StoredData.objects.filter(
        subject=subject.id, dataset=dataset.name, variant=variant, simulated=is_demo()
    )
    if younger_than is not None:
        now, age, skew = timezone.now(), timedelta(seconds=younger_than), CLOCK_SKEW_SECONDS
        rows = rows.filter(fetched_at__range=(now - age, now + timedelta(seconds=skew)))
    for provider, fetched_at, data in rows.values_list("provider", "fetched_at", "data"):
        return if_readable(dataset, Encoded(provider, fetched_at.timestamp(), bytes(data)))
    return None


def if_readable(dataset: Dataset[Any, Any], encoded: Encoded | None) -> Encoded | None:
    """A row that is damaged, or that a later version wrote, is as good as missing."""
    if encoded is None or dataset.source_named(encoded.provider) is None:
        return None
    try:
        dataset.decode(encoded.data)
    except ValueError:
        log.warning("stored data cannot be read", dataset=dataset.name)
        return None
    return encoded


def write(
    dataset: Dataset[S, D], source: Source[S, D], fetched: Mapping[S, D], variant: str = ""
) -> dict[S, Encoded]:
    """Without the database, the data is only encoded."""
    now = time.time()
    encoded = {
        each: Encoded(source.provider, now, dataset.encode(fetched[each])) for each in fetched
    }
    subjects = sorted(fetched, key=lambda subject: subject.id)  # So that writers cannot deadlock.
    rows = [
        StoredData(
            dataset=dataset.name,
            subject=subject.id,
            variant=variant,
            label=subject.label,
            provider=source.provider,
            fetched_at=datetime.fromtimestamp(now, UTC),
            data=encoded[subject].data,
        )
        for subject in subjects
    ]

    @transaction.atomic
    def store() -> None:
        StoredData.objects.bulk_create(
            rows,
            update_conflicts=True,
            unique_fields=["subject", "dataset", "variant", "simulated"],
            update_fields=["label", "provider", "fetched_at", "data"],
        )
        dataset.after_storing(subjects)

    availability.either(store, otherwise=lambda: None)
    return encoded


def useless_before(dataset: Dataset[Any, Any]) -> datetime:
    """A row tells what was asked about, so none is kept longer than the history."""
    useful = timedelta(seconds=max(dataset.fresh_seconds(), dataset.usable_seconds()))
    return timezone.now() - min(useful, timedelta(days=settings.HISTORY_RETENTION_DAYS))


def prune(dataset: Dataset[Any, Any]) -> None:
    rows = StoredData.objects.filter(dataset=dataset.name)
    bulk.delete(rows.filter(fetched_at__lt=useless_before(dataset)))
