"""Open-Meteo's forecast."""

from collections.abc import Sequence

from tools.weather.domain.asked_time import FORECAST_DAYS
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Forecast
from tools.weather.domain.variables import Trait
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.open_meteo import parser
from weathermcp.upstream import budget
from weathermcp.upstream.services import Service, declare

SECONDS = 6.0  # Leaves time to ask MET Norway.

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
        lambda document: parse(document).reaching_now(),
        blocks={"current": parser.names(Trait.NOW), "hourly": parser.names(Trait.AHEAD)},
        days=FORECAST_DAYS + 1,
        # On the day that clocks go back, the reply's "today" would begin an hour late.
        params={"forecast_days": FORECAST_DAYS, "past_days": 1},
        seconds=SECONDS,
        priority=priority,
    )


def parse(document: parser.Json) -> Forecast:
    current = parser.current(document, parser.names(Trait.NOW)) if "current" in document else None
    return Forecast(timeline=parser.timeline(document, Trait.AHEAD), current=current)
