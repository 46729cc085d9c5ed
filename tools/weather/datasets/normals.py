"""Gets a place's last ten years, from which all that is typical or normal comes.

Ten whole years cost as much of the quota as thirty forecasts. So only the months that a question
needs are fetched, and a place uses what is stored for a neighbour at the same height.
"""

import math
from collections.abc import Collection
from datetime import UTC, date, datetime
from functools import cache

from tools.weather.datasets.catalogue import CLIMATE, PAST_DAYS
from tools.weather.domain.climate import ALL_MONTHS, ClimatePeriod
from tools.weather.domain.dates import DateRange
from tools.weather.domain.geometry import km_as_degrees
from tools.weather.domain.location import Location, height_of
from tools.weather.domain.readings import Months
from tools.weather.models import Place
from weathermcp.family import Call, Unavailable
from weathermcp.family.datasets import Served
from weathermcp.family.storage import with_db_fallback
from weathermcp.family.upstream import LIVE, Priority

CLIMATE_YEARS = 10
# For more months than this, whole years cost little more, and then serve every later question.
MOST_SINGLE_MONTHS = 7
NEIGHBOUR_KM = 5  # About half the width of the archive's cells.
NEIGHBOUR_HEIGHT_M = 50  # That changes the temperature by a third of a degree.


def get(
    place: Location, call: Call, months: Collection[int] = ALL_MONTHS, priority: Priority = LIVE
) -> Served[Months]:
    """At least the months with those numbers, of each year. Raises Unavailable."""
    last_year = datetime.now(UTC).year - 1
    years = DateRange(date(last_year - CLIMATE_YEARS + 1, 1, 1), date(last_year, 12, 31))
    period = ClimatePeriod(
        years, frozenset(months) if len(months) <= MOST_SINGLE_MONTHS else ALL_MONTHS
    )
    if not CLIMATE.peek(place, period):
        place, period = _already_stored(place, period, call, priority) or (place, period)
    return CLIMATE.get(place, call, period, priority=priority)


def _already_stored(
    place: Location, wanted: ClimatePeriod, call: Call, priority: Priority
) -> tuple[Location, ClimatePeriod] | None:
    """The place and period of a row that has the wanted months: its own, or a neighbour's."""

    @cache
    def height() -> float:
        """The archive names the height that it assumes in any reply, and one day costs one call."""
        if (given := height_of(place)) is not None:
            return given
        day = DateRange(wanted.years.first, wanted.years.first)
        try:
            return PAST_DAYS.get(place, call, day, priority=priority).data.elevation or 0
        except Unavailable:
            return math.inf if place.elevation_m is None else place.elevation_m

    nearby = with_db_fallback(lambda: _rows_nearby(place, wanted), fallback=lambda: None)
    for other, period in nearby or ():
        if other.id == place.id:
            return place, period
        served = CLIMATE.stored(other, period)
        theirs = served.data.elevation if served and not served.is_stale else None
        if theirs is not None and abs(theirs - height()) <= NEIGHBOUR_HEIGHT_M:
            return other, period
    return None


def _rows_nearby(place: Location, wanted: ClimatePeriod) -> list[tuple[Location, ClimatePeriod]]:
    """The rows that have the wanted months, with the place's own first and then the nearest."""
    tall, wide = km_as_degrees(NEIGHBOUR_KM, place.latitude)
    places = Place.objects.in_this_mode().filter(
        latitude__range=(place.latitude - tall, place.latitude + tall),
        longitude__range=(place.longitude - wide, place.longitude + wide),
    )
    by_id = {each.identifier: each.location for each in places}
    rows = CLIMATE.rows().filter(
        subject__in=places.values("identifier"), variant__startswith=str(wanted.years)
    )
    found = [
        (other, period)
        for subject, variant in rows.values_list("subject", "variant")
        if (other := by_id.get(subject))
        and place.km_from(other) <= NEIGHBOUR_KM
        and (period := ClimatePeriod.parse(variant)).months >= wanted.months
    ]
    return sorted(found, key=lambda row: (row[0].id != place.id, place.km_from(row[0])))
