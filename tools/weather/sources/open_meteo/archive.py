"""Open-Meteo's archive of past weather."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from tools.weather.domain.asked_time import HISTORY_BEGINS
from tools.weather.domain.climate import MONTHLY_VARIABLES, monthly_totals
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Hourly, Months
from tools.weather.domain.variables import VARIABLES, Trait
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.open_meteo import parser
from weathermcp.family.datasets import Source, Wanted
from weathermcp.family.upstream import Service, UpstreamError, declare
from weathermcp.upstream import budget

_MARGIN = timedelta(days=1)
COSTLY_FROM_DAYS = 366 + 2 * _MARGIN.days
# A reply of nulls is an error, so that it is not stored for weeks, but no outage: the archive lags.
NO_DATA = "it has no data for those dates yet"

_FOR_MONTHS = {VARIABLES[name].open_meteo: name for name in MONTHLY_VARIABLES}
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
    return _fetch(wanted, parser.names(Trait.PAST), parse_hours)


def fetch_extras(wanted: Wanted[Location, Hourly]) -> Hourly:
    names = {its: ours for its, ours in parser.names(Trait.EXTRA).items() if ours not in _LACKING}
    return _fetch(wanted, names | {_SOIL: "soil_temperature"}, parse_extras)


def fetch_months(wanted: Wanted[Location, Months]) -> Months:
    place, dates = wanted.subject, wanted.variant
    hours = _fetch(wanted, _FOR_MONTHS, parse_hours)
    summed = monthly_totals(hours.timeline, dates, place.zone)
    if all(month.typical_low is None for month in summed):
        raise UpstreamError(NO_DATA)
    return Months(months=summed, has_local_days=True)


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


def _fetch(
    wanted: Wanted[Location, Any], names: parser.Names, parse: Callable[[parser.Json], Hourly]
) -> Hourly:
    """The hours of those dates, and of a day on either side.

    The archive's own days will not do: they keep today's UTC offset all year round, and their
    amounts run from 23:00 to 23:00.
    """
    place, dates = wanted.subject, wanted.variant
    first = max(dates.first - _MARGIN, HISTORY_BEGINS)
    last = min(dates.last + _MARGIN, datetime.now(UTC).date())
    days = (last - first).days + 1
    # Years of data weigh as much as a hundred forecasts, and must not crowd those out.
    priority = budget.COSTLY if days > COSTLY_FROM_DAYS else budget.LIVE
    return open_meteo.fetch(
        SERVICE,
        "/archive",
        [place],
        parse,
        blocks={"hourly": names},
        days=days,
        params={"start_date": first.isoformat(), "end_date": last.isoformat()},
        priority=replace(priority, patience=wanted.priority.patience),
    )[0]


_CREDIT = (
    "Generated using Copernicus Climate Change Service information (ERA5); ECMWF; "
    + open_meteo.CREDIT
)
# Each is asked for a DateRange.
HOURS_SOURCE = Source(open_meteo.PROVIDER, _CREDIT, fetch_hours)
EXTRAS_SOURCE = Source(open_meteo.PROVIDER, _CREDIT, fetch_extras)
MONTHS_SOURCE = Source(open_meteo.PROVIDER, _CREDIT, fetch_months)
