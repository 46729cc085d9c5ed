"""The last ten full years, from which all that is typical or normal comes."""

from contextlib import suppress
from datetime import UTC, date, datetime

from tools.weather.datasets import catalogue
from tools.weather.domain.dates import DateRange
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Months
from weathermcp.datasets import cache
from weathermcp.datasets.cache import Served
from weathermcp.family import Call, Unavailable

YEARS = 10


def years() -> DateRange:
    """One costly fetch holds them all."""
    last_year = datetime.now(UTC).year - 1
    return DateRange(date(last_year - YEARS + 1, 1, 1), date(last_year, 12, 31))


def with_frosts(place: Location, call: Call) -> Served[Months]:
    """While the archive is down, months that were stored without their frosts still serve."""
    served = cache.get(catalogue.CLIMATE, place, call, years())
    if all(month.frost_days is None for month in served.data.months):
        with suppress(Unavailable):
            return cache.get(catalogue.FROSTS, place, call, years())
    return served
