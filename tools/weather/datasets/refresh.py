"""Fetches the forecasts of popular and pinned places before they expire."""

import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from datetime import timedelta

import structlog
from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from tools.weather.datasets.catalogue import FORECAST
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Forecast
from tools.weather.models import Place
from tools.weather.sources.open_meteo import client as open_meteo
from weathermcp.core.deadline import WORK_SECONDS, Deadline
from weathermcp.datasets import cache, failover, table
from weathermcp.family.datasets import Source
from weathermcp.family.upstream import Outage, UpstreamError
from weathermcp.history import usage
from weathermcp.storage import leases
from weathermcp.storage.counters import CLOCK_SKEW_SECONDS
from weathermcp.upstream import budget
from weathermcp.upstream.errors import BreakerOpen

# With the default lifetimes, thirty places use just under half of the free day's quota.
POPULAR_FREE, POPULAR_PAID = 30, 500
DEMAND_HOURS = 24
PLACES_A_CALL = 10
LEASE_SECONDS = WORK_SECONDS + 1

log = structlog.get_logger()


def demand(limit: int | None = None) -> dict[str, int]:
    """Recent calls by place id, the busiest first."""
    recent = usage.RecentSpans("hour", DEMAND_HOURS, time.time()).rollups()
    return {row.value: row.calls for row in usage.ranking(recent, usage.Dimension.PLACE, limit)}


def refresh_due() -> None:
    popular = demand(POPULAR_PAID if open_meteo.is_paid() else POPULAR_FREE)
    asked_for = table.rows_of(FORECAST).filter(subject__in=popular).values("subject")
    wanted = Place.objects.in_this_mode().filter(Q(pinned=True) | Q(identifier__in=asked_for))
    places = sorted(
        _due(wanted),
        key=lambda place: (not place.pinned, -popular.get(place.identifier, 0)),
    )
    try:
        refreshed = _refresh_all(places, budget.BACKGROUND)
    except UpstreamError as error:
        log.info("refresh stopped", reason=str(error))
    else:
        if refreshed:
            log.info("forecasts refreshed", places=refreshed)


def refresh_now(places: Sequence[Place]) -> int:
    """For an admin, whatever the forecasts' age. Returns how many were refreshed."""
    try:
        return _refresh_all(places, budget.LIVE)
    finally:
        cache.in_memory.invalidate()


def _due(places: QuerySet[Place]) -> QuerySet[Place]:
    """Those whose forecast might not last until the next run has finished."""
    lasts = settings.FORECAST_FRESH_SECONDS - 1.2 * settings.REFRESH_INTERVAL_SECONDS
    # At least half an interval, so that a second worker does not repeat the first one's run.
    now, least = timezone.now(), settings.REFRESH_INTERVAL_SECONDS / 2
    young = table.rows_of(FORECAST).filter(
        # A fallback's is replaced as soon as Open-Meteo is back.
        Q(provider=open_meteo.PROVIDER) | Q(fetched_at__gt=now - timedelta(seconds=least)),
        fetched_at__gt=now - timedelta(seconds=max(lasts, least)),
        fetched_at__lt=now + timedelta(seconds=CLOCK_SKEW_SECONDS),
        subject=OuterRef("identifier"),
    )
    return places.exclude(Exists(young))


def _refresh_all(places: Sequence[Place], priority: budget.Priority) -> int:
    refreshed = 0
    for first in range(0, len(places), PLACES_A_CALL):
        with ExitStack() as held, Deadline.after(WORK_SECONDS):
            # The leases that callers take on a miss, so that nobody fetches these places twice.
            batch = [
                place
                for place in places[first : first + PLACES_A_CALL]
                if held.enter_context(
                    leases.holding(FORECAST.lease_name(place.location), LEASE_SECONDS)
                )
            ]
            if priority is budget.BACKGROUND:
                batch = list(_due(Place.objects.filter(pk__in=[place.pk for place in batch])))
            if batch:
                refreshed += _refresh([place.location for place in batch], priority)
    return refreshed


def _refresh(places: list[Location], priority: budget.Priority) -> int:
    source, fetched = failover.first_to_answer(
        FORECAST.sources,
        lambda source: _fetch_all(source, places, priority),
        # While Open-Meteo is merely busy, its longer forecast is worth waiting for.
        moving_on_after=(Outage, BreakerOpen),
    )
    return len(table.write(FORECAST, source, fetched))


def _fetch_all(
    source: Source[Location, Forecast], places: list[Location], priority: budget.Priority
) -> Mapping[Location, Forecast]:
    if source.fetch_many:
        return source.fetch_many(places, priority)
    fetched = {}
    for place in places:
        kept = table.read(FORECAST, place)
        with suppress(UpstreamError):
            forecast = source.fetch(FORECAST.wanted(source, place, "", kept))
            fetched[place] = FORECAST.filled_in(forecast, kept) if kept else forecast
    return fetched
