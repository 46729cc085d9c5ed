"""Open-Meteo's forecast."""

import time
from collections.abc import Sequence

from tools.weather.domain.location import Location
from tools.weather.domain.readings import Forecast
from tools.weather.sources.open_meteo import client as open_meteo
from weathermcp.upstream import budget
from weathermcp.upstream.services import Service, declare

DAYS = 16
SECONDS = 6.0  # Leaves time to ask MET Norway.

CURRENT_NAMES = {
    **{
        theirs: ours
        for theirs, ours in open_meteo.PERIOD_NAMES.items()
        if ours not in ("precipitation_probability", "snowfall")
    },
    "relative_humidity_2m": "humidity",
    "cloud_cover": "cloud_cover",
    "pressure_msl": "pressure",
    "wind_direction_10m": "wind_direction",
    "is_day": "is_day",
}

SERVICE: Service = declare(
    Service(
        name="open_meteo_forecast",
        title="Open-Meteo forecast",
        url_setting="OPEN_METEO_FORECAST_URL",
        simulator="tools.weather.sources.open_meteo.simulator.forecast",
        probe=lambda: open_meteo.probe(SERVICE, "/forecast", "temperature_2m"),
        probe_every=5,
        quota=open_meteo.quota,
    )
)


def fetch(places: Sequence[Location], priority: budget.Priority = budget.LIVE) -> list[Forecast]:
    return open_meteo.fetch(
        SERVICE,
        "/forecast",
        places,
        lambda document: reaching_now(parse(document)),
        blocks={"current": CURRENT_NAMES, "hourly": open_meteo.PERIOD_NAMES},
        days=DAYS + 1,
        # On the day that clocks go back, the reply's "today" would begin an hour late.
        params={"forecast_days": DAYS, "past_days": 1},
        seconds=SECONDS,
        priority=priority,
    )


def parse(document: open_meteo.Json) -> Forecast:
    current = open_meteo.current(document, CURRENT_NAMES) if "current" in document else None
    return Forecast(provider="open-meteo", periods=open_meteo.periods(document), current=current)


def reaching_now(forecast: Forecast) -> Forecast:
    """A reply of nulls, or about the past, must not replace a stored forecast."""
    known = [period for period in forecast.periods if period.temperature is not None]
    if not known or known[-1].end <= time.time():
        raise ValueError("the forecast does not reach the present")
    return forecast
