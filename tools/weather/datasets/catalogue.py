"""Declares each kind of weather data that is cached: its sources, and how long it lasts."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from tools.weather.datasets import codec
from tools.weather.datasets.codec import R
from tools.weather.domain.alerts import Alerts
from tools.weather.domain.aviation import LatestMetar, LatestTaf
from tools.weather.domain.clock import DAY, HOUR, Interval
from tools.weather.domain.location import Location
from tools.weather.domain.readings import (
    AirQuality,
    Forecast,
    Hourly,
    Marine,
    Months,
    Nowcast,
    OlderHours,
)
from tools.weather.domain.timeline import Timeline, concatenate
from tools.weather.models import Place
from tools.weather.sources import registry
from tools.weather.sources.aviation_weather import client as aviation_weather
from tools.weather.sources.met_norway import nowcast as radar
from tools.weather.sources.open_meteo import air_quality, archive, forecast, marine
from weathermcp.family import number_setting
from weathermcp.family.datasets import Codec, Dataset, Served, Source

FORECAST_FRESH_SECONDS = number_setting("FORECAST_FRESH_SECONDS", 1800, least=1)
FORECAST_STALE_SECONDS = number_setting("FORECAST_STALE_SECONDS", 86_400)
REFRESH_INTERVAL_SECONDS = number_setting("REFRESH_INTERVAL_SECONDS", 300, least=1)

OWNER = "weather"  # `cleanup` prunes and erases the rows, together with their places.

REVISED_FOR_DAYS = 7  # The archive revises its latest days.
LONGEST_EXPIRY_SECONDS = HOUR  # Caps a source's Expires header, so no all-clear lasts longer.
KEPT_PAST_SECONDS = 2 * DAY  # Enough for the whole of today, and the change since yesterday.


def save_places(places: Sequence[Location]) -> list[Place]:
    """Create or update the rows by which the console lists places and the refresh finds them."""
    details = (
        *("name", "region", "country", "country_code", "latitude", "longitude", "timezone"),
        *("feature", "elevation_m"),
    )
    return Place.objects.bulk_create(
        [
            Place(identifier=place.id, **{name: getattr(place, name) for name in details})
            for place in places
        ],
        update_conflicts=True,
        unique_fields=["identifier", "simulated"],
        update_fields=[*details, "stored_at"],
    )


def _packed(model: type[R]) -> Codec[R]:
    size_of: Any = codec.decoded_size if issubclass(model, Hourly) else None
    return Codec(codec.encode, partial(codec.decode, model), size_of)


def _by_place(
    name: str, title: str, model: type[R], sources: Sequence[Source[Location, R]], **options: Any
) -> Dataset[Location, R]:
    return Dataset(
        name, title, _packed(model), sources, on_store=save_places, owner=OWNER, **options
    )


# Forecasts.


def _with_older_hours(fetched: Forecast, previous: Served[Forecast]) -> Forecast:
    """A fallback's forecast is shorter, so keep the hours that it lacks from the previous one."""
    stored, usable_seconds = previous.encoded, previous.dataset.usable_seconds()
    if not stored.is_younger_than(usable_seconds):
        return fetched
    earlier = previous.data
    own = _fallbacks_own_steps(fetched)  # After a "not modified", `fetched` is the previous one.
    start, end = own.span
    older_start, older_end = earlier.older_start, earlier.older_end
    if not previous.dataset.is_from_a_fallback(stored):
        older_start = older_end = OlderHours(
            provider=stored.provider, fetched_at=stored.fetched_at, edge=start
        )
    steps = earlier.timeline
    before = steps.only([start - KEPT_PAST_SECONDS <= at <= start for at in steps.ends])
    # Drop the variables that the fallback lacks, or today's totals of them would cover only the
    # hours that have passed.
    before = before.with_columns({name: before.column(name) for name in own.columns})
    after = steps.only([at >= end for at in steps.starts])
    if after and older_end and time.time() - older_end.fetched_at <= usable_seconds:
        older_end = older_end.model_copy(update={"edge": end})
    else:
        older_end, after = None, after[:0]
    changes = {
        "timeline": concatenate([part for part in (before, own, after) if part]),
        "older_start": older_start,
        "older_end": older_end,
        "elevation": earlier.elevation,
    }
    return fetched.model_copy(update=changes)


def _fallbacks_own_steps(forecast: Forecast) -> Timeline:
    if forecast.older_end is None:
        return forecast.timeline
    own = forecast.timeline.overlapping(Interval(0, forecast.older_end.edge))
    return own.with_columns({n: c for n, c in own.columns.items() if set(c) != {None}})


FORECAST = _by_place(
    "forecast",
    "The weather forecast",
    Forecast,
    registry.forecast_sources(),
    fresh_for=lambda: FORECAST_FRESH_SECONDS.value,
    usable_for=lambda: FORECAST_STALE_SECONDS.value,
    merge_fallback=_with_older_hours,
)
FORECAST_EXTRAS = _by_place(
    "forecast extras",
    "Extra forecast data",
    Hourly,
    [forecast.EXTRAS_SOURCE],
    fresh_for=FORECAST.fresh_for,
    usable_for=FORECAST.usable_for,
)
# The variant is the model's name.
OTHER_MODELS = replace(FORECAST_EXTRAS, name="other models", sources=[forecast.OTHER_MODELS_SOURCE])
SPREAD = _by_place(
    "ensemble",
    "The ensemble",
    Hourly,
    [forecast.ENSEMBLE_SOURCE],
    fresh_for=3 * HOUR,
    usable_for=DAY,
)
AIR_QUALITY = _by_place(
    "air quality",
    "Air quality data",
    AirQuality,
    [air_quality.SOURCE],
    fresh_for=HOUR,
    usable_for=6 * HOUR,
)
MARINE = _by_place(
    "marine", "Marine data", Marine, [marine.SOURCE], fresh_for=HOUR, usable_for=6 * HOUR
)


# Warnings. They are never served stale, as an outdated all-clear could do harm.


def _is_unexpired(served: Served[Alerts]) -> bool:
    is_recent = served.encoded.is_younger_than(LONGEST_EXPIRY_SECONDS)
    return is_recent and time.time() < served.data.expires


ALERTS = _by_place(
    "alerts",
    "The list of weather alerts",
    Alerts,
    [each.as_source() for each in registry.warning_sources() if not each.feeds],
    fresh_for=120,
    usable_for=0,
    has_failover=False,  # Another country's service would give a false all-clear.
    is_unexpired=_is_unexpired,
)
# By provider, for the services that give one language at a time.
LOCAL_LANGUAGE_ALERTS = {
    each.provider: replace(
        ALERTS,
        name=f"alerts in {language.name}",
        sources=[replace(each.as_source(), fetch=language.fetch)],
    )
    for each in registry.warning_sources()
    if (language := each.local_language)
}

# The next two hours. As with warnings, a copy is never served stale, and no source is asked again
# before its reply expires.
NOWCAST: Dataset[Location, Any] = replace(
    ALERTS,
    name="nowcast",
    title="The nowcast",
    codec=Codec[Any](codec.encode, partial(codec.decode, Nowcast)),
    sources=list[Any]([radar.SOURCE, forecast.NOWCAST_SOURCE]),
    fresh_for=5 * 60,
)

# Airports.

# Reports come once or twice an hour, but a sudden change brings an extra one at any time.
OBSERVATIONS = _by_place(
    "observations",
    "The latest observation",
    LatestMetar,
    [aviation_weather.METAR_SOURCE],
    fresh_for=3 * 60,
    usable_for=3 * HOUR,
)
# The variant is the station's id.
AIRPORT_FORECASTS = _by_place(
    "airport forecast",
    "The airport's forecast",
    LatestTaf,
    [aviation_weather.TAF_SOURCE],
    fresh_for=10 * 60,
    usable_for=6 * HOUR,
)

# The past.

# The forecast's own past hours, which stand in for those that the archive does not have yet.
LAST_HOURS = replace(
    FORECAST_EXTRAS, name="last hours", title="Past weather", sources=[forecast.LAST_DAYS_SOURCE]
)
LAST_EXTRAS = replace(LAST_HOURS, name="last extras", sources=[forecast.LAST_EXTRAS_SOURCE])
# For the archive's datasets, the variant is a range of dates.
RECENT_DAYS = _by_place(
    "recent days",
    "Past weather",
    Hourly,
    [archive.HOURS_SOURCE],
    fresh_for=3 * HOUR,
    usable_for=3 * DAY,
)
PAST_DAYS = replace(RECENT_DAYS, name="past days", fresh_for=30 * DAY, usable_for=60 * DAY)
PAST_EXTRAS = replace(RECENT_DAYS, name="past extras", sources=[archive.EXTRAS_SOURCE])
RECENT_MONTHS = _by_place(
    "recent months",
    "Past weather",
    Months,
    [archive.MONTHS_SOURCE],
    fresh_for=12 * HOUR,
    usable_for=3 * DAY,
    # Months that were not summed over the place's own days serve only while the archive is down.
    is_outdated=lambda served: not served.data.has_local_days,
)
PAST_MONTHS = replace(RECENT_MONTHS, name="past months", fresh_for=30 * DAY, usable_for=60 * DAY)
# Read it through `normals`, which chooses the variant.
CLIMATE = replace(
    RECENT_MONTHS,
    name="climate",
    title="Climate data",
    sources=[archive.CLIMATE_SOURCE],
    fresh_for=366 * DAY,
    usable_for=366 * DAY,
)


def all_datasets() -> dict[str, Dataset[Any, Any]]:
    """Weather's datasets, by name."""
    return Dataset.owned_by(OWNER)
