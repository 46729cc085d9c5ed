"""Open-Meteo's archive of past weather."""

from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from itertools import groupby
from statistics import fmean
from typing import TypeVar

from tools.weather.domain.location import Location
from tools.weather.domain.readings import Day, Month, Months, Series
from tools.weather.domain.totals import combined
from tools.weather.sources.open_meteo import client as open_meteo
from weathermcp.upstream import budget
from weathermcp.upstream.errors import UpstreamError
from weathermcp.upstream.services import Service, declare

T = TypeVar("T")

EARLIEST = date(1940, 1, 1)
WET_DAY_MM = 1.0
COSTLY_FROM_DAYS = 366
# No outage, since the archive can lag. But a reply of nulls must not be kept for weeks.
NO_DATA = "it has no data for those dates yet"

HOURLY_NAMES = {
    theirs: ours
    for theirs, ours in open_meteo.PERIOD_NAMES.items()
    if ours not in ("precipitation_probability", "uv_index")
}
DAILY_NAMES = {
    "temperature_2m_min": "low",
    "temperature_2m_max": "high",
    "precipitation_sum": "precipitation",
    "snowfall_sum": "snowfall",
}
_PROBED_DAY = {"start_date": "2020-01-01", "end_date": "2020-01-01"}

SERVICE: Service = declare(
    Service(
        name="open_meteo_archive",
        title="Open-Meteo archive",
        url_setting="OPEN_METEO_ARCHIVE_URL",
        simulator="tools.weather.sources.open_meteo.simulator.archive",
        probe=lambda: open_meteo.probe(SERVICE, "/archive", "temperature_2m", _PROBED_DAY),
        quota=open_meteo.quota,
    )
)


def fetch_hours(place: Location, first: date, last: date) -> Series:
    """Hours and not days, since the archive's days keep today's UTC offset all year round."""
    margin = timedelta(days=1)
    return _fetch(place, first - margin, last + margin, {"hourly": HOURLY_NAMES}, parse_hours)


def fetch_months(place: Location, first: date, last: date) -> Months:
    return _fetch(place, first, last, {"daily": DAILY_NAMES}, parse_months)


def parse_hours(document: open_meteo.Json) -> Series:
    if not (periods := open_meteo.periods(document)):
        raise UpstreamError(NO_DATA)
    return Series(provider="open-meteo", periods=periods)


def parse_months(document: open_meteo.Json) -> Months:
    by_month = groupby(open_meteo.days(document, DAILY_NAMES), lambda day: day.date.replace(day=1))
    months = [_month(list(days)) for _, days in by_month]
    if not any(month.days for month in months):
        raise UpstreamError(NO_DATA)
    return Months(provider="open-meteo", months=months)


def _fetch(
    place: Location,
    first: date,
    last: date,
    blocks: dict[str, open_meteo.Names],
    parse: Callable[[open_meteo.Json], T],
) -> T:
    first, last = max(first, EARLIEST), min(last, datetime.now(UTC).date())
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


def _month(days: list[Day]) -> Month:
    def of(combine: Callable[[list[float]], float], name: str) -> float | None:
        return combined(combine, (day.values.get(name) for day in days))

    wet_days = of(lambda amounts: sum(amount >= WET_DAY_MM for amount in amounts), "precipitation")
    return Month(
        year=days[0].date.year,
        month=days[0].date.month,
        days=sum({"low", "high", "precipitation"} <= day.values.keys() for day in days),
        temperature_min=of(min, "low"),
        temperature_max=of(max, "high"),
        typical_low=of(fmean, "low"),
        typical_high=of(fmean, "high"),
        precipitation=of(sum, "precipitation"),
        snowfall=of(sum, "snowfall"),
        wet_days=wet_days,
    )
