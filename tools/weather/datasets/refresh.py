"""Fetches the forecasts of pinned places before they expire, and of those about to be asked for.

A refresh costs as much as the miss that it prevents, so it pays only if several calls follow.
"""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress

import structlog
from django.db.models import Q, Sum
from django.utils import timezone

from tools.weather.datasets.catalogue import FORECAST, REFRESH_INTERVAL_SECONDS
from tools.weather.domain.clock import DAY, HOUR
from tools.weather.models import Place
from tools.weather.sources.open_meteo import client as open_meteo
from weathermcp.family.datasets import invalidate_datasets
from weathermcp.family.upstream import BACKGROUND, LIVE, UpstreamError
from weathermcp.history.usage import Dimension, RecentSpans

# The most places that are refreshed for their demand. With the default lifetimes, thirty that are
# busy all day and night use just under half of the free plan's daily quota.
POPULAR_FREE, POPULAR_PAID = 30, 500
CALLS_PER_REFRESH = 1.5  # A refresh must be expected to serve this many.
# One conversation makes a few calls within minutes, and is no sign that more will come.
CONVERSATION_CALLS, CONVERSATION_SECONDS = 5, 300
COMPARED_HOURS = 12  # Today's calls are compared with yesterday's over up to this many hours.

Calls = Mapping[int, int]  # By the Unix time at which their minute or hour starts.

log = structlog.get_logger()


def expected_calls(by_minute: Calls, by_hour: Calls, now: float, lead: float) -> float:
    """How many calls an hour a place is likely to get, from `lead` seconds after now.

    That is its rate in the last hour, or else yesterday's at this time of day. Yesterday counts for
    less as today falls behind it, so a holiday costs only the morning's first refresh.
    """

    def conversations(seconds: int) -> int:
        slots: Counter[int] = Counter()
        for start, calls in by_minute.items():
            if 0 <= now - start < seconds:
                slots[start // CONVERSATION_SECONDS] += calls
        return sum(math.ceil(calls / CONVERSATION_CALLS) for calls in slots.values())

    recent = min(conversations(HOUR), 2 * conversations(HOUR // 2))

    then = int(now + lead - DAY) // HOUR * HOUR
    first, second = by_hour.get(then, 0), by_hour.get(then + HOUR, 0)
    # Calls that went on into the next hour were more than one conversation.
    usual = max(first / CONVERSATION_CALLS, min(first, second))

    today = yesterday = share = 1.0
    for back in range(COMPARED_HOURS):
        start = int(now) // HOUR * HOUR - back * HOUR
        today += by_hour.get(start, 0)
        yesterday += by_hour.get(start - DAY, 0) * min(1, (now - start) / HOUR)
        share = min(share, today / yesterday)
    return max(recent, usual * share)


def least_calls(fresh_seconds: float, interval: float) -> float:
    """The calls an hour from which a place is worth refreshing: 3.6 with the default settings."""
    return CALLS_PER_REFRESH * HOUR / max(fresh_seconds - interval, interval)


def in_demand(limit: int) -> dict[str, float]:
    """The calls an hour that are expected for each place id that is worth a refresh."""
    now, interval = time.time(), REFRESH_INTERVAL_SECONDS.value
    least = least_calls(FORECAST.fresh_seconds(), interval)
    minutes, hours = (
        recent.rollups().filter(dimension=Dimension.PLACE)
        for recent in (
            RecentSpans("minute", 60, now),
            RecentSpans("hour", 24 + COMPARED_HOURS, now),
        )
    )
    # Most places have too few calls to be worth a closer look.
    candidates = {
        place_id
        for rows in (minutes, hours.filter(starts=int(now + interval - DAY) // HOUR * HOUR))
        for place_id, _ in rows.values_list("value")
        .annotate(total=Sum("calls"))
        .filter(total__gte=least)
        .order_by("-total")[: 4 * limit]
    }
    calls: defaultdict[tuple[str, str], dict[int, int]] = defaultdict(dict)
    for rows in (minutes, hours):
        found = rows.filter(value__in=candidates).values_list("value", "span", "starts", "calls")
        for place_id, span, starts, count in found.iterator():
            calls[place_id, span][starts] = count
    expected = {
        each: expected_calls(calls[each, "minute"], calls[each, "hour"], now, interval)
        for each in candidates
    }
    busiest = sorted(expected, key=lambda each: (-expected[each], each))[:limit]
    return {each: expected[each] for each in busiest if expected[each] >= least}


def refresh_due() -> None:
    """Refresh the forecasts that might expire before the next run has finished."""
    popular = in_demand(POPULAR_PAID if open_meteo.is_paid() else POPULAR_FREE)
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


def refresh_now(places: Sequence[Place]) -> tuple[int, list[str]]:
    """Refresh these forecasts at any age, for an admin.

    Returns how many were refreshed, and the reason of each provider that failed.
    """
    failures: dict[str, str] = {}
    started = timezone.now()
    with suppress(UpstreamError):  # Its reason is in `failures`.
        FORECAST.refresh_many([place.location for place in places], LIVE, failures=failures)
    invalidate_datasets()
    own = FORECAST.rows().filter(subject__in=[place.identifier for place in places])
    reasons = [f"{provider} failed: {reason}" for provider, reason in failures.items()]
    return own.filter(fetched_at__gte=started).count(), reasons
