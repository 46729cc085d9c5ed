"""Fetches waves, sea level and sea temperature from Open-Meteo."""

from tools.weather.domain import clock
from tools.weather.domain.aggregates import combined
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Day, Marine, Moment
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.open_meteo import parser
from weathermcp.family.datasets import Source, Wanted
from weathermcp.family.upstream import Service, declare

DAYS = 8
CURRENT_NAMES = {
    "wave_height": "wave_height",
    "wave_direction": "wave_direction",
    "wave_period": "wave_period",
    "swell_wave_height": "swell_height",
    "swell_wave_direction": "swell_direction",
    "swell_wave_period": "swell_period",
    "sea_surface_temperature": "sea_temperature",
}
HOURLY_NAMES = CURRENT_NAMES | {"sea_level_height_msl": "sea_level"}
DAILY_NAMES = {
    "wave_height_max": "wave_height_max",
    "wave_direction_dominant": "wave_direction",
    "wave_period_max": "wave_period_max",
    "swell_wave_height_max": "swell_height_max",
}

URL = open_meteo.declare_url("OPEN_METEO_MARINE_URL", "marine-api")

SERVICE: Service = declare(
    Service(
        name="open_meteo_marine",
        title="Open-Meteo marine",
        serves=("waves and tides",),
        url_setting=URL.name,
        simulator="tools.weather.sources.open_meteo.simulator.marine",
        probe=lambda: open_meteo.probe(SERVICE, "/marine", "wave_height"),
        quota=open_meteo.quota,
    )
)


def fetch(wanted: Wanted[Location, Marine]) -> Marine:
    (marine,) = open_meteo.fetch(
        SERVICE,
        "/marine",
        [wanted.subject],
        parse,
        blocks={"current": CURRENT_NAMES, "hourly": HOURLY_NAMES, "daily": DAILY_NAMES},
        days=DAYS + 1,
        # Yesterday is included, since finding a tide just after midnight needs the hours before it.
        params={"forecast_days": DAYS, "past_days": 1},
        priority=wanted.priority,
    )
    days = [_with_local_peaks(day, marine.hours, wanted.subject) for day in marine.days]
    return marine.model_copy(update={"days": days})


def _with_local_peaks(day: Day, hours: list[Moment], place: Location) -> Day:
    """Recompute a day's maximums from its hours.

    Open-Meteo's days keep today's UTC offset, so they are an hour out after a clock change.
    """
    start, end = clock.whole_day(day.date, place.zone)
    own = [hour.values for hour in hours if start <= hour.time < end]
    peaks = {
        f"{name}_max": peak
        for name in ("wave_height", "wave_period", "swell_height")
        if (peak := combined(max, (values.get(name) for values in own))) is not None
    }
    return Day(date=day.date, values=day.values | peaks)


def parse(document: parser.Json) -> Marine:
    return Marine(
        current=parser.current(document, CURRENT_NAMES),
        days=parser.days(document, DAILY_NAMES),
        hours=parser.hours(document, HOURLY_NAMES) if "hourly" in document else [],
    )


_CREDIT = "Météo-France, E.U. Copernicus Marine Service, DWD, ECMWF"
SOURCE = Source(open_meteo.PROVIDER, f"{_CREDIT}; {open_meteo.CREDIT}", fetch)
