"""Fetches past weather from Open-Meteo's archive."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from typing import Any

from tools.weather.domain.asked_time import HISTORY_BEGINS
from tools.weather.domain.climate import MONTHLY_VARIABLES, monthly_totals
from tools.weather.domain.dates import DateRange
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Hourly, Month, Months
from tools.weather.domain.variables import Trait
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.open_meteo import parser
from weathermcp.family.datasets import Source, Wanted
from weathermcp.family.upstream import COSTLY, LIVE, Service, UpstreamError, declare

_MARGIN = timedelta(days=1)
COSTLY_FROM_DAYS = 366 + 2 * _MARGIN.days
# The archive lags behind the present. A reply of nulls raises this error, so that it is not cached
# for weeks, but does not count as an outage.
NO_DATA = "it has no data for those dates yet"

# Where the archive differs from the forecast service. None is for a variable that it lacks.
VARIABLE_NAMES = {
    "soil_temperature": "soil_temperature_0_to_7cm",
    "visibility": None,
    "freezing_level": None,
}

_HOURS = parser.names(Trait.PAST, VARIABLE_NAMES)
_EXTRAS = parser.names(Trait.EXTRA, VARIABLE_NAMES)
_FOR_MONTHS = {theirs: ours for theirs, ours in _HOURS.items() if ours in MONTHLY_VARIABLES}
_PROBED_DAY = {"start_date": "2020-01-01", "end_date": "2020-01-01"}

URL = open_meteo.declare_url("OPEN_METEO_ARCHIVE_URL", "archive-api")

SERVICE: Service = declare(
    Service(
        name="open_meteo_archive",
        title="Open-Meteo archive",
        serves=("past weather and climate",),
        url_setting=URL.name,
        simulator="tools.weather.sources.open_meteo.simulator.archive",
        probe=lambda: open_meteo.probe(SERVICE, "/archive", "temperature_2m", _PROBED_DAY),
        quota=open_meteo.quota,
    )
)


def fetch_hours(wanted: Wanted[Location, Hourly]) -> Hourly:
    return _fetch(wanted, _HOURS, wanted.variant)


def fetch_extras(wanted: Wanted[Location, Hourly]) -> Hourly:
    return _fetch(wanted, _EXTRAS, wanted.variant)


def fetch_months(wanted: Wanted[Location, Months]) -> Months:
    summed: list[Month] = []
    for dates in _decades(wanted.variant):
        hours = _fetch(wanted, _FOR_MONTHS, dates)
        summed += monthly_totals(hours.timeline, dates, wanted.subject.zone)
    if all(month.typical_low is None for month in summed):
        raise UpstreamError(NO_DATA)
    return Months(months=summed, has_local_days=True)


def _decades(dates: DateRange) -> list[DateRange]:
    """Split the dates into tens of years, as the hours of thirty are too large for one reply.

    The oldest part is the short one, since a short part at the end might have no data yet.
    """
    return [
        DateRange(max(dates.first, date(year - 9, 1, 1)), min(dates.last, date(year, 12, 31)))
        for year in reversed(range(dates.last.year, dates.first.year - 1, -10))
    ]


def _parse(document: parser.Json, names: parser.Names) -> Hourly:
    hours = parser.hourly(document, names)
    if not hours.timeline:
        raise UpstreamError(NO_DATA)
    return hours


def _fetch(wanted: Wanted[Location, Any], names: parser.Names, dates: DateRange) -> Hourly:
    """Fetch the hours of those dates, and of one day on either side.

    Days are summed here from those hours. The archive's daily values keep today's UTC offset all
    year round, and their amounts run from 23:00 to 23:00.
    """
    first = max(dates.first - _MARGIN, HISTORY_BEGINS)
    last = min(dates.last + _MARGIN, datetime.now(UTC).date())
    days = (last - first).days + 1
    # A request for years of data costs as much quota as a hundred forecasts, so it gets a lower
    # priority.
    priority = COSTLY if days > COSTLY_FROM_DAYS else LIVE
    return open_meteo.fetch(
        SERVICE,
        "/archive",
        [wanted.subject],
        lambda document: _parse(document, names),
        blocks={"hourly": names},
        days=days,
        params={"start_date": first.isoformat(), "end_date": last.isoformat()},
        priority=replace(priority, queue_timeout=wanted.priority.queue_timeout),
    )[0]


_CREDIT = (
    "Generated using Copernicus Climate Change Service information (ERA5); ECMWF; "
    + open_meteo.CREDIT
)
# The variant of each of these sources is a DateRange.
HOURS_SOURCE = Source(open_meteo.PROVIDER, _CREDIT, fetch_hours)
EXTRAS_SOURCE = Source(open_meteo.PROVIDER, _CREDIT, fetch_extras)
MONTHS_SOURCE = Source(open_meteo.PROVIDER, _CREDIT, fetch_months)
