"""Fetches the forecasts of popular and pinned places before they expire."""

import time
from collections.abc import Sequence

import structlog
from django.db.models import Q

from tools.weather.datasets.catalogue import FORECAST, REFRESH_INTERVAL_SECONDS
from tools.weather.models import Place
from tools.weather.sources.open_meteo import client as open_meteo
from weathermcp.family.datasets import invalidate_datasets
from weathermcp.family.upstream import BACKGROUND, LIVE, UpstreamError
from weathermcp.history import usage

# How many places count as popular. With the default lifetimes, thirty use just under half of the
# free plan's daily quota.
POPULAR_FREE, POPULAR_PAID = 30, 500
DEMAND_HOURS = 24

log = structlog.get_logger()


def demand(limit: int | None = None) -> dict[str, int]:
    """The number of recent calls for each place id, the busiest first."""
    recent = usage.RecentSpans("hour", DEMAND_HOURS, time.time()).rollups()
    return {row.value: row.calls for row in usage.ranking(recent, usage.Dimension.PLACE, limit)}


def refresh_due() -> None:
    """Refresh the forecasts that might expire before the next run has finished."""
    popular = demand(POPULAR_PAID if open_meteo.is_paid() else POPULAR_FREE)
    with_a_forecast = FORECAST.rows().filter(subject__in=popular).values("subject")
    places = sorted(
        Place.objects.in_this_mode().filter(Q(pinned=True) | Q(identifier__in=with_a_forecast)),
        key=lambda place: (not place.pinned, -popular.get(place.identifier, 0)),
    )
    interval = REFRESH_INTERVAL_SECONDS.value
    # No younger forecast is refreshed, so that a second worker does not repeat the first one's run.
    least_age = interval / 2
    try:
        refreshed = FORECAST.refresh_many(
            [place.location for place in places],
            BACKGROUND,
            older_than=max(FORECAST.fresh_seconds() - 1.2 * interval, least_age),
            fallback_older_than=least_age,  # It is replaced as soon as Open-Meteo is back.
        )
    except UpstreamError as error:
        log.info("refresh stopped", reason=str(error))
    else:
        if refreshed:
            log.info("forecasts refreshed", places=refreshed)


def refresh_now(places: Sequence[Place]) -> int:
    """Refresh these forecasts at any age, for an admin. Returns how many were refreshed."""
    try:
        return FORECAST.refresh_many([place.location for place in places], LIVE)
    finally:
        invalidate_datasets()
