"""The hourly, daily, monthly and total rows of an answer, as dicts and as text tables.

A row's field is filled with the variable or the figure that has the same name, and a value that is
not known is left out. Rows are plain dicts, because building models took a seventh of a call. Their
types give the published schemas, and the tests hold every answer to those.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from datetime import date
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, NotRequired, Required, cast
from zoneinfo import ZoneInfo

from typing_extensions import TypedDict  # Before Python 3.12, pydantic takes no other.

from tools.weather.answers import wording
from tools.weather.answers.envelope import Units
from tools.weather.answers.wording import Row
from tools.weather.domain import almanac, clock, seasons
from tools.weather.domain.aggregates import Aggregate, Totals
from tools.weather.domain.clock import HOUR
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Month
from tools.weather.domain.seasons import DEGREE_DAYS
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.units import PLAIN, System, compass
from tools.weather.domain.variables import EXTRAS, VARIABLES

Confidence = Literal["high", "medium", "low"]

_CONFIDENCES: tuple[Confidence, ...] = ("high", "medium", "low")
# The largest ensemble spread, in °C, for high and for medium confidence.
_CONFIDENT_UP_TO = (1.5, 3.0)

# The fields that `include` can add to an hour, and to the totals of a longer time.
INCLUDED_VARIABLES = [*EXTRAS, "temperature_spread"]
INCLUDED_FIGURES = [
    *(figure for name in EXTRAS for figure in VARIABLES[name].figures),
    *("temperature_vs_normal", "precipitation_normal", "temperature_spread", "confidence"),
    *DEGREE_DAYS,
]

if TYPE_CHECKING:  # A type checker cannot read fields from a table.
    IncludedVariables = TypedDict("IncludedVariables", {})  # noqa: UP013
    IncludedFigures = TypedDict("IncludedFigures", {})  # noqa: UP013
else:
    _variables = dict.fromkeys(INCLUDED_VARIABLES, float)
    _figures = dict.fromkeys(INCLUDED_FIGURES, float) | {"confidence": Confidence}
    IncludedVariables = TypedDict("IncludedVariables", _variables, total=False)
    IncludedFigures = TypedDict("IncludedFigures", _figures, total=False)


class HourRow(TypedDict, total=False):
    time: Required[str]
    period_hours: int
    temperature: float
    apparent_temperature: float
    conditions: str
    precipitation: float
    precipitation_probability: float
    snowfall: float
    wind_speed: float
    wind_gusts: float
    wind_direction: float
    uv_index: float


class ExtendedHourRow(HourRow, IncludedVariables):
    """An hour of a tool that takes `include`."""


class FigureRow(TypedDict, total=False):
    """The totals and extremes of a day, or of any other interval."""

    temperature_min: float
    temperature_max: float
    conditions: str
    condition_code: str
    precipitation: float
    precipitation_probability: float
    snowfall: float
    wind_speed_max: float
    wind_gusts_max: float
    wind_direction: float
    uv_index_max: float
    incomplete: bool


class Dated(TypedDict):
    date: str
    weekday: str


class SunTimes(TypedDict, total=False):
    sunrise: str
    sunset: str
    daylight: Literal["polar_night", "midnight_sun"]


class DayRow(Dated, FigureRow, SunTimes):
    pass


class ExtendedDayRow(DayRow, IncludedFigures):
    """A day of a tool that takes `include`."""


class Spanned(TypedDict):
    start: str
    end: str  # The end is excluded.


class TotalsRow(Spanned, FigureRow, IncludedFigures):
    apparent_temperature_min: NotRequired[float]
    apparent_temperature_max: NotRequired[float]
    wet_days: NotRequired[float]


class SeasonFigures(TypedDict, total=False):
    """What the totals of the past, and its months, have besides."""

    temperature_mean: float
    temperature_min_date: str
    temperature_max_date: str
    precipitation_percent_of_normal: float


class PastTotalsRow(TotalsRow, SeasonFigures):
    pass


class MonthRow(TypedDict, total=False):
    month: Required[str]
    temperature_min: float
    temperature_max: float
    typical_low: float
    typical_high: float
    precipitation: float
    snowfall: float
    wet_days: float
    frost_days: float
    incomplete: bool


_HOUR_FIELDS = [*HourRow.__annotations__, *INCLUDED_VARIABLES]
FIGURE_FIELDS = [*FigureRow.__annotations__, "temperature_mean", *INCLUDED_FIGURES]
_TOTALS_FIELDS = list(PastTotalsRow.__annotations__)
_NOT_ALWAYS = {"temperature_mean", *INCLUDED_FIGURES}
_ORDINARY = set(HourRow.__annotations__)


def known(fields: Mapping[str, Any]) -> Any:
    """A row of those fields that have a value."""
    return {name: value for name, value in fields.items() if value is not None}


def hours(steps: Timeline, place: Location, system: System) -> list[HourRow]:
    zone = place.zone
    columns: dict[str, Sequence[object]] = {
        "time": [clock.hour_label(start, zone) for start in steps.starts]
    }
    if steps.has_long_steps:
        columns["period_hours"] = [each // HOUR if each > HOUR else None for each in steps.seconds]
    for name in _HOUR_FIELDS:
        if name in steps.columns:
            columns[name] = system.unit_of(name).column(steps.columns[name])
        elif name == "conditions":
            columns[name] = list(map(wording.condition, steps.conditions))
    rows: list[Any] = [dict(zip(columns, row)) for row in zip(*columns.values())]  # noqa: B905
    return list(map(known, rows)) if any(None in each for each in columns.values()) else rows


def figures(summed: Totals, system: System, names: Sequence[str] = FIGURE_FIELDS) -> FigureRow:
    found = summed.figures
    row: dict[str, Any] = system.converted({name: found[name] for name in names if name in found})
    if summed.condition:
        row["conditions"] = wording.prevailing(summed.condition)
        row["condition_code"] = summed.condition.main
    if summed.incomplete:
        row["incomplete"] = True
    if "temperature_spread" in row:
        row["confidence"] = confidence(found["temperature_spread"])
    return cast(FigureRow, row)


def confidence(spread: float) -> Confidence:
    return _CONFIDENCES[bisect_left(_CONFIDENT_UP_TO, round(spread, 1))]


def day(
    when: date, summed: Totals, place: Location, system: System, *, with_sun: bool = True
) -> DayRow:
    sun: SunTimes = sun_times(place, when) if with_sun else {}
    return {**dated(when), **figures(summed, system), **sun}


def dated(when: date) -> Dated:
    return {"date": when.isoformat(), "weekday": wording.weekday(when)}


def sun_times(place: Location, when: date) -> SunTimes:
    """The result is shared, so it must not be changed."""
    return _sun_times(place.latitude, place.longitude, place.zone, when)


@lru_cache(6000)  # It takes 3 MB.
def _sun_times(latitude: float, longitude: float, zone: ZoneInfo, when: date) -> SunTimes:
    light, times = almanac.daylight_at(latitude, longitude, zone, when), SunTimes()
    if light.sunrise:
        times["sunrise"] = clock.iso(light.sunrise, zone)
    if light.sunset:
        times["sunset"] = clock.iso(light.sunset, zone)
    if light.polar:
        times["daylight"] = light.polar
    return times


def totals(aggregate: Aggregate, system: System) -> TotalsRow:
    start, end = (clock.hour_label(instant, aggregate.asked.zone) for instant in aggregate.span)
    # No one condition describes many days.
    summed = aggregate.totals._replace(condition=None) if aggregate.is_long else aggregate.totals
    row = cast(TotalsRow, {"start": start, "end": end, **figures(summed, system, _TOTALS_FIELDS)})
    if aggregate.is_long:
        row["wet_days"] = aggregate.wet_days
    return row


def past_totals(aggregate: Aggregate, system: System) -> PastTotalsRow:
    dates = as_iso(seasons.dates_of_extremes(aggregate))
    return cast(PastTotalsRow, {**totals(aggregate, system), **dates})


def as_iso(dates: Mapping[str, date]) -> dict[str, str]:
    return {name: day.isoformat() for name, day in dates.items()}


def month(name: str, month: Month, system: System, *, incomplete: bool) -> MonthRow:
    fields = {
        "month": name,
        "temperature_min": system.temperature(month.temperature_min),
        "temperature_max": system.temperature(month.temperature_max),
        "typical_low": system.temperature(month.typical_low),
        "typical_high": system.temperature(month.typical_high),
        "precipitation": system.precipitation(month.precipitation),
        "snowfall": system.snowfall(month.snowfall),
        "wet_days": PLAIN(month.wet_days),
        "frost_days": PLAIN(month.frost_days),
        "incomplete": incomplete or None,
    }
    return cast(MonthRow, known(fields))


def monthly_table(months: Sequence[MonthRow], units: Units) -> str:
    headings = {
        "month": "Month",
        "typical_low": f"Mean low {units.temperature}",
        "typical_high": "Mean high",
        "temperature_mean": "Mean",
        "temperature_min": "Lowest",
        "temperature_min_date": "Lowest on",
        "temperature_max": "Highest",
        "temperature_max_date": "Highest on",
        "precipitation": f"Precip. {units.precipitation}",
        "snowfall": f"Snow {units.snowfall}",
        "wet_days": "Wet days",
        "frost_days": "Frost days",
        **_included_headings(units, frozenset().union(*months)),
        "precipitation_percent_of_normal": "% of normal",
        "incomplete": "Incomplete",
    }
    return wording.table(months, headings)


def hourly_table(hours: Sequence[HourRow], units: Units) -> str:
    if not hours:
        return ""
    headings = dict(_hour_headings(units))
    if len(hours) > 1:
        headings["conditions"] += ' (" as above)'
    for name in ("snowfall", "uv_index"):
        if not any(each.get(name) for each in hours):
            del headings[name]
    return wording.table(
        hours,
        headings,
        time=short_times([each["time"] for each in hours]),
        conditions=_with_dittos([each.get("conditions") for each in hours]),
        wind_direction=compass_points(hours),
    )


def daily_table(days: Sequence[DayRow], units: Units) -> str:
    sun_headings = {"sunrise": "Sunrise", "sunset": "Sunset", "daylight": "Daylight"}
    return wording.table(
        days,
        {"date": "Day"} | figure_headings(days, units) | sun_headings,
        date=short_dates(days),
        wind_direction=compass_points(days),
        sunrise=[wording.time_in(each.get("sunrise")) for each in days],
        sunset=[wording.time_in(each.get("sunset")) for each in days],
        daylight=[each.get("daylight", "").replace("_", " ") for each in days],
    )


def as_a_line(title: str, row: Row, units: Units) -> str:
    """A single day, or the totals, which is shorter as a line than as a table."""
    parts = {
        "{}": row.get("conditions"),
        f"low {{}}{units.temperature}": row.get("temperature_min"),
        "high {}": row.get("temperature_max"),
        "mean {}": row.get("temperature_mean"),
        "feels like {} at the least": row.get("apparent_temperature_min"),
        "{} at the most": row.get("apparent_temperature_max"),
        f"{{}} {units.precipitation}": row.get("precipitation"),
        "chance {}%": row.get("precipitation_probability"),
        f"snow {{}} {units.snowfall}": row.get("snowfall") or None,
        f"wind {{}} {units.wind_speed}": row.get("wind_speed_max"),
        "gusts {}": row.get("wind_gusts_max"),
        "UV {}": row.get("uv_index_max"),
        "sunrise {}": wording.time_in(row.get("sunrise")),
        "sunset {}": wording.time_in(row.get("sunset")),
        "with {}": row.get("daylight", "").replace("_", " ") or None,
    }
    return f"{title}{' (incomplete)' if 'incomplete' in row else ''}: {wording.filled_in(parts)}."


def figure_headings(rows: Sequence[Row], units: Units) -> dict[str, str]:
    return dict(_figure_headings(units, frozenset().union(*rows) & _NOT_ALWAYS))


def short_times(times: Sequence[str]) -> list[str]:
    """Shorten ISO times for a table.

    Only each day's first row has the date. The UTC offset is shown only if it changes.
    """
    end = None if len({each[16:] for each in times}) > 1 else 16
    return [
        each[11:end] if each[:10] == before[:10] else each[:end].replace("T", " ")
        for before, each in zip(["", *times], times, strict=False)
    ]


def short_dates(days: Sequence[Dated]) -> list[str]:
    return [f"{each['weekday'][:3]} {each['date']}" for each in days]


def compass_points(rows: Sequence[Row]) -> list[str | None]:
    directions = [row.get("wind_direction") for row in rows]
    return [None if degrees is None else compass(degrees) for degrees in directions]


@lru_cache(256)
def _hour_headings(units: Units) -> Mapping[str, str]:
    return {
        "time": "Time",
        "period_hours": "Hours covered",
        "conditions": "Conditions",
        "temperature": units.temperature,
        "apparent_temperature": "Feels",
        "precipitation": f"Precip. {units.precipitation}",
        "precipitation_probability": "Chance %",
        "snowfall": f"Snow {units.snowfall}",
        "wind_speed": f"Wind {units.wind_speed}",
        "wind_gusts": "Gusts",
        "wind_direction": "From",
        "uv_index": "UV",
        **{name: _heading(name, unit) for name, unit in units if unit and name not in _ORDINARY},
    }


@lru_cache(256)
def _figure_headings(units: Units, included: frozenset[str]) -> Mapping[str, str]:
    return {
        "conditions": "Conditions",
        "temperature_min": f"Min {units.temperature}",
        "temperature_max": "Max",
        **({"temperature_mean": "Mean"} if "temperature_mean" in included else {}),
        "precipitation": f"Precip. {units.precipitation}",
        "precipitation_probability": "Chance %",
        "snowfall": f"Snow {units.snowfall}",
        "wind_speed_max": f"Wind {units.wind_speed}",
        "wind_gusts_max": "Gusts",
        "wind_direction": "From",
        "uv_index_max": "UV",
        **_included_headings(units, included),
        "incomplete": "Incomplete",
    }


def _included_headings(units: Units, fields: frozenset[str]) -> dict[str, str]:
    return {
        name: _heading(name, next((unit for each, unit in units if name.startswith(each)), None))
        for name in INCLUDED_FIGURES
        if name in fields
    }


def _heading(name: str, unit: str | None) -> str:
    return wording.sentences(name.replace("_", " ").capitalize(), unit or "")


def _with_dittos(cells: Sequence[str | None]) -> list[str | None]:
    pairs = zip([None, *cells], cells, strict=False)
    return ['"' if cell and cell == above else cell for above, cell in pairs]
