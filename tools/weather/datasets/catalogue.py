"""The weather data that we keep: where each kind comes from, and how long it lasts."""

from collections.abc import Callable
from typing import Any

from django.conf import settings

from tools.weather.datasets import batching
from tools.weather.datasets.storing import WeatherDataset
from tools.weather.domain.clock import DAY, HOUR
from tools.weather.domain.readings import AirQuality, Alerts, Forecast, Hourly, Marine, Months
from tools.weather.sources.met_norway import client as met_norway
from tools.weather.sources.nws import client as nws
from tools.weather.sources.open_meteo import air_quality, archive, marine

REVISED_FOR_DAYS = 7  # The archive revises its latest days.


def _lasting(fresh: float, usable: float) -> tuple[Callable[[], float], Callable[[], float]]:
    return lambda: fresh, lambda: usable


FORECAST = WeatherDataset(
    "forecast",
    "The weather forecast",
    [batching.SOURCE, met_norway.FORECAST_SOURCE],
    lambda: settings.FORECAST_FRESH_SECONDS,
    lambda: settings.FORECAST_STALE_SECONDS,
    form=Forecast,
)
AIR_QUALITY = WeatherDataset(
    "air quality",
    "Air quality data",
    [air_quality.SOURCE],
    *_lasting(HOUR, 6 * HOUR),
    form=AirQuality,
)
MARINE = WeatherDataset(
    "marine", "Marine data", [marine.SOURCE], *_lasting(HOUR, 6 * HOUR), form=Marine
)
# An outdated all-clear could do harm, and so could one from another country's service.
ALERTS = WeatherDataset(
    "alerts",
    "The list of weather alerts",
    [met_norway.ALERTS_SOURCE, nws.ALERTS_SOURCE],
    *_lasting(120, 0),
    form=Alerts,
    has_failover=False,
)

RECENT_DAYS = WeatherDataset(
    "recent days", "Past weather", [archive.HOURS_SOURCE], *_lasting(3 * HOUR, 3 * DAY), form=Hourly
)
PAST_DAYS = WeatherDataset(
    "past days", "Past weather", [archive.HOURS_SOURCE], *_lasting(30 * DAY, 60 * DAY), form=Hourly
)
RECENT_MONTHS = WeatherDataset(
    "recent months",
    "Past weather",
    [archive.MONTHS_SOURCE],
    *_lasting(12 * HOUR, 3 * DAY),
    form=Months,
)
PAST_MONTHS = WeatherDataset(
    "past months",
    "Past weather",
    [archive.MONTHS_SOURCE],
    *_lasting(30 * DAY, 60 * DAY),
    form=Months,
)
CLIMATE = WeatherDataset(
    "climate", "Climate data", [archive.MONTHS_SOURCE], *_lasting(366 * DAY, 366 * DAY), form=Months
)

_ALL: list[WeatherDataset[Any]] = [
    *(FORECAST, AIR_QUALITY, MARINE, ALERTS),
    *(RECENT_DAYS, PAST_DAYS, RECENT_MONTHS, PAST_MONTHS, CLIMATE),
]
DATASETS = {dataset.name: dataset for dataset in _ALL}
PROVIDERS = list(dict.fromkeys(source.provider for dataset in _ALL for source in dataset.sources))
