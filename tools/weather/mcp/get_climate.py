"""get_climate: the typical weather of a month, or of a whole year."""

import calendar
from collections.abc import Iterator, Sequence
from datetime import date

from pydantic import Field, SkipValidation

from tools.weather.answers import errors, phrases, rows, typical, wording
from tools.weather.answers.detail import Detail
from tools.weather.answers.envelope import PlaceAnswer, Units, envelope, fitted
from tools.weather.answers.places import Site
from tools.weather.answers.rows import MonthRow
from tools.weather.datasets import normals
from tools.weather.domain import dates
from tools.weather.domain.climate import FrostSeason, Normal, frost_season, typical_year
from tools.weather.domain.readings import Month, Months
from tools.weather.domain.units import PLAIN, System, Unit
from tools.weather.mcp.arguments import WEATHER, DetailArgument, ElevationArguments, Text
from weathermcp.family import Call, Unavailable, tool
from weathermcp.family.datasets import Served

NOTABLE_SNOW_CM = 1


class ClimateArguments(DetailArgument, ElevationArguments):
    month: Text | None = Field(None, max_length=20, description="Name or 1-12. Default: all.")


class ClimateAnswer(PlaceAnswer):
    units: Units
    first_year: int
    last_year: int
    last_frost: str | None = None
    first_frost: str | None = None
    monthly: SkipValidation[list[MonthRow] | None] = None

    def details(self) -> Iterator[str]:
        yield rows.monthly_table(self.monthly or [], self.units)
        if self.last_frost and self.first_frost:
            yield f"Frost dates (month-day): last {self.last_frost}, first {self.first_frost}."


@tool(
    scope=WEATHER,
    title="Typical weather",
    instructions="typical, frost dates.",
    examples=[{"city": "Lisbon"}],
)
@errors.as_tool_errors()
def get_climate(arguments: ClimateArguments, call: Call) -> ClimateAnswer:
    """Each month's typical weather and the first and last frost, from the last ten years."""
    wanted = [dates.parse_month(arguments.month)] if arguments.month else range(1, 13)
    site = arguments.locate(call)
    served = normals.get(site.subject, call)
    return build_answer(
        site, served, wanted, arguments.system(call), arguments.level_of_detail(call)
    )


def build_answer(
    site: Site, served: Served[Months], wanted: Sequence[int], system: System, detail: Detail
) -> ClimateAnswer:
    place = site.place
    year = typical_year(served.data.months)
    if not year.keys() >= set(wanted):
        raise Unavailable(typical.TOO_LITTLE_DATA)

    whole = [month for month in served.data.months if month.is_whole]
    years = sorted({month.year for month in whole if month.month in wanted})
    months = [year[number] for number in wanted]
    knows_frost = all(month.frost_days is not None for month in whole)
    season = frost_season(whole, place.latitude) if knows_frost else FrostSeason(0, 0)
    is_one = len(months) == 1
    summary = wording.sentences(
        f"{site.label}, a typical {_name(months[0]) if is_one else 'year'} "
        f"({years[0]} to {years[-1]}).",
        _one_month(months[0], system) if is_one else _whole_year(months, system),
        "" if is_one or detail.has_rows else _each_month(months, system),
        _frost(season, months),
    )
    answer = ClimateAnswer(
        **envelope(site, served, summary, detail=detail),
        last_frost=f"{season.last:%m-%d}" if season.last else None,
        first_frost=f"{season.first:%m-%d}" if season.first else None,
        units=Units.of(system),
        first_year=years[0],
        last_year=years[-1],
        monthly=[rows.month(_name(month), month, system, incomplete=False) for month in months]
        if detail.has_rows
        else None,
    )
    return fitted([answer], detail)


def _one_month(month: Month, system: System) -> str:
    figures = (month.typical_low, month.typical_high, month.precipitation, month.snowfall)
    low, high, precipitation, snowfall = (each or 0 for each in figures)
    normal = Normal(low, high, precipitation, snowfall, (month.wet_days or 0) / month.days)
    return typical.tell(normal, month.days, system)


def _whole_year(months: list[Month], system: System) -> str:
    coldest, *_, warmest = sorted(months, key=lambda month: month.typical_high or 0)
    driest, *_, wettest = sorted(months, key=lambda month: month.precipitation or 0)
    snowiest = max(months, key=lambda month: month.snowfall or 0)
    cold, warm = (_say(system.temperature, month.typical_high) for month in (coldest, warmest))
    dry, wet = (_say(system.precipitation, month.precipitation) for month in (driest, wettest))
    warmth = f"Warmest in {_name(warmest)} (highs of {warm}), coldest in {_name(coldest)} ({cold})."
    wetness = f"Wettest in {_name(wettest)} ({wet}), driest in {_name(driest)} ({dry})."
    snow = f"Snowiest in {_name(snowiest)} ({_say(system.snowfall, snowiest.snowfall)})."
    return wording.sentences(
        f"Highs of {warm} all year." if cold == warm else warmth,
        f"Every month has {wet} of precipitation." if dry == wet else wetness,
        snow if (snowiest.snowfall or 0) >= NOTABLE_SNOW_CM else "",
    )


def _each_month(months: list[Month], system: System) -> str:
    """The twelve months in one sentence, for an answer that has no rows."""
    parts = []
    for month in months:
        low, high = month.typical_low, month.typical_high
        words = [_name(month)[:3]]
        if low is not None and high is not None:
            words.append(f"{phrases.value_range(system.temperature, low, high)},")
        parts.append(wording.sentences(*words, _say(system.precipitation, month.precipitation)))
    return wording.as_sentence(parts)


def _frost(season: FrostSeason, months: list[Month]) -> str:
    if not season.winters:
        return "Frost dates are missing, as the archive cannot give them right now."
    count = ""
    if len(months) == 1:
        if not months[0].frost_days:
            return "No frost." if season.frosty_winters else ""
        days = PLAIN.spoken(months[0].frost_days)
        count = f"Frost on {wording.counted(days, 'day')}." if days else "Frost is rare."
    if season.first and season.last:
        dates = (
            f"Last frost around {_date(season.last)} (later in half of years), "
            f"first around {_date(season.first)}."
        )
    elif 2 * season.frosty_winters > season.winters:
        dates = "Frost can come in any month."
    elif season.frosty_winters:
        dates = f"Frost came in only {season.frosty_winters} of {season.winters} winters."
    elif any(month.frost_days for month in months):  # In a winter that is only partly known.
        dates = "" if count else "Frost is rare."
    else:
        dates = f"No frost in {season.winters} winters."
    return wording.sentences(count, dates)


def _say(unit: Unit, value: float | None) -> str:
    return "not known" if value is None else unit.say(value)


def _date(day: date) -> str:
    return f"{day.day} {day:%B}"


def _name(month: Month) -> str:
    return calendar.month_name[month.month]
