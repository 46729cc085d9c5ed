"""What is typical of a month, or of a year."""

import calendar
from collections.abc import Iterator, Sequence

from tools.weather.answers import summaries, wording
from tools.weather.answers.frame import PlaceAnswer, Units, frame
from tools.weather.answers.months import MonthRow, month_row, months_as_text
from tools.weather.domain import months
from tools.weather.domain.readings import Month, Months
from tools.weather.domain.units import PLAIN, System
from tools.weather.places.resolution import Resolved
from weathermcp.datasets.cache import Served
from weathermcp.protocol import Unavailable


class Climate(PlaceAnswer):
    units: Units
    first_year: int
    last_year: int
    monthly: list[MonthRow]

    def details(self) -> Iterator[str]:
        yield months_as_text(self.monthly, self.units)


def climate(
    resolved: Resolved, served: Served[Months], wanted: Sequence[int], system: System
) -> Climate:
    place = resolved.place
    whole = [month for month in served.data.months if month.is_whole and month.month in wanted]
    if {month.month for month in whole} != set(wanted):
        raise Unavailable("The archive has too little data for that place to say what is typical.")

    years = sorted({month.year for month in whole})
    typical = [
        months.typical([month for month in whole if month.month == number]) for number in wanted
    ]
    words = _one_month(typical[0], system) if len(typical) == 1 else _whole_year(typical, system)
    return Climate(
        **frame(resolved, served, f"{place.label}, typical of {years[0]} to {years[-1]}: {words}."),
        units=Units.of(system),
        first_year=years[0],
        last_year=years[-1],
        monthly=[month_row(_name(month), month, system, incomplete=False) for month in typical],
    )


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
