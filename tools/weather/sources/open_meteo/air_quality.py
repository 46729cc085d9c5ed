"""Fetches air quality and pollen from Open-Meteo."""

from tools.weather.domain.air import INDEXES, PLANTS
from tools.weather.domain.location import Location
from tools.weather.domain.readings import AirQuality
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.open_meteo import parser
from weathermcp.family.datasets import Source, Wanted
from weathermcp.family.upstream import Service, declare

DAYS = 7  # The longest forecast that Open-Meteo offers. Its last days are often empty.
POLLUTANTS = ("pm2_5", "pm10", "ozone", "nitrogen_dioxide", "sulphur_dioxide", "carbon_monoxide")

CURRENT_NAMES = {name: name for name in (*INDEXES, *POLLUTANTS)}
HOURLY_NAMES = CURRENT_NAMES | {f"{plant}_pollen": plant for plant in PLANTS}

URL = open_meteo.declare_url("OPEN_METEO_AIR_QUALITY_URL", "air-quality-api")

SERVICE: Service = declare(
    Service(
        name="open_meteo_air_quality",
        title="Open-Meteo air quality",
        serves=("air quality",),
        url_setting=URL.name,
        simulator="tools.weather.sources.open_meteo.simulator.air_quality",
        probe=lambda: open_meteo.probe(SERVICE, "/air-quality", "us_aqi"),
        quota=open_meteo.quota,
    )
)


def fetch(wanted: Wanted[Location, AirQuality]) -> AirQuality:
    (air,) = open_meteo.fetch(
        SERVICE,
        "/air-quality",
        [wanted.subject],
        parse,
        blocks={"current": CURRENT_NAMES, "hourly": HOURLY_NAMES},
        days=DAYS,
        priority=wanted.priority,
    )
    return air


def parse(document: parser.Json) -> AirQuality:
    current = parser.current(document, CURRENT_NAMES)
    if not current.values:
        raise ValueError("the reply holds only nulls")
    hours = parser.hours(document, HOURLY_NAMES)
    return AirQuality(current=current, hours=hours)


_CREDIT = "Generated using Copernicus Atmosphere Monitoring Service information (CAMS ENSEMBLE)"
SOURCE = Source(open_meteo.PROVIDER, f"{_CREDIT}; {open_meteo.CREDIT}", fetch)
