"""get_climate: the typical weather of a month, or of a whole year."""

import calendar
from collections.abc import Iterator, Sequence
from datetime import date

from pydantic import Field, SkipValidation

from tools.weather.answers import errors, rows, summaries, wording
from tools.weather.answers.envelope import PlaceAnswer, Units, envelope
from tools.weather.answers.places import Site
from tools.weather.answers.rows import MonthRow
from tools.weather.datasets import catalogue, extras
from tools.weather.domain import dates
from tools.weather.domain.climate import FrostSeason, frost_season, typical_year
from tools.weather.domain.readings import Month, Months
from tools.weather.domain.units import PLAIN, System
from tools.weather.mcp.arguments import WEATHER, ElevationArguments, Text
from weathermcp.family import Call, Unavailable, tool
from weathermcp.family.datasets import Served


class ClimateArguments(ElevationArguments):
    month: Text | None = Field(None, max_length=20, description="Name or 1-12. Default: all.")


class ClimateAnswer(PlaceAnswer):
    units: Units
    first_year: int
    last_year: int
    last_frost: str | None = None
    first_frost: str | None = None
    monthly: SkipValidation[list[MonthRow]]

    def details(self) -> Iterator[str]:
        yield rows.monthly_table(self.monthly, self.units)


@tool(
    scope=WEATHER,
    title="Typical weather",
    instructions="typical, frost dates.",
    examples=[{"city": "Lisbon"}],
)
@errors.as_tool_errors()
def get_climate(arguments: ClimateArguments, call: Call) -> ClimateAnswer:
    """A month's typical weather and the first and last frost, from the last ten years. For dates
    over 16 days away; not a forecast."""
    wanted = [dates.parse_month(arguments.month)] if arguments.month else range(1, 13)
    site = arguments.locate(call)
    served = catalogue.CLIMATE.get(site.subject, call, extras.climate_years())
    return build_answer(site, served, wanted, arguments.system(call))


def build_answer(
    site: Site, served: Served[Months], wanted: Sequence[int], system: System
) -> ClimateAnswer:
    place = site.place
    year = typical_year(served.data.months)
    if not year.keys() >= set(wanted):
        raise Unavailable("The archive has too little data for that place to say what is typical.")

    whole = [month for month in served.data.months if month.is_whole]
    years = sorted({month.year for month in whole if month.month in wanted})
    typical = [year[number] for number in wanted]
    words = _one_month(typical[0], system) if len(typical) == 1 else _whole_year(typical, system)
    knows_frost = all(month.frost_days is not None for month in whole)
    season = frost_season(whole, place.latitude) if knows_frost else FrostSeason(0, 0)
    summary = wording.sentences(
        f"{site.label}, typical of {years[0]} to {years[-1]}: {words}.",
        _frost(season, typical),
    )
    return ClimateAnswer(
        **envelope(site, served, summary),
        last_frost=f"{season.last:%m-%d}" if season.last else None,
        first_frost=f"{season.first:%m-%d}" if season.first else None,
        units=Units.of(system),
        first_year=years[0],
        last_year=years[-1],
        monthly=[rows.month(_name(month), month, system, incomplete=False) for month in typical],
    )


def _one_month(month: Month, system: System) -> str:
    fallen = summaries.amount_of(month.precipitation or 0, system.precipitation, "precipitation")
    snow = (
        f", and {summaries.amount_of(month.snowfall, system.snowfall, 'snow')}"
        if month.snowfall
        else ""
    )
    wet_days = month.wet_days or 0
    return (
        f"{_name(month)} has highs of {system.temperature.write(month.typical_high)} and lows of "
        f"{system.temperature.write(month.typical_low)}, with {fallen} over "
        f"{wording.counted(PLAIN(wet_days) or 0, 'wet day')}{snow}. "
        f"So the chance that a day is wet is about {wet_days / month.days:.0%}"
    )


def _frost(season: FrostSeason, typical: list[Month]) -> str:
    if not season.winters:
        return "Frost dates are missing, as the archive cannot give them right now."
    count = ""
    if len(typical) == 1 and (days := PLAIN(typical[0].frost_days)):
        count = f"It has frost on {wording.counted(days, 'day')}."
    elif len(typical) == 1 and not season.last:
        return ""
    if season.first and season.last:
        dates = (
            f"The last frost is typically on {_date(season.last)} and the first on "
            f"{_date(season.first)}; in half of years the last is later."
        )
    elif 2 * season.frosty_winters > season.winters:
        dates = "Frost can come in any month, so it has no first or last date."
    else:
        dates = (
            f"Frost came in {season.frosty_winters} of {season.winters} winters, "
            "so it has no typical dates."
        )
    return wording.sentences(count, dates)


def _date(day: date) -> str:
    return f"{day.day} {day:%B}"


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
