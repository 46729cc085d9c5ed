"""The weather data that we keep: where each kind comes from, and how long it lasts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from django.conf import settings

from tools.weather.datasets import airport_reports, batching, feeds
from tools.weather.datasets.fallback import ForecastDataset
from tools.weather.datasets.storing import AlertsDataset, WeatherDataset
from tools.weather.domain.alerts import Alerts
from tools.weather.domain.clock import DAY, HOUR
from tools.weather.domain.readings import AirQuality, Forecast, Hourly, Marine, Months
from tools.weather.sources.eccc import client as eccc
from tools.weather.sources.met_norway import client as met_norway
from tools.weather.sources.nws import client as nws
from tools.weather.sources.open_meteo import air_quality, archive, forecast, marine
from weathermcp.datasets.declarations import Dataset, Encoded

REVISED_FOR_DAYS = 7  # The archive revises its latest days.


@dataclass(frozen=True, eq=False)
class MonthsDataset(WeatherDataset[Months]):
    def is_outdated(self, encoded: Encoded) -> bool:
        return not self.decode(encoded.data).has_local_days


def _lasting(fresh: float, usable: float) -> tuple[Callable[[], float], Callable[[], float]]:
    return lambda: fresh, lambda: usable


FORECAST = ForecastDataset(
    "forecast",
    "The weather forecast",
    [batching.SOURCE, met_norway.FORECAST_SOURCE],
    lambda: settings.FORECAST_FRESH_SECONDS,
    lambda: settings.FORECAST_STALE_SECONDS,
    form=Forecast,
)
FORECAST_EXTRAS = WeatherDataset(
    "forecast extras",
    "Extra forecast data",
    [forecast.EXTRAS_SOURCE],
    FORECAST.fresh_seconds,
    FORECAST.usable_seconds,
    form=Hourly,
)
OTHER_MODELS = replace(FORECAST_EXTRAS, name="other models", sources=[forecast.OTHER_MODELS_SOURCE])
SPREAD = WeatherDataset(
    "ensemble", "The ensemble", [forecast.ENSEMBLE_SOURCE], *_lasting(3 * HOUR, DAY), form=Hourly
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
ALERTS = AlertsDataset(
    "alerts",
    "The list of weather alerts",
    [met_norway.ALERTS_SOURCE, eccc.ALERTS_SOURCE, nws.ALERTS_SOURCE],
    *_lasting(120, 0),
    form=Alerts,
    has_failover=False,
)
# MET Norway gives one language at a time.
NORWEGIAN_ALERTS = replace(
    ALERTS, name="alerts in Norwegian", sources=[met_norway.NORWEGIAN_ALERTS_SOURCE]
)

# The forecast's own past hours, for those that the archive does not have yet.
LAST_HOURS = WeatherDataset(
    "last hours",
    "Past weather",
    [forecast.LAST_DAYS_SOURCE],
    FORECAST.fresh_seconds,
    FORECAST.usable_seconds,
    form=Hourly,
)
LAST_EXTRAS = WeatherDataset(
    "last extras",
    "Past weather",
    [forecast.LAST_EXTRAS_SOURCE],
    FORECAST.fresh_seconds,
    FORECAST.usable_seconds,
    form=Hourly,
)
PAST_EXTRAS = WeatherDataset(
    "past extras",
    "Past weather",
    [archive.EXTRAS_SOURCE],
    *_lasting(3 * HOUR, 3 * DAY),
    form=Hourly,
)
RECENT_DAYS = WeatherDataset(
    "recent days", "Past weather", [archive.HOURS_SOURCE], *_lasting(3 * HOUR, 3 * DAY), form=Hourly
)
PAST_DAYS = WeatherDataset(
    "past days", "Past weather", [archive.HOURS_SOURCE], *_lasting(30 * DAY, 60 * DAY), form=Hourly
)
RECENT_MONTHS = MonthsDataset(
    "recent months",
    "Past weather",
    [archive.MONTHS_SOURCE],
    *_lasting(12 * HOUR, 3 * DAY),
    form=Months,
)
PAST_MONTHS = MonthsDataset(
    "past months",
    "Past weather",
    [archive.MONTHS_SOURCE],
    *_lasting(30 * DAY, 60 * DAY),
    form=Months,
)
CLIMATE = MonthsDataset(
    "climate", "Climate data", [archive.MONTHS_SOURCE], *_lasting(366 * DAY, 366 * DAY), form=Months
)

_ALL: list[Dataset[Any, Any]] = [
    *(FORECAST, FORECAST_EXTRAS, OTHER_MODELS, SPREAD, AIR_QUALITY, MARINE),
    *(ALERTS, NORWEGIAN_ALERTS, feeds.FEEDS),
    *(airport_reports.OBSERVATIONS, airport_reports.AIRPORT_FORECASTS),
    *(LAST_HOURS, LAST_EXTRAS, RECENT_DAYS, PAST_DAYS, PAST_EXTRAS),
    *(RECENT_MONTHS, PAST_MONTHS, CLIMATE),
]
DATASETS = {dataset.name: dataset for dataset in _ALL}
