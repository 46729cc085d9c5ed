"""Open-Meteo's sea state."""

from tools.weather.domain.location import Location
from tools.weather.domain.readings import Marine
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.open_meteo import parser
from weathermcp.datasets.declarations import Source, Wanted
from weathermcp.upstream.services import Service, declare

DAYS = 5
CURRENT_NAMES = {
    "wave_height": "wave_height",
    "wave_direction": "wave_direction",
    "wave_period": "wave_period",
    "swell_wave_height": "swell_height",
    "swell_wave_direction": "swell_direction",
    "swell_wave_period": "swell_period",
    "sea_surface_temperature": "sea_temperature",
}
DAILY_NAMES = {
    "wave_height_max": "wave_height_max",
    "wave_direction_dominant": "wave_direction",
    "wave_period_max": "wave_period_max",
    "swell_wave_height_max": "swell_height_max",
}

SERVICE: Service = declare(
    Service(
        name="open_meteo_marine",
        title="Open-Meteo marine",
        url_setting="OPEN_METEO_MARINE_URL",
        simulator="tools.weather.sources.open_meteo.simulator.marine",
        probe=lambda: open_meteo.probe(SERVICE, "/marine", "wave_height"),
        quota=open_meteo.quota,
    )
)


def fetch(wanted: Wanted[Location, Marine]) -> Marine:
    blocks = {"current": CURRENT_NAMES, "daily": DAILY_NAMES}
    places = [wanted.subject]
    (marine,) = open_meteo.fetch(SERVICE, "/marine", places, parse, blocks=blocks, days=DAYS)
    return marine


def parse(document: parser.Json) -> Marine:
    return Marine(
        current=parser.current(document, CURRENT_NAMES),
        days=parser.days(document, DAILY_NAMES),
    )


SOURCE = Source(open_meteo.PROVIDER, f"DWD, through {open_meteo.CREDIT}", fetch)
