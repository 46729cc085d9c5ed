"""find_weather_window: the runs of hours that keep within a caller's limits."""

import math
import time
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import NamedTuple, NotRequired, cast
from zoneinfo import ZoneInfo

from pydantic import Field, SkipValidation

from tools.weather.answers import (
    errors,
    intervals,
    limits,
    rows,
    summaries,
    warnings,
    wording,
)
from tools.weather.answers.all_clear import Assessment, assess
from tools.weather.answers.detail import Detail
from tools.weather.answers.envelope import PlaceAnswer, Units, envelope, fitted
from tools.weather.answers.phrases import Calendar
from tools.weather.answers.places import Site
from tools.weather.answers.warnings import WithWarnings
from tools.weather.datasets import catalogue, extras, warning_checks
from tools.weather.datasets.extras import Extended
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain import aggregates, asked_time, clock, story
from tools.weather.domain.alerts import Alert
from tools.weather.domain.asked_time import AskedTime, TimeArguments
from tools.weather.domain.clock import HOUR, Interval
from tools.weather.domain.limits import DRY, Criteria, Verdict, judge
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Forecast
from tools.weather.domain.timeline import Timeline, concatenate
from tools.weather.domain.units import WHOLE, System
from tools.weather.mcp.arguments import (
    WEATHER,
    Days,
    DetailArgument,
    End,
    LimitArguments,
    Start,
    TimeOfDay,
    WeatherArguments,
)
from weathermcp.family import Call, tool
from weathermcp.family.datasets import Served

MAX_WINDOWS = {"summary": 6, "normal": 50, "full": 400}  # The rows at each level of detail.
MAX_GROUPS_SAID = 3
LONGEST_NIGHT = 12 * HOUR  # A window no longer than this is said as "Friday 22:00-06:00".
MAX_HAZARDS_PER_WINDOW = 2

ALL_DAY = "all day"


class Group(NamedTuple):
    """Windows that can be said together, as "Monday and Friday, 09-15"."""

    spans: list[Interval]
    hours: str | None  # The clock times that they share. None for one window that spans days.
    is_warned: bool


class SearchArguments(WeatherArguments):
    start: Start = None
    end: End = None
    days: Days = None
    time_of_day: TimeOfDay = None
    min_hours: int = Field(1, ge=1, le=384, description="Default: 1.")


class WindowArguments(DetailArgument, LimitArguments, SearchArguments):
    def asked(self, zone: ZoneInfo) -> AskedTime:
        sent = TimeArguments(self.start, self.end, self.days, self.time_of_day)
        # If no length is given, search enough days that a long window can begin at any hour of the
        # first day.
        least_days = 1 + math.ceil((self.min_hours - 1) / 24) if self.min_hours > 12 else 1
        return asked_time.ahead(time.time(), zone, sent, least_days=least_days, takes_instants=True)


class WindowRow(rows.Spanned, rows.FigureRow):
    hours: int
    warning: NotRequired[str]
    cloud_cover_mean: NotRequired[float]
    humidity_mean: NotRequired[float]


class WindowsAnswer(WithWarnings, PlaceAnswer):
    units: Units
    windows: SkipValidation[list[WindowRow]]

    def details(self) -> Iterator[str]:
        if not any(each.keys() & rows.FigureRow.__annotations__ for each in self.windows):
            return  # The summary has all that such rows hold.
        headings = {"warning": "Warning", "start": "Start", "end": "End", "hours": "Hours"}
        yield wording.table(
            self.windows,
            headings | rows.figure_headings(self.windows, self.units),
            start=[each["start"][:16].replace("T", " ") for each in self.windows],
            end=[each["end"][:16].replace("T", " ") for each in self.windows],
            wind_direction=rows.compass_points(self.windows),
        )


@tool(
    scope=WEATHER,
    title="Find a weather window",
    instructions="best times.",
    examples=[{"city": "Dublin", "min_hours": 3, "max_precipitation": 0, "daylight_only": True}],
)
@errors.as_tool_errors()
def find_weather_window(arguments: WindowArguments, call: Call) -> WindowsAnswer:
    """When it will be dry, calm or warm enough: each run of hours within all the limits, or
    the nearest miss."""
    site = arguments.locate(call)
    asked = arguments.asked(site.place.zone)
    check = warning_checks.begin(site.resolved, site.language)
    served = catalogue.FORECAST.get(site.subject, call)
    criteria = arguments.criteria_in(arguments.system(call))
    within = asked._replace(beyond=None)
    extended = extras.for_forecast(served, site.subject, within, criteria.extras, call)
    detail = arguments.level_of_detail(call)
    return build_answer(
        site, served, check.finished(), extended, asked, criteria, arguments.min_hours, detail
    )


def build_answer(
    site: Site,
    served: Served[Forecast],
    check: WarningCheck,
    extended: Extended,
    asked: AskedTime,
    criteria: Criteria,
    min_hours: int,
    detail: Detail,
) -> WindowsAnswer:
    place, system = site.place, criteria.system
    _, ahead = intervals.sum_up_remaining(extended, asked)
    verdict = judge(extended.timeline, ahead.asked.intervals, place, criteria)
    found = [run for run in verdict.windows() if len(run) >= min_hours]
    assessed = assess(site, check, ahead.asked.intervals)
    length = [f"{min_hours} hours or more"] if min_hours > 1 else []
    wanted = ", ".join([*limits.describe(criteria), *length]) or "no limits given"
    if "already_passed" in asked.caveats:
        found, outcome = [], f"No window is left ({wanted})."
    elif found:
        listed = _listed(found, ahead.asked, assessed.alerts)
        outcome = f"{wording.counted(len(found), 'window')} ({wanted}): {listed}."
    else:
        nearest = _nearest(verdict, criteria, min_hours, ahead.asked)
        outcome = f"No window ({wanted}). {nearest}"
    unknown = sorted(set(map(limits.title, verdict.lacking())))
    warning_report = warnings.report(assessed, check, site, leading=[run.span for run in found])
    summary = wording.sentences(
        f"{site.label}, {wording.asked_time(ahead.asked)}.",
        warning_report.opening,
        _touched(found, assessed),
        outcome,
        _despite_limits(concatenate(found), criteria, ahead.asked) if found else "",
        warning_report.remark_for_a_plan,
        f"Hours with no data on {wording.listed(unknown)} do not count." if unknown else "",
        *extended.failures.values(),
        "Some hours are missing, and do not count."
        if ahead.totals.incomplete and not unknown
        else "",
        limits.SIX_HOUR_NOTE if ahead.steps.has_long_steps else "",
        wording.caveats(asked),
        "The forecast ends there." if asked.beyond else "",
    )
    credits = [*extended.credits, *warning_report.credits]
    window_rows = [
        _row(run, place, system, _hazards(run, assessed, check.language), detail)
        for run in found[: MAX_WINDOWS[detail.name]]
    ]

    def with_rows(count: int) -> WindowsAnswer:
        cut = f"Details are given up to window {count}." if count < len(found) else ""
        text = wording.sentences(summary, cut)
        return WindowsAnswer(
            **envelope(site, served, text, asked.span, credits, detail=detail),
            **warning_report.fields,
            units=Units.of(system),
            windows=window_rows[:count],
        )

    # One row always stays, because none would mean that there is no window.
    return fitted(map(with_rows, range(len(window_rows) or 1, 0, -1)), detail)


def _row(run: Timeline, place: Location, system: System, warning: str, detail: Detail) -> WindowRow:
    fields = {
        "start": clock.iso(run.starts[0], place.zone),
        "end": clock.iso(run.ends[-1], place.zone),
        "hours": len(run),
        "warning": warning or None,
        **(rows.figures(aggregates.totals_over(run, run.span), system) if detail.has_rows else {}),
    }
    return cast(WindowRow, rows.known(fields))


def _touching(run: Timeline, alerts: Sequence[Alert]) -> list[Alert]:
    return [alert for alert in alerts if alert.holds_during([run.span])]


def _hazards(run: Timeline, assessed: Assessment, language: str | None) -> str:
    """Name the worst of the warnings that overlap the window, or that may overlap it."""
    named = (
        doubt + warnings.hazard(alert.in_language(language))
        for doubt, alerts in (("", assessed.alerts), ("perhaps ", assessed.unmatched))
        for alert in _touching(run, alerts)[:MAX_HAZARDS_PER_WINDOW]
    )
    return "; ".join(dict.fromkeys(named))


def _touched(found: list[Timeline], assessed: Assessment) -> str:
    if not (count := sum(bool(_touching(run, assessed.alerts)) for run in found)):
        return ""
    some = "the window" if len(found) == 1 else f"{count} of the {len(found)} windows"
    return f"A warning touches {some}."


def _despite_limits(within: Timeline, criteria: Criteria, asked: AskedTime) -> str:
    """Tell what the windows' hours hold that the limits did not rule out."""
    hazards = [summaries.KINDS[hazard] for hazard in story.hazards(within)]
    parts = [f"that includes hours with {wording.listed(hazards)}"] if hazards else []
    limited = {limit.variable for limit in criteria.limits}
    chance = story.chance(within)
    is_dry_by_amount = DRY in criteria.limits and "precipitation_probability" not in limited
    if is_dry_by_amount and chance >= story.REAL_CHANCE:
        peak = story.time_of(within, "precipitation_probability", chance)
        when = f" {Calendar.for_asked(asked).at(peak)}" if peak else ""
        parts.append(f"the chance of precipitation still reaches {WHOLE(chance)}%{when}")
    return wording.as_sentences(parts)


def group_windows(
    spans: Sequence[Interval], zone: ZoneInfo, alerts: Sequence[Alert] = ()
) -> list[Group]:
    """Group the windows that have the same clock times, and are alike in being warned."""
    groups: dict[object, Group] = {}
    for span in spans:
        hours = _clock_times(span, zone)
        is_warned = any(alert.holds_during([span]) for alert in alerts)
        group = groups.setdefault((hours or span, is_warned), Group([], hours, is_warned))
        group.spans.append(span)
    return list(groups.values())


def _clock_times(span: Interval, zone: ZoneInfo) -> str | None:
    """The times of a window that is within a day or a night, or "all day" for one of whole days."""
    first, last = _dates(span, zone)
    # In India a day's first hour begins at 00:30, and so its last ends at 00:30 on the next date.
    hours = clock.whole_day(first, zone).hours, clock.whole_day(last, zone).hours
    if (span.start, span.end - HOUR) == (hours[0][0], hours[1][-1]):
        return ALL_DAY
    is_short = first == last or span.seconds <= LONGEST_NIGHT
    start, end = wording.time(span.start, zone), wording.time(span.end, zone)
    return f"{start}-{end.replace('00:00', '24:00')}" if is_short else None


def _dates(span: Interval, zone: ZoneInfo) -> tuple[date, date]:
    """The dates on which a window's first and last hours begin."""
    return clock.local(span.start, zone).date(), clock.local(span.end - HOUR, zone).date()


def _listed(found: Sequence[Timeline], asked: AskedTime, alerts: Sequence[Alert] = ()) -> str:
    spans = [run.span for run in found]
    groups = group_windows(spans, asked.zone, alerts)
    text = "; ".join(_when(group, asked) for group in groups[:MAX_GROUPS_SAID])
    if later := [span for group in groups[MAX_GROUPS_SAID:] for span in group.spans]:
        text += f"; and {len(later)} more"
        if (longest := max(spans, key=lambda span: span.seconds)) in later:
            (group,) = group_windows([longest], asked.zone, alerts)
            text += f". The longest is {_when(group, asked)}"
    return text


def _when(group: Group, asked: AskedTime) -> str:
    zone, calendar = asked.zone, Calendar.for_asked(asked)
    notes = ["under a warning"] if group.is_warned else []
    if group.hours is None:
        start, end = span = group.spans[0]
        first, last = (calendar.day(clock.local(at, zone).date()) for at in (start, end - 1))
        closing = wording.time(end, zone).replace("00:00", "24:00")
        text = f"{first} {wording.time(start, zone)} to {last} {closing}"
        notes.insert(0, wording.counted(span.seconds // HOUR, "hour"))
    else:
        names = []
        for span in group.spans:
            opens, closes = _dates(span, zone)
            count = (closes - opens).days + 1 if group.hours == ALL_DAY else 1
            days = [opens + timedelta(days=n) for n in range(count)]
            each = [calendar.day(day) for day in days]
            names += each if len(each) <= 3 else [f"{each[0]} to {each[-1]}"]
        is_the_asked_day = asked.days == [opens] and len(names) == 1
        text = group.hours if is_the_asked_day else f"{wording.listed(names)} {group.hours}"
    return f"{text} ({', '.join(notes)})" if notes else text


def _nearest(verdict: Verdict, criteria: Criteria, min_hours: int, asked: AskedTime) -> str:
    """For a search that found no window, describe the nearest miss and the longest good run."""
    light = " of daylight" if criteria.daylight_only else ""
    if miss := verdict.nearest_miss(min_hours):
        reasons = [
            f"no data on {limits.title(limit)}"
            if value is None
            else limits.excess(limit, value, criteria.system)
            for limit, (value, _) in miss.worst.items()
        ]
        (group,) = group_windows([miss.interval], asked.zone)
        text = f"The nearest miss is {_when(group, asked)}, with {wording.listed(reasons)}"
        if miss.failing_hours < min_hours:
            text += f" ({wording.counted(miss.failing_hours, 'hour')} out of limits)"
    elif min_hours > 1:
        text = f"That time holds no {min_hours} hours{light} in a row"
    else:
        text = f"That time holds no whole hour{light}"
    if runs := verdict.windows():
        text += f". The longest run within the limits is {_listed([max(runs, key=len)], asked)}"
    return f"{text}."
