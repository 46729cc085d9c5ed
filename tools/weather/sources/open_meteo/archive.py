"""Fetches past weather from Open-Meteo's archive."""

from collections.abc import Sequence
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
    return _fetch(wanted, _HOURS, [wanted.variant])[0]


def fetch_extras(wanted: Wanted[Location, Hourly]) -> Hourly:
    return _fetch(wanted, _EXTRAS, [wanted.variant])[0]


def fetch_months(wanted: Wanted[Location, Months]) -> Months:
    return _months(wanted, [[dates] for dates in _decades(wanted.variant)])


def fetch_climate(wanted: Wanted[Location, Months]) -> Months:
    return _months(wanted, [wanted.variant.ranges])


def _months(wanted: Wanted[Location, Months], requests: Sequence[Sequence[DateRange]]) -> Months:
    summed: list[Month] = []
    for ranges in requests:
        for dates, hours in zip(ranges, _fetch(wanted, _FOR_MONTHS, ranges), strict=True):
            summed += monthly_totals(hours.timeline, dates, wanted.subject.zone)
    if all(month.typical_low is None for month in summed):
        raise UpstreamError(NO_DATA)
    return Months(months=summed, has_local_days=True, elevation=hours.elevation or 0)


def _decades(dates: DateRange) -> list[DateRange]:
    """Split the dates into tens of years, as the hours of thirty are too large for one reply.

    The oldest part is the short one, since a short part at the end might have no data yet.
    """
    return [
        DateRange(max(dates.first, date(year - 9, 1, 1)), min(dates.last, date(year, 12, 31)))
        for year in reversed(range(dates.last.year, dates.first.year - 1, -10))
    ]


def _fetch(
    wanted: Wanted[Location, Any], names: parser.Names, ranges: Sequence[DateRange]
) -> list[Hourly]:
    """Fetch the hours of each range of dates, and of one day on either side, in one request.

    Days are summed here from those hours. The archive's daily values keep today's UTC offset all
    year round, and their amounts run from 23:00 to 23:00.
    """
    firsts = [max(dates.first - _MARGIN, HISTORY_BEGINS) for dates in ranges]
    lasts = [min(dates.last + _MARGIN, datetime.now(UTC).date()) for dates in ranges]
    days = [(last - first).days + 1 for first, last in zip(firsts, lasts, strict=True)]
    # A request for years of data costs as much quota as many forecasts, so it has a lower priority.
    priority = COSTLY if sum(days) > COSTLY_FROM_DAYS else LIVE
    found = open_meteo.fetch(
        SERVICE,
        "/archive",
        [wanted.subject] * len(ranges),  # Open-Meteo pairs each place with its own dates.
        lambda document: parser.hourly(document, names),
        blocks={"hourly": names},
        days=max(days),
        params={"start_date": ",".join(map(str, firsts)), "end_date": ",".join(map(str, lasts))},
        priority=replace(priority, queue_timeout=wanted.priority.queue_timeout),
    )
    if not any(hours.timeline for hours in found):
        raise UpstreamError(NO_DATA)
    return found


_CREDIT = (
    "Generated using Copernicus Climate Change Service information (ERA5); ECMWF; "
    + open_meteo.CREDIT
)
# The variant of each of these sources is a DateRange, and that of the last a ClimatePeriod.
HOURS_SOURCE = Source(open_meteo.PROVIDER, _CREDIT, fetch_hours)
EXTRAS_SOURCE = Source(open_meteo.PROVIDER, _CREDIT, fetch_extras)
MONTHS_SOURCE = Source(open_meteo.PROVIDER, _CREDIT, fetch_months)
CLIMATE_SOURCE = Source(open_meteo.PROVIDER, _CREDIT, fetch_climate)
