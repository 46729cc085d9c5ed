"""compare_weather: the weather of several places or dates, ranked or as the legs of a trip."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple, cast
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
    summaries,
    typical,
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
from tools.weather.answers.rankings import ComparedCity
from tools.weather.answers.warnings import WarningReport, WarningRow
from tools.weather.datasets import catalogue, extras, past, warning_checks
from tools.weather.datasets.extras import Extended
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain import aggregates, asked_time, story
from tools.weather.domain.asked_time import FORECAST_DAYS, AskedTime, Basis, TimeArguments
from tools.weather.domain.problems import Problem
from tools.weather.domain.units import System
from tools.weather.mcp.arguments import (
    AS_A_LIST,
    WEATHER,
    Days,
    DetailArgument,
    End,
    IncludeArguments,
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
from tools.weather.profiles.saved import HOME
from weathermcp.family import Arguments, Call, ToolError, Unavailable, tool
from weathermcp.family.datasets import Served
from weathermcp.family.upstream import run_all

# What is compared: forecasts for one time, the legs of a trip, or any other times, each in whole.
Kind = Literal["forecasts", "trip", "times"]

MAX_CITIES = 10
_FIGURES = [*rows.FigureRow.__annotations__, *rows.INCLUDED_FIGURES]


class PlacesAndDates(Arguments):
    cities: Annotated[list[Name], AS_A_LIST] = Field(
        default_factory=lambda: [HOME],
        min_length=1,
        max_length=MAX_CITIES,
        description='Each as "Nice" or "Paris, TX"; or a saved group. Default: home.',
    )
    dates: list[Annotated[str, Field(max_length=80)]] | None = Field(
        None,
        min_length=1,
        max_length=MAX_CITIES,
        description="Each city's day or first/last, as friday/sunday. One city can have several.",
    )
    start: Start = None
    end: End = None
    days: Days = None
    time_of_day: TimeOfDay = None
    units: UnitsName = None
    wind_unit: WindUnit = None
    language: Language = None


class ComparisonArguments(IncludeArguments, DetailArgument, PlacesAndDates):
    def locate(self, caller: Profile) -> list[Site | Problem]:
        places = places_in(self.cities, caller, MAX_CITIES)
        if len(places) == 1 and self.dates:
            places *= len(self.dates)
        if len(places) < 2:
            raise ToolError(_too_few(caller, self.cities[0]))
        if self.dates and len(self.dates) != len(places):
            raise ToolError(
                "Invalid dates: give one entry for each city, in the same order. "
                "If all have the same dates, give start and end."
            )
        return caller.locate_all(places, self.language)

    def asked(self, city: int, zone: ZoneInfo, *, is_one_city: bool = False) -> AskedTime:
        """The asked time for the city at that index, by its own clock.

        A trip's dates follow one another, but those of one city can come in any order.
        """
        if self.dates:
            entries = self.dates[city if is_one_city else 0 : city + 1]
            return asked_time.leg(time.time(), zone, entries, self.time_of_day)
        sent = TimeArguments(self.start, self.end, self.days, self.time_of_day)
        return asked_time.at_any_time(time.time(), zone, sent)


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
    basis: Basis
    first_date: str
    last_date: str
    warnings: list[WarningRow]
    unmatched_areas: list[str]
    totals: rows.PastTotalsRow
    alternatives: list[Alternative]
    stale: bool


class ComparisonAnswer(WeatherAnswer):
    summary: str
    units: ExtendedUnits
    results: SkipValidation[list[ComparedPlace]]
    source: Provenance
    series: chart.HiddenSeries = None  # One for each result.

    def as_meta(self) -> dict[str, Any]:
        texts = chart.warning_texts([each.get("warnings") for each in self.results])
        return chart.as_meta(self.series) | texts

    def add_to_record(self, call: Call) -> None:
        call.answer = self.summary
        self.source.add_to_record(call)

    def as_text(self) -> str:
        """The table shows each place's totals, which leave out the hours that have passed."""
        answered = [result for result in self.results if "place" in result]
        figures = [result.get("totals", result) for result in answered]
        headings = {"place": "Place", "first_date": "First day", "last_date": "Last"}
        bases = [result["basis"] for result in answered]
        headings |= {} if set(bases) == {"forecast"} else {"basis": "Basis"}
        table = wording.table(
            figures,
            headings | {"wet_days": "Wet days"} | rows.figure_headings(figures, self.units),
            place=[result["place"].label for result in answered],
            first_date=[result["first_date"] for result in answered],
            last_date=[result["last_date"] for result in answered],
            basis=bases,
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
    city: ComparedCity
    source: Provenance
    warning_report: WarningReport
    remarks: list[str]
    caution: str = ""  # Says that typical weather is no forecast.


@tool(
    scope=WEATHER,
    card=forecast_card,
    title="Compare weather",
    instructions="trips, dates.",
    examples=[
        {"cities": ["London", "Paris", "Rome"]},
        {"cities": ["Portland, OR", "Portland, ME"], "start": "tomorrow"},
    ],
)
def compare_weather(arguments: ComparisonArguments, call: Call) -> ComparisonAnswer:
    """Ranks places or dates by warmth, dryness, snow and anything included: past, forecast, or
    typical if far off. For a route, list its towns."""
    caller = profile.of(call)
    sites, system = arguments.locate(caller), caller.system(arguments.units, arguments.wind_unit)
    arguments.thresholds(system)  # A bad one is refused once, and not for each city.
    found = {site.subject.id for site in sites if isinstance(site, Site)}
    is_one_city = len(arguments.cities) == len(found) == 1

    def time_at(city: int, site: Site | Problem) -> AskedTime | Problem:
        if isinstance(site, Problem):
            return site
        try:
            return arguments.asked(city, site.place.zone, is_one_city=is_one_city)
        except Problem as problem:
            return problem

    times = [time_at(city, site) for city, site in enumerate(sites)]
    bases = {asked.basis for asked in times if isinstance(asked, AskedTime)}
    kind = kind_of(bases, has_dates=bool(arguments.dates), is_one_city=is_one_city)

    def look_up(city: int) -> CityResult | ToolError:
        """An error is returned, so that the other cities still succeed."""
        site, asked = sites[city], times[city]
        try:
            with errors.as_tool_errors():
                if isinstance(site, Problem):
                    raise site
                site = record_place(site.at_height(), call)
                if isinstance(asked, Problem):
                    raise asked
                return _result(site, asked, arguments, system, call, is_whole=kind == "times")
        except ToolError as error:
            return error

    # The archive takes one call at a time anyway. In turn, a place can use its neighbour's climate.
    outcomes = run_all(look_up, range(len(sites)), at_once=0 if "forecast" in bases else 1)
    return build_answer(outcomes, kind, arguments, system, caller.detail(arguments.detail))


def kind_of(bases: Collection[Basis], *, has_dates: bool, is_one_city: bool = False) -> Kind:
    if is_one_city or "history" in bases or "forecast" not in bases:
        return "times"
    return "trip" if has_dates else "times" if "typical" in bases else "forecasts"


def _result(
    site: Site,
    asked: AskedTime,
    arguments: ComparisonArguments,
    system: System,
    call: Call,
    *,
    is_whole: bool,
) -> CityResult:
    if asked.basis == "typical":
        return _typical_result(site, typical.look_up(site.subject, asked, call), arguments, system)
    served: Served[Any]
    if asked.basis == "history":
        check = WarningCheck("off")
        served, extended = past.hours(site.subject, asked, arguments.included, call)
    else:
        check = warning_checks.begin(site.resolved, site.language)
        served = catalogue.FORECAST.get(site.subject, call)
        extended = extras.for_forecast(served, site.subject, asked, arguments.included, call)
    extended = extended._replace(thresholds=arguments.thresholds(system))
    return city_result(
        site, served, check.finished(), extended, asked, arguments, system, is_whole=is_whole
    )


def city_result(
    site: Site,
    served: Served[Any],
    check: WarningCheck,
    extended: Extended,
    asked: AskedTime,
    arguments: ComparisonArguments,
    system: System,
    *,
    is_whole: bool = False,
) -> CityResult:
    """With `is_whole`, today's hours that have passed count too, as they do for any past day."""
    place, timeline = site.place, extended.timeline
    totals: rows.TotalsRow | None
    if asked.basis == "forecast":  # This also refuses a time that the forecast at hand lacks.
        days, counted = intervals.sum_up_remaining(extended, asked)
        totals = intervals.remaining_totals(counted, system)
    if is_whole and asked.basis == "forecast":
        asked = story.without_ragged_end(
            timeline, aggregates.aggregate(timeline, asked, days)
        ).asked
    if is_whole:
        days, counted = intervals.sum_up_past(extended, asked)
        totals = rows.past_totals(counted, system)
    warning_report = warnings.during(counted.asked.intervals, check, site, with_name=True)
    source = Provenance.of(served, place, asked.span, [*extended.credits, *warning_report.credits])
    whole = counted if counted.asked is asked else aggregates.aggregate(timeline, asked, days)
    dawn = story.coldest_dawn(timeline, counted.asked, place)

    def tell() -> str:
        at_elevation, about_wind = bool(site.height), bool(arguments.wind_unit)
        return wording.sentences(
            included.figures(extended, counted, system),
            summaries.tell(
                counted, system, dawn=dawn, at_elevation=at_elevation, about_wind=about_wind
            ),
        )

    shortfall = included.missing(extended, counted)
    beyond = typical.beyond_the_forecast(asked, extended, system)
    remarks = [
        "Hours that have passed are left out." if whole.totals != counted.totals else "",
        wording.caveats(asked).replace(" there.", f" in {site.name}."),
        f"{site.name}: {beyond}" if beyond and extended.typical_year else beyond,
        older_hours_note(served, place, asked.span),
        f"Some hours are missing for {site.name}." if counted.totals.incomplete else "",
        f"{site.name}: {shortfall}" if shortfall else "",
        phrases.long_steps(counted.steps),
    ]
    city = ComparedCity(site, asked, counted, tell, dawn)
    fields = {**rows.figures(whole.totals, system, _FIGURES), **warning_report.fields}
    return _with_place(city, served, source, fields | {"totals": totals}, warning_report, remarks)


def _typical_result(
    site: Site, usual: typical.Typical, arguments: ComparisonArguments, system: System
) -> CityResult:
    asked, summed = usual.asked, usual.aggregate
    return _with_place(
        ComparedCity(site, asked, summed, lambda: usual.in_words(system)),
        usual.served,
        Provenance.of(usual.served, site.place),
        {**rows.figures(summed.totals, system, _FIGURES), "totals": usual.totals(system)},
        WarningReport("not_looked_for"),
        [typical.caveats(asked, arguments.included)],
    )._replace(caution=usual.caution)


def _with_place(
    city: ComparedCity,
    served: Served[Any],
    source: Provenance,
    fields: dict[str, Any],
    warning_report: WarningReport,
    remarks: list[str],
) -> CityResult:
    """Add what every result has, whatever its basis."""
    site, asked = city.site, city.asked
    result: ComparedPlace = rows.known(
        {
            "place": named_place(site, served),
            "basis": asked.basis,
            "first_date": asked.days[0].isoformat(),
            "last_date": asked.days[-1].isoformat(),
            **fields,
            "alternatives": (alternatives(site.resolved) or [])[:1] or None,
            "stale": source.stale or None,
        }
    )
    remarks = [place_notes(site, among_others=True), *remarks]
    if served.is_stale:
        remarks.append(f"The data for {site.name} is stale, {wording.duration(served.age)} old.")
    return CityResult(result, city, source, warning_report, remarks)


def build_answer(
    outcomes: Sequence[CityResult | ToolError],
    kind: Kind,
    arguments: ComparisonArguments,
    system: System,
    detail: Detail,
) -> ComparisonAnswer:
    include, thresholds = arguments.included, arguments.thresholds(system)
    unused = [
        name for name in ("start", "end", "days") if arguments.dates and getattr(arguments, name)
    ]
    answered = [outcome for outcome in outcomes if isinstance(outcome, CityResult)]
    failures = {n: error for n, error in enumerate(outcomes, 1) if isinstance(error, ToolError)}
    entry = "date" if arguments.dates and len(arguments.cities) == 1 else "city"
    if not answered:
        reasons = (f"{entry.title()} {n}: {error}" for n, error in failures.items())
        problem = wording.sentences(f"No {entry} could be compared.", *reasons)
        if outages := [each for each in outcomes if isinstance(each, Unavailable)]:
            raise Unavailable(problem, is_over_budget=all(each.is_over_budget for each in outages))
        raise ToolError(problem)

    cities, about_wind = [each.city for each in answered], bool(arguments.wind_unit)
    bases = {city.asked.basis for city in cities}
    opening = ""
    if kind == "trip":
        weather = rankings.describe_trip(cities, system, has_every_leg=not failures)
    elif len(cities) == 1:
        weather = rankings.describe(cities[0])
    elif kind == "times":
        weather = rankings.rank_times(cities, system, include, about_wind=about_wind)
    else:
        opening = rankings.asked_times(cities)
        weather = rankings.rank(cities, system, include, about_wind=about_wind)
    if thresholds and bases != {"typical"}:
        weather += f" Degree days have {included.thresholds_in_words(thresholds, system)}."
    notices = dict.fromkeys(each.caution for each in answered)
    summary = wording.sentences(
        *cautions(None),
        opening,
        *dict.fromkeys(each.warning_report.opening for each in answered),
        *([*notices, weather] if bases == {"typical"} else [weather, *notices]),
        *warnings.comparison_remarks(
            [(each.city.site.name_as_asked, each.warning_report) for each in answered]
        ),
        *dict.fromkeys(remark for each in answered for remark in each.remarks),
        f"Not used, as dates was given: {', '.join(unused)}." if unused else "",
        *_left_out(failures, entry),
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
            _series(each.city, system) if isinstance(each, CityResult) else None
            for each in outcomes
        ],
    )


def _left_out(failures: Mapping[int, ToolError], entry: str) -> Iterator[str]:
    """Name the entries that have no answer, by their numbers, with each reason's first sentence."""
    by_reason: dict[str, list[str]] = {}
    for number, error in failures.items():
        by_reason.setdefault(str(error).partition(". ")[0].rstrip("."), []).append(str(number))
    for reason, numbers in by_reason.items():
        yield f"There is no answer for {entry} {' or '.join(numbers)} of the list. {reason}."


def _series(city: ComparedCity, system: System) -> chart.Series | None:
    """Typical weather has no hours to draw, and a season has too many."""
    if city.counted.steps and len(city.asked.days) <= FORECAST_DAYS:
        return chart.series(city.counted.steps, city.asked.zone, system)
    return None


def _row(outcome: CityResult, detail: Detail) -> ComparedPlace:
    """With no rows, a result has only the totals that its summary tells of, and close rivals."""
    if detail.has_rows or "totals" not in outcome.result:
        return outcome.result
    kept = {name: value for name, value in outcome.result.items() if name not in rows.FIGURE_FIELDS}
    kept["alternatives"] = alternatives(outcome.city.site.resolved, only_close=True)
    return cast(ComparedPlace, rows.known(kept))
