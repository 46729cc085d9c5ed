"""check_weather_limits: which of several sites break some limits, when, and by how much."""

import time
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple, NotRequired
from zoneinfo import ZoneInfo

from pydantic import SkipValidation
from typing_extensions import TypedDict

from tools.weather.answers import chart, errors, limits, rows, warnings, wording
from tools.weather.answers.envelope import Provenance, Units, WeatherAnswer, cautions
from tools.weather.answers.limits import Finding, SiteWeather, Status
from tools.weather.answers.places import NamedPlace, Site, named_place, place_notes
from tools.weather.answers.warnings import WarningReport, WarningRow
from tools.weather.datasets import catalogue, warning_checks
from tools.weather.datasets.extras import Extras
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain import asked_time, clock
from tools.weather.domain.asked_time import AskedTime, TimeArguments
from tools.weather.domain.limits import NO_THUNDER, Breach, Criteria
from tools.weather.domain.problems import Problem
from tools.weather.mcp.arguments import WEATHER, Days, End, SitesAndLimits, Start, record_place
from tools.weather.mcp.card import forecast_card
from tools.weather.profiles import profile
from weathermcp.family import Call, ToolError, Unavailable, tool
from weathermcp.family.upstream import run_all

MAX_BREACHES = 300  # The rows of one answer, shared evenly between its sites.


class CheckArguments(SitesAndLimits):
    start: Start = None
    end: End = None
    days: Days = None

    def asked(self, zone: ZoneInfo) -> AskedTime:
        """The asked hours by that zone's clock, without those that have passed."""
        sent, now = TimeArguments(self.start, self.end, self.days, self.time_of_day), time.time()
        return asked_time.ahead(now, zone, sent, takes_instants=True, in_full=True).remaining(now)


class BreachRow(TypedDict):
    limit: str
    start: str
    end: str
    peak: NotRequired[float]
    peak_time: NotRequired[str]


class CheckedPlace(TypedDict):
    place: NotRequired[NamedPlace]
    status: Status
    breaches: NotRequired[list[BreachRow]]
    warnings: NotRequired[list[WarningRow]]
    unmatched_areas: NotRequired[list[str]]
    error: NotRequired[str]


class LimitsAnswer(WeatherAnswer):
    summary: str
    units: Units
    results: SkipValidation[list[CheckedPlace]]
    source: Provenance
    grid: chart.HiddenSeries = None  # One row for each result.

    def as_meta(self) -> dict[str, Any]:
        texts = chart.warning_texts([each.get("warnings") for each in self.results])
        return {chart.GRID_KEY: self.grid} | texts

    def add_to_record(self, call: Call) -> None:
        call.answer = self.summary
        self.source.add_to_record(call)

    def as_text(self) -> str:
        found = [result for result in self.results if "place" in result]
        headings = {"place": "Place", "status": "Status"}
        table = wording.table(found, headings, place=[each["place"].label for each in found])
        return "\n\n".join([self.summary, table, self.source.as_text()])


class Checked(NamedTuple):
    """One site's outcome."""

    weather: SiteWeather
    asked: AskedTime
    finding: Finding
    warning_report: WarningReport


@tool(
    scope=WEATHER,
    card=forecast_card,
    title="Check weather limits",
    instructions="sites.",
    examples=[{"cities": ["Leeds", "Glasgow"], "start": "tomorrow", "max_wind_gusts": 35}],
)
def check_weather_limits(arguments: CheckArguments, call: Call) -> LimitsAnswer:
    """Can work go ahead? Which places break any limit, when and by how much. unknown is not
    safe."""
    caller = profile.of(call)
    criteria = arguments.criteria(caller)
    if not criteria.limits:
        raise ToolError("Give at least one limit, such as max_wind_gusts or min_temperature.")
    asked_in = cache(arguments.asked)

    def plan(found: Site | Problem) -> tuple[Site, AskedTime] | ToolError:
        try:
            if isinstance(found, Problem):
                raise found
            return record_place(found.at_height(), call), asked_in(found.place.zone)
        except Problem as problem:
            return errors.tool_error(problem)

    plans = list(map(plan, arguments.locate(caller)))
    sites = [each[0] for each in plans if not isinstance(each, ToolError)]
    fetched = iter(look_up(sites, criteria, call))
    outcomes = [
        each if isinstance(each, ToolError) else check_site(*next(fetched), each[1], criteria)
        for each in plans
    ]
    return build_answer(outcomes, criteria)


def look_up(
    sites: Sequence[Site], criteria: Criteria, call: Call
) -> list[tuple[SiteWeather, WarningCheck]]:
    """Get each site's weather and warnings. A site that fails leaves the others whole."""

    def begin(site: Site) -> WarningCheck:
        return warning_checks.begin(site.resolved, site.language)

    def fetch(site: Site) -> SiteWeather:
        try:
            weather = SiteWeather(site, catalogue.FORECAST.get(site.subject, call))
        except Unavailable as error:
            return SiteWeather(site, failure=error.problem, is_over_budget=error.is_over_budget)
        if not (names := weather.lacks(criteria)):
            return weather
        extras = Extras(site.subject, call)
        served = extras.get(catalogue.FORECAST_EXTRAS, names)
        return weather._replace(extras=served, failure=extras.failures.get(names[0], ""))

    checks = list(map(begin, sites))
    # Threads cost more than they save while every forecast is in memory.
    is_at_hand = all(
        catalogue.FORECAST.peek(site.subject)
        and (not criteria.extras or catalogue.FORECAST_EXTRAS.peek(site.subject))
        for site in sites
    )
    weather = list(map(fetch, sites)) if is_at_hand else run_all(fetch, sites)
    # One service gets only so many background fetches at once, so the others begin after those.
    checks = [check.finished() for check in checks]
    checks = [
        begin(site) if check.is_missing else check
        for site, check in zip(sites, checks, strict=True)
    ]
    return [(each, check.finished()) for each, check in zip(weather, checks, strict=True)]


def check_site(
    weather: SiteWeather, check: WarningCheck, asked: AskedTime, criteria: Criteria
) -> Checked:
    if "already_passed" in asked.caveats:
        finding = limits.check(weather, [], criteria)._replace(doubt="That time has passed there.")
    else:
        # In India, a day's first half hour is part of an hour of weather that began the day before.
        first, *others = asked.intervals
        finding = limits.check(
            weather, [first._replace(start=clock.hour_of(first.start)), *others], criteria
        )
    doubts = [finding.doubt]
    if not (finding.verdict.hours or finding.doubt):
        doubts.append(f"That time holds no whole hour{' of daylight' * criteria.daylight_only}.")
    if asked.beyond:
        doubts.append(f"The forecast ends on {wording.day(asked.days[-1])}.")
    report = warnings.during(asked.intervals, check, weather.site, with_name=True)
    return Checked(weather, asked, finding._replace(doubt=wording.sentences(*doubts)), report)


def build_answer(outcomes: Sequence[Checked | ToolError], criteria: Criteria) -> LimitsAnswer:
    checked = [each for each in outcomes if isinstance(each, Checked)]
    sources = [source for each in checked for source in sources_of(each)]
    if not sources:
        raise _refusal(outcomes)
    most = MAX_BREACHES // len(outcomes)
    is_cut = any(len(each.finding.breaches) > most for each in checked)
    summary = wording.sentences(
        *cautions(None),
        summarize(outcomes, criteria),
        f"A place has at most {most} breaches listed: its earliest and its worst."
        if is_cut
        else "",
    )
    return LimitsAnswer(
        summary=summary,
        units=Units.of(criteria.system),
        results=[_row(each, most) for each in outcomes],
        source=Provenance.joint(sources),
        grid=[
            chart.grid_row(each.finding, each.asked.zone) if isinstance(each, Checked) else None
            for each in outcomes
        ],
    )


def summarize(outcomes: Sequence[Checked | ToolError], criteria: Criteria, when: str = "") -> str:
    """The breaches first, then the warnings, then what is unknown, and what is within last.

    `when` stands in for the words for the asked time.
    """
    checked = [each for each in outcomes if isinstance(each, Checked)]
    named = list(
        zip(limits.names_of([each.weather.site for each in checked]), checked, strict=True)
    )
    times = list(dict.fromkeys(wording.asked_time(each.asked) for each in checked))
    has_dates = not when and len(checked) == len(outcomes)
    is_one_day = (
        not when
        and len(times) == 1
        and all(
            len(each.finding.verdict.hours) <= 24 and len(each.asked.days) == 1 for each in checked
        )
    )

    def breaches(each: Checked) -> str:
        found, zone = each.finding.breaches, each.asked.zone
        return limits.breaches(found, zone, criteria.system, days="none" if is_one_day else "named")

    breached = [(name, each) for name, each in named if each.finding.status == "breached"]
    within = [name for name, each in named if each.finding.status == "within"]
    doubts: dict[str, list[str]] = {}
    for name, each in named:
        if doubt := each.finding.doubt:
            showed = each.finding.is_stale and each.finding.breaches
            doubt += f" It showed {breaches(each)}." if showed else ""
            doubts.setdefault(doubt, []).append(name)
    for number, outcome in enumerate(outcomes, 1):
        if isinstance(outcome, ToolError):
            doubts.setdefault(str(outcome), []).append(f"place {number} of the list")
    reports = [(name, each.warning_report) for name, each in named]
    count = f" at {len(breached)} of {len(outcomes)} places" if outcomes[1:] else ""
    clocks = f" in {named[0][0]}, and elsewhere by its own clock" if times[1:] else ""
    when = when or times[0] + clocks
    asked = f"{when} ({', '.join(limits.describe(criteria))})"
    return wording.sentences(
        f"Out of limits{count}, {asked}." if breached else "",
        *(f"{name}: {breaches(each)}." for name, each in breached),
        *warnings.openings_for_several(reports),
        "" if breached else _headline(len(within), len(outcomes), asked),
        *(f"Not known for {wording.listed(names)}: {doubt}" for doubt, names in doubts.items()),
        f"Within limits: {'; '.join(within)}." if within else "",
        _clear_days(checked) if breached and has_dates else "",
        *warnings.comparison_remarks(reports, is_for_a_plan=True),
        limits.gusts_note(criteria),
        limits.SIX_HOUR_NOTE if any(each.finding.is_coarse for each in checked) else "",
        *dict.fromkeys(
            wording.caveats(each.asked) for each in checked if each.finding.verdict.hours
        ),
        *dict.fromkeys(place_notes(each.weather.site, among_others=True) for each in checked),
    )


def _headline(within: int, total: int, asked: str) -> str:
    """For a check that found no breach."""
    if within == total:
        return f"No breach{f' at any of {total} places' if total > 1 else ''}, {asked}."
    count = f" for {total - within} of {total} places" if total > 1 else ""
    return f"No full answer{count}, {asked}."


def _clear_days(checked: Sequence[Checked]) -> str:
    """Name the days on which every site is known to be within the limits in all the asked hours."""
    clear = set(checked[0].asked.days)
    for _, asked, finding, _ in checked:
        judged = set(finding.verdict.hours)
        bad = {*finding.unknown_hours, *(at for each in finding.breaches for at in each.span.hours)}
        clear &= {
            day
            for day, interval in zip(asked.days, asked.intervals, strict=True)
            if (hours := judged & {clock.hour_of(interval.start), *interval.hours})
            and hours.isdisjoint(bad)
        }
    if not clear:
        return ""
    days = [wording.days(run[0], run[-1]) for run in wording.runs_of_days(sorted(clear))]
    where = " at every place" if checked[1:] else ""
    return f"The asked hours are within limits{where} on {wording.listed(days)}."


def sources_of(each: Checked) -> list[Provenance]:
    site, forecast, extras, *_ = each.weather
    credits = each.warning_report.credits
    return [
        Provenance.of(served, site.place, None, credits) for served in (forecast, extras) if served
    ]


def _refusal(outcomes: Sequence[Checked | ToolError]) -> ToolError:
    """The error for a call in which no site has any data. It still gives the warnings."""
    checked = [each for each in outcomes if isinstance(each, Checked)]
    reasons = [
        each.weather.failure if isinstance(each, Checked) else str(each) for each in outcomes
    ]
    if len(set(reasons)) > 1:
        reasons = [f"Place {number}: {reason}" for number, reason in enumerate(reasons, 1)]
    reports = [(each.weather.site.name, each.warning_report) for each in checked]
    problem = wording.sentences(
        "Nothing could be checked, so the status is unknown.",
        *dict.fromkeys(reasons),
        *warnings.openings_for_several(reports),
    )
    outages: list[SiteWeather | Unavailable] = [each.weather for each in checked]
    outages += [each for each in outcomes if isinstance(each, Unavailable)]
    if outages:
        return Unavailable(problem, is_over_budget=all(each.is_over_budget for each in outages))
    return ToolError(problem)


def _row(outcome: Checked | ToolError, most_breaches: int) -> CheckedPlace:
    if isinstance(outcome, ToolError):
        return CheckedPlace(status="unknown", error=str(outcome))
    weather, asked, finding, warning_report = outcome
    breaches = [_breach_row(each, asked.zone) for each in _kept(finding.breaches, most_breaches)]
    row: CheckedPlace = rows.known(
        {
            "place": named_place(weather.site, weather.forecast),
            "status": finding.status,
            "breaches": breaches if breaches or not finding.doubt else None,
            **warning_report.fields,
            "error": finding.doubt or None,
        }
    )
    return row


def _kept(breaches: Sequence[Breach], most: int) -> Sequence[Breach]:
    """The worst breach of each limit, and as many of the earliest as there is room for."""
    if len(breaches) <= most:
        return breaches
    worst = {each.limit: each for each in sorted(breaches, key=lambda each: each.excess)}
    kept = list(dict.fromkeys([*worst.values(), *breaches]))[:most]
    return sorted(kept, key=lambda each: each.span.start)


def _breach_row(breach: Breach, zone: ZoneInfo) -> BreachRow:
    start, end = (clock.hour_label(at, zone) for at in breach.span)
    row = BreachRow(limit=breach.limit.name, start=start, end=end)
    if breach.limit != NO_THUNDER:
        row |= {"peak": breach.peak, "peak_time": clock.hour_label(breach.peak_time, zone)}
    return row
