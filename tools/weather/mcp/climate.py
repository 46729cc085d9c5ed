import calendar
from collections.abc import Callable, Iterator
from datetime import UTC, date, datetime
from statistics import fmean

from pydantic import Field

from tools.weather.answers import summaries, wording
from tools.weather.answers.base import PlaceAnswer, Units, frame
from tools.weather.answers.months import MonthRow, month_row, months_as_text
from tools.weather.datasets import cache, catalogue
from tools.weather.domain import dates
from tools.weather.domain.readings import Month
from tools.weather.domain.totals import combined
from tools.weather.domain.units import PLAIN, System
from tools.weather.mcp.arguments import WEATHER, AtPlace, Text
from tools.weather.sources.open_meteo import archive
from weathermcp.protocol import Call, Unavailable, tool

YEARS = 10


class ClimateQuestion(AtPlace):
    month: Text | None = Field(
        None, max_length=20, description="Name or 1-12. Default: all twelve."
    )


class Climate(PlaceAnswer):
    units: Units
    first_year: int
    last_year: int
    monthly: list[MonthRow]

    def details(self) -> Iterator[str]:
        yield months_as_text(self.monthly, self.units)


@tool(scope=WEATHER, title="Typical weather")
def get_climate(arguments: ClimateQuestion, call: Call) -> Climate:
    """The typical weather at one place in a month, from the last ten full years. For trips and
    dates more than 16 days away; it is not a forecast."""
    wanted = [dates.parse_month(arguments.month)] if arguments.month else range(1, 13)
    resolved, system = arguments.resolve(call), arguments.system
    place, last_year = resolved.place, datetime.now(UTC).year - 1
    first, last = date(last_year - YEARS + 1, 1, 1), date(last_year, 12, 31)
    # One costly fetch holds all twelve months.
    served = cache.get(
        call,
        catalogue.CLIMATE,
        place,
        lambda _: archive.fetch_months(place, first, last),
        f"{first} {last}",
    )
    whole = [
        month for month in served.stored.data.months if month.is_whole and month.month in wanted
    ]
    if {month.month for month in whole} != set(wanted):
        raise Unavailable("The archive has too little data for that place to say what is typical.")

    years = sorted({month.year for month in whole})
    typical = [_typical([month for month in whole if month.month == number]) for number in wanted]
    words = _one_month(typical[0], system) if len(typical) == 1 else _whole_year(typical, system)
    return Climate(
        **frame(resolved, served, f"{place.label}, typical of {years[0]} to {years[-1]}: {words}."),
        units=Units.of(system),
        first_year=years[0],
        last_year=years[-1],
        monthly=[month_row(_name(month), month, system, incomplete=False) for month in typical],
    )


def _typical(months: list[Month]) -> Month:
    """The same month of several years: the extremes of them all, and the means of the rest."""

    def of(combine: Callable[[list[float]], float], name: str) -> float | None:
        return combined(combine, (getattr(month, name) for month in months))

    means = ("typical_low", "typical_high", "precipitation", "snowfall", "wet_days")
    extremes = {
        "temperature_min": of(min, "temperature_min"),
        "temperature_max": of(max, "temperature_max"),
    }
    return months[-1].model_copy(update=extremes | {name: of(fmean, name) for name in means})


def _one_month(month: Month, system: System) -> str:
    fallen = summaries.fallen(month.precipitation or 0, system.precipitation, "precipitation")
    snow = (
        f", and {summaries.fallen(month.snowfall, system.snowfall, 'snow')}"
        if month.snowfall
        else ""
    )
    return (
        f"{_name(month)} has highs of {system.temperature.write(month.typical_high)} and lows of "
        f"{system.temperature.write(month.typical_low)}, with {fallen} over "
        f"{wording.counted(PLAIN(month.wet_days) or 0, 'wet day')}{snow}"
    )


def _whole_year(months: list[Month], system: System) -> str:
    by_warmth = sorted(months, key=lambda month: month.typical_high or 0)
    by_wetness = sorted(months, key=lambda month: month.precipitation or 0)
    warmth = [
        f"{word} in {_name(month)} (highs of {system.temperature.write(month.typical_high)})"
        for word, month in (("warmest", by_warmth[-1]), ("coldest", by_warmth[0]))
    ]
    wetness = [
        f"{word} in {_name(month)} ({system.precipitation.write(month.precipitation)})"
        for word, month in (("driest", by_wetness[0]), ("wettest", by_wetness[-1]))
    ]
    return ", ".join([*warmth, *wetness])


def _name(month: Month) -> str:
    return calendar.month_name[month.month]
