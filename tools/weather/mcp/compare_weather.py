"""compare_weather: several places' forecasts, ranked or as the legs of a trip."""

import time
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple, cast
from zoneinfo import ZoneInfo

from pydantic import Field, SkipValidation

from tools.weather.answers import (
    chart,
    errors,
    included,
    intervals,
    phrases,
    rankings,
    rows,
    warnings,
    wording,
)
from tools.weather.answers.detail import Detail
from tools.weather.answers.envelope import (
    ExtendedUnits,
    Provenance,
    WeatherAnswer,
    cautions,
    older_hours_note,
)
from tools.weather.answers.places import (
    Alternative,
    NamedPlace,
    Site,
    alternatives,
    named_place,
    place_notes,
)
from tools.weather.answers.warnings import WarningReport, WarningRow
from tools.weather.datasets import catalogue, extras, warning_checks
from tools.weather.datasets.extras import Extended
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain import aggregates, asked_time, story
from tools.weather.domain.aggregates import Aggregate
from tools.weather.domain.asked_time import AskedTime, TimeArguments
from tools.weather.domain.problems import Problem
from tools.weather.domain.readings import Forecast
from tools.weather.domain.units import System
from tools.weather.mcp.arguments import (
    AS_A_LIST,
    WEATHER,
    Days,
    DetailArgument,
    End,
    Include,
    Language,
    Name,
    Start,
    TimeOfDay,
    UnitsName,
    WindUnit,
    places_in,
    record_place,
)
from tools.weather.mcp.card import forecast_card
from tools.weather.profiles import profile
from tools.weather.profiles.profile import Profile
from weathermcp.family import Call, ToolError, Unavailable, tool
from weathermcp.family.datasets import Served
from weathermcp.family.upstream import run_all

MAX_CITIES = 10


class ComparisonArguments(DetailArgument):
    cities: Annotated[list[Name], AS_A_LIST] = Field(
        min_length=1,
        max_length=MAX_CITIES,
        description='Each as "Nice" or "Paris, TX"; or a saved group.',
    )
    dates: list[Annotated[str, Field(max_length=80)]] | None = Field(
        None,
        min_length=1,
        max_length=MAX_CITIES,
        description="For a trip, each city's day or first/last, as friday/sunday.",
    )
    start: Start = None
    end: End = None
    days: Days = None
    time_of_day: TimeOfDay = None
    include: Include = None
    units: UnitsName = None
    wind_unit: WindUnit = None
    language: Language = None

    def locate(self, caller: Profile) -> list[Site | Problem]:
        places = places_in(self.cities, caller, MAX_CITIES)
        if len(places) < 2:
            raise ToolError(_too_few(caller, self.cities[0]))
        if self.dates and len(self.dates) != len(places):
            raise ToolError(
                "Invalid dates: give one entry for each city, in the same order. "
                "If all have the same dates, give start and end."
            )
        return caller.locate_all(places, self.language)

    def asked(self, city: int, zone: ZoneInfo) -> AskedTime:
        """The asked time for the city at that index, by its own clock."""
        if self.dates:
            return asked_time.leg(time.time(), zone, self.dates[: city + 1], self.time_of_day)
        sent = TimeArguments(self.start, self.end, self.days, self.time_of_day)
        return asked_time.ahead(time.time(), zone, sent)


def _too_few(caller: Profile, text: str) -> str:
    if isinstance(group := caller.named(text), list):
        return f"Invalid cities: that group has only {group[0].name}. Add another place to compare."
    groups = list(dict.fromkeys(place.group for place in caller.places if place.group))
    return 'Invalid cities: it should be a list of at least 2 places, as ["Nice", "Paris, TX"]' + (
        f", or one of these groups: {errors.some_of(groups)}." if groups else "."
    )


class ComparedPlace(rows.FigureRow, rows.IncludedFigures, total=False):
    place: NamedPlace
    error: str
    first_date: str
    last_date: str
    warnings: list[WarningRow]
    unmatched_areas: list[str]
    totals: rows.TotalsRow
    alternatives: list[Alternative]
    stale: bool


class ComparisonAnswer(WeatherAnswer):
    summary: str
    units: ExtendedUnits
    results: SkipValidation[list[ComparedPlace]]
    source: Provenance
    series: chart.HiddenSeries = None  # One for each result.

    def as_meta(self) -> dict[str, Any]:
        return chart.as_meta(self.series)

    def add_to_record(self, call: Call) -> None:
        call.answer = self.summary
        self.source.add_to_record(call)

    def as_text(self) -> str:
        """The table shows each place's totals, which leave out the hours that have passed."""
        answered = [result for result in self.results if "place" in result]
        figures = [result.get("totals", result) for result in answered]
        headings = {"place": "Place", "first_date": "First day", "last_date": "Last"}
        table = wording.table(
            figures,
            headings | {"wet_days": "Wet days"} | rows.figure_headings(figures, self.units),
            place=[result["place"].label for result in answered],
            first_date=[result["first_date"] for result in answered],
            last_date=[result["last_date"] for result in answered],
            wind_direction=rows.compass_points(figures),
        )
        notes = [
            f"City {position}: {result['error']}"
            if "error" in result
            else f"City {position} could also be: {'; '.join(a.as_text() for a in others)}"
            for position, result in enumerate(self.results, 1)
            if (others := result.get("alternatives", [])) or "error" in result
        ]
        return "\n\n".join([self.summary, table, "\n".join([*notes, self.source.as_text()])])


class CityResult(NamedTuple):
    """One place's row of the answer, with what the summary needs to know about it."""

    result: ComparedPlace
    site: Site
    asked: AskedTime
    ahead: Aggregate
    dawn: story.Dawn | None
    source: Provenance
    warning_report: WarningReport
    remarks: list[str]


@tool(
    scope=WEATHER,
    card=forecast_card,
    title="Compare weather",
    instructions="routes, trips.",
    examples=[
        {"cities": ["London", "Paris", "Rome"]},
        {"cities": ["Portland, OR", "Portland, ME"], "start": "tomorrow"},
    ],
)
def compare_weather(arguments: ComparisonArguments, call: Call) -> ComparisonAnswer:
    """Ranks places by forecast warmth, dryness, snow and anything included. For a route, list its
    towns."""
    caller = profile.of(call)
    sites, system = arguments.locate(caller), caller.system(arguments.units, arguments.wind_unit)
    outcomes = run_all(
        lambda at: _look_up(at, sites[at], arguments, system, call), range(len(sites))
    )
    return build_answer(outcomes, arguments, system, caller.detail(arguments.detail))


def _look_up(
    city: int, found: Site | Problem, arguments: ComparisonArguments, system: System, call: Call
) -> CityResult | ToolError:
    """Fetch one city's forecast. An error is returned, so that the other cities still succeed."""
    if isinstance(found, Problem):
        return errors.tool_error(found)
    try:
        with errors.as_tool_errors():
            site = record_place(found.at_height(), call)
            asked, include = arguments.asked(city, site.place.zone), arguments.include or ()
            check = warning_checks.begin(site.place, site.language, site.resolved.area)
            served = catalogue.FORECAST.get(site.subject, call)
            extended = extras.for_forecast(served, site.subject, asked, include, call)
            return city_result(site, served, check.finished(), extended, asked, system)
    except ToolError as error:
        return error


def city_result(
    site: Site,
    served: Served[Forecast],
    check: WarningCheck,
    extended: Extended,
    asked: AskedTime,
    system: System,
) -> CityResult:
    place = site.place
    days, ahead = intervals.sum_up_remaining(extended, asked)
    warning_report = warnings.during(ahead.asked.intervals, check, site, with_name=True)
    source = Provenance.of(served, place, asked.span, [*extended.credits, *warning_report.credits])
    whole_span = (
        ahead if ahead.asked is asked else aggregates.aggregate(extended.timeline, asked, days)
    )
    result: ComparedPlace = rows.known(
        {
            "place": named_place(site, served),
            "first_date": asked.days[0].isoformat(),
            "last_date": asked.days[-1].isoformat(),
            **rows.figures(whole_span.totals, system),
            **warning_report.fields,
            "totals": intervals.remaining_totals(ahead, system),
            "alternatives": (alternatives(site.resolved) or [])[:1] or None,
            "stale": source.stale or None,
        }
    )
    age = wording.duration(served.age)
    shortfall = included.missing(extended, ahead)
    beyond = included.beyond_the_forecast(asked, extended, system)
    remarks = [
        place_notes(site, among_others=True),
        wording.passed_hours(asked, ahead.asked) if whole_span.totals != ahead.totals else "",
        wording.caveats(asked).replace(" there.", f" in {site.name}."),
        f"{site.name}: {beyond}" if beyond and extended.typical_year else beyond,
        f"The data for {site.name} is stale, {age} old." if served.is_stale else "",
        older_hours_note(served, place, asked.span),
        f"Some hours are missing for {site.name}." if ahead.totals.incomplete else "",
        f"{site.name}: {shortfall}" if shortfall else "",
        phrases.long_steps(ahead.steps),
    ]
    dawn = story.coldest_dawn(extended.timeline, ahead.asked, place)
    return CityResult(result, site, asked, ahead, dawn, source, warning_report, remarks)


def build_answer(
    outcomes: Sequence[CityResult | ToolError],
    arguments: ComparisonArguments,
    system: System,
    detail: Detail,
) -> ComparisonAnswer:
    include, is_trip = arguments.include or (), bool(arguments.dates)
    unused = [name for name in ("start", "end", "days") if is_trip and getattr(arguments, name)]
    answered = [outcome for outcome in outcomes if isinstance(outcome, CityResult)]
    failures = {n: error for n, error in enumerate(outcomes, 1) if isinstance(error, ToolError)}
    if not answered:
        kind = Unavailable if any(isinstance(each, Unavailable) for each in outcomes) else ToolError
        reasons = (f"City {n}: {error}" for n, error in failures.items())
        raise kind(wording.sentences("No city could be compared.", *reasons))

    places = [
        rankings.ComparedCity(each.site, each.asked, each.ahead, each.dawn) for each in answered
    ]
    about_wind = bool(arguments.wind_unit)
    opening = ""
    if is_trip:
        weather = rankings.describe_trip(
            places, system, include, has_every_leg=not failures, about_wind=about_wind
        )
    elif len(places) == 1:
        weather = rankings.describe(places[0], system, include, about_wind=about_wind)
    else:
        opening = rankings.asked_times(places)
        weather = rankings.rank(places, system, include, about_wind=about_wind)
    summary = wording.sentences(
        *cautions(None),
        opening,
        *dict.fromkeys(each.warning_report.opening for each in answered),
        weather,
        *warnings.comparison_remarks(
            [(each.site.name_as_asked, each.warning_report) for each in answered]
        ),
        *dict.fromkeys(remark for each in answered for remark in each.remarks),
        f"Not used, as dates was given: {', '.join(unused)}." if unused else "",
        f"There is no answer for city {' or '.join(map(str, failures))} of the list."
        if failures
        else "",
    )
    return ComparisonAnswer(
        summary=summary,
        units=ExtendedUnits.of(system, include),
        results=[
            _row(each, detail) if isinstance(each, CityResult) else ComparedPlace(error=str(each))
            for each in outcomes
        ],
        source=Provenance.joint([each.source for each in answered]),
        series=[
            chart.series(each.ahead.steps, each.asked.zone, system)
            if isinstance(each, CityResult)
            else None
            for each in outcomes
        ],
    )


def _row(city: CityResult, detail: Detail) -> ComparedPlace:
    """With no rows, a result has only the totals that its summary tells of, and close rivals."""
    if detail.has_rows or "totals" not in city.result:
        return city.result
    kept = {name: value for name, value in city.result.items() if name not in rows.FIGURE_FIELDS}
    kept["alternatives"] = alternatives(city.site.resolved, only_close=True)
    return cast(ComparedPlace, rows.known(kept))
