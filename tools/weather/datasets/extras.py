"""Adds what `include` asks for to a timeline. What cannot be had is left out, and fails nothing."""

from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from tools.weather.datasets import catalogue
from tools.weather.datasets.storing import R, WeatherDataset
from tools.weather.domain import digest, merging, months
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.dates import DateRange
from tools.weather.domain.location import Location
from tools.weather.domain.normals import TypicalYear
from tools.weather.domain.readings import Hourly
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.variables import EXTRAS
from weathermcp.datasets import cache
from weathermcp.datasets.cache import Served
from weathermcp.family import Call, Unavailable
from weathermcp.family.upstream import seconds_left

CLIMATE_YEARS = 10
SECONDS_FOR_AN_EXTRA = 2.0  # With less of the call's time left, none is asked for.
# Typical weather weighs as much as forty forecasts, so a day or two past the end do not fetch it.
TYPICAL_FROM_DAYS_BEYOND = 3


class Extended(NamedTuple):
    """A timeline with all that was asked for beside it, as far as it could be had."""

    timeline: Timeline
    include: tuple[str, ...] = ()
    typical_year: TypicalYear | None = None
    stale_age: float | None = None  # Of the oldest extra, if that is stale.
    refusals: Sequence[str] = ()  # Of extras that the key's share did not stretch to.


def for_forecast(
    timeline: Timeline, place: Location, asked: AskedTime, include: tuple[str, ...], call: Call
) -> Extended:
    # The fallback's forecast holds some extras already.
    held = timeline.columns.keys() & EXTRAS
    if unwanted := held - set(include):
        columns = timeline.columns
        timeline = timeline.with_columns({n: columns[n] for n in columns if n not in unwanted})
    timeline = digest.needed(timeline, asked)
    used = []
    refusals: list[str] = []
    for dataset, names in (
        (
            catalogue.FORECAST_EXTRAS,
            [name for name in include if name in EXTRAS and name not in held],
        ),
        (catalogue.SPREAD, ["temperature_spread"] if "confidence" in include else []),
    ):
        if names and (served := optional(dataset, place, call, refusals=refusals)):
            timeline = merging.with_columns_of(served.data.timeline, names, timeline)
            used.append(served)
    goes_beyond = asked.beyond and (asked.beyond.last - asked.beyond.first).days + 1
    wants_typical = "normal" in include or (goes_beyond or 0) >= TYPICAL_FROM_DAYS_BEYOND
    year = typical_year(place, call, refusals) if wants_typical else None
    return Extended(timeline, include, year, stale_age(used), refusals)


def climate_years() -> DateRange:
    """The last ten full years, from which all that is typical or normal comes."""
    last_year = datetime.now(UTC).year - 1
    return DateRange(date(last_year - CLIMATE_YEARS + 1, 1, 1), date(last_year, 12, 31))


def typical_year(place: Location, call: Call, refusals: list[str]) -> TypicalYear | None:
    served = optional(catalogue.CLIMATE, place, call, climate_years(), refusals=refusals)
    year = months.typical_year(served.data.months) if served else {}
    return year if len(year) == 12 else None


def optional(
    dataset: WeatherDataset[R],
    place: Location,
    call: Call,
    variant: Any = "",
    *,
    refusals: list[str] | None = None,
) -> Served[R] | None:
    """If the key's share is why it cannot be had, `refusals` gets the words for that."""
    if seconds_left() > SECONDS_FOR_AN_EXTRA:
        try:
            return cache.get(dataset, place, call, variant)
        except Unavailable as error:
            if refusals is not None and isinstance(error, cache.Rationed):
                refusals.append(str(error))
    return None


def stale_age(used: list[Served[Hourly]]) -> float | None:
    return max((served.age for served in used if served.is_stale), default=None)
