"""Open-Meteo's archive of past weather."""

from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from itertools import groupby
from typing import TypeVar

from tools.weather.domain.asked_time import HISTORY_BEGINS
from tools.weather.domain.location import Location
from tools.weather.domain.months import month_of
from tools.weather.domain.readings import Hourly, Months
from tools.weather.domain.variables import VARIABLES, Trait
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.open_meteo import parser
from weathermcp.family.datasets import Source, Wanted
from weathermcp.family.upstream import Service, UpstreamError, declare
from weathermcp.upstream import budget

T = TypeVar("T")

COSTLY_FROM_DAYS = 366
# A reply of nulls is an error, so that it is not stored for weeks, but no outage: the archive lags.
NO_DATA = "it has no data for those dates yet"

DAILY_NAMES = {
    "temperature_2m_min": "low",
    "temperature_2m_max": "high",
    "precipitation_sum": "precipitation",
    "snowfall_sum": "snowfall",
}
# Of the forecast's extras the archive lacks these, but it has the soil under another name.
_SOIL, _SOIL_IN_FORECAST = "soil_temperature_0_to_7cm", VARIABLES["soil_temperature"].open_meteo
_LACKING = ("visibility", "freezing_level", "soil_temperature")
_PROBED_DAY = {"start_date": "2020-01-01", "end_date": "2020-01-01"}

SERVICE: Service = declare(
    Service(
        name="open_meteo_archive",
        title="Open-Meteo archive",
        serves=("past weather and climate",),
        url_setting="OPEN_METEO_ARCHIVE_URL",
        simulator="tools.weather.sources.open_meteo.simulator.archive",
        probe=lambda: open_meteo.probe(SERVICE, "/archive", "temperature_2m", _PROBED_DAY),
        quota=open_meteo.quota,
    )
)


def fetch_hours(wanted: Wanted[Location, Hourly]) -> Hourly:
    """Hours and not days, since the archive's days keep today's UTC offset all year round."""
    (first, last), margin = wanted.variant, timedelta(days=1)
    blocks = {"hourly": parser.names(Trait.PAST)}
    return _fetch(wanted.subject, first - margin, last + margin, blocks, parse_hours)


def fetch_extras(wanted: Wanted[Location, Hourly]) -> Hourly:
    (first, last), margin = wanted.variant, timedelta(days=1)
    names = {its: ours for its, ours in parser.names(Trait.EXTRA).items() if ours not in _LACKING}
    blocks: dict[str, parser.Names] = {"hourly": names | {_SOIL: "soil_temperature"}}
    return _fetch(wanted.subject, first - margin, last + margin, blocks, parse_extras)


def fetch_months(wanted: Wanted[Location, Months]) -> Months:
    first, last = wanted.variant
    return _fetch(wanted.subject, first, last, {"daily": DAILY_NAMES}, parse_months)


def parse_hours(document: parser.Json) -> Hourly:
    return _with_data(parser.hourly(document, Trait.PAST))


def parse_extras(document: parser.Json) -> Hourly:
    block = {
        _SOIL_IN_FORECAST if name == _SOIL else name: column
        for name, column in document["hourly"].items()
    }
    return _with_data(parser.hourly(document | {"hourly": block}, Trait.EXTRA))


def _with_data(hours: Hourly) -> Hourly:
    if not hours.timeline:
        raise UpstreamError(NO_DATA)
    return hours


def parse_months(document: parser.Json) -> Months:
    by_month = groupby(parser.days(document, DAILY_NAMES), lambda day: day.date.replace(day=1))
    months = [month_of(list(days)) for _, days in by_month]
    if not any(month.days for month in months):
        raise UpstreamError(NO_DATA)
    return Months(months=months)


def _fetch(
    place: Location,
    first: date,
    last: date,
    blocks: dict[str, parser.Names],
    parse: Callable[[parser.Json], T],
) -> T:
    first, last = max(first, HISTORY_BEGINS), min(last, datetime.now(UTC).date())
    days = (last - first).days + 1
    return open_meteo.fetch(
        SERVICE,
        "/archive",
        [place],
        parse,
        blocks=blocks,
        days=days,
        params={"start_date": first.isoformat(), "end_date": last.isoformat()},
        # Years of data weigh as much as a hundred forecasts, and must not crowd those out.
        priority=budget.COSTLY if days > COSTLY_FROM_DAYS else budget.LIVE,
    )[0]


# Each is asked for a DateRange.
HOURS_SOURCE = Source(open_meteo.PROVIDER, open_meteo.CREDIT, fetch_hours)
EXTRAS_SOURCE = Source(open_meteo.PROVIDER, open_meteo.CREDIT, fetch_extras)
MONTHS_SOURCE = Source(open_meteo.PROVIDER, open_meteo.CREDIT, fetch_months)
