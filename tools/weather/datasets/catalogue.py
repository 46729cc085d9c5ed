"""The kinds of data that we store, and how long each one lasts."""

from typing import Any

from django.conf import settings

from tools.weather.datasets.cache import Kind
from tools.weather.domain.readings import HOUR, AirQuality, Alerts, Forecast, Marine, Months, Series

DAY = 24 * HOUR

FORECAST = Kind(
    "forecast",
    "The weather forecast",
    Forecast,
    lambda: settings.FORECAST_FRESH_SECONDS,
    lambda: settings.FORECAST_STALE_SECONDS,
)
AIR_QUALITY = Kind("air quality", "Air quality data", AirQuality, lambda: HOUR, lambda: 6 * HOUR)
MARINE = Kind("marine", "Marine data", Marine, lambda: HOUR, lambda: 6 * HOUR)
# An outdated all-clear could do harm, so alerts are never served stale.
ALERTS = Kind("alerts", "The list of weather alerts", Alerts, lambda: 120, lambda: 0)

# The archive revises its latest days.
REVISED_FOR_DAYS = 7
RECENT_DAYS = Kind("recent days", "Past weather", Series, lambda: 3 * HOUR, lambda: 3 * DAY)
PAST_DAYS = Kind("past days", "Past weather", Series, lambda: 30 * DAY, lambda: 60 * DAY)
RECENT_MONTHS = Kind("recent months", "Past weather", Months, lambda: 12 * HOUR, lambda: 3 * DAY)
PAST_MONTHS = Kind("past months", "Past weather", Months, lambda: 30 * DAY, lambda: 60 * DAY)
CLIMATE = Kind("climate", "Climate data", Months, lambda: 366 * DAY, lambda: 366 * DAY)

KINDS: dict[str, Kind[Any]] = {
    kind.name: kind
    for kind in (
        *(FORECAST, AIR_QUALITY, MARINE, ALERTS),
        *(RECENT_DAYS, PAST_DAYS, RECENT_MONTHS, PAST_MONTHS, CLIMATE),
    )
}
