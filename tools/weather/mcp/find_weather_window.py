"""find_weather_window: the runs of hours that keep within a caller's limits."""

import math
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple, NotRequired, Self, cast
from zoneinfo import ZoneInfo

from pydantic import Field, SkipValidation, model_validator

from tools.weather.answers import errors, intervals, rows, summaries, warnings, wording
from tools.weather.answers.all_clear import Assessment, assess
from tools.weather.answers.envelope import PlaceAnswer, Units, envelope
from tools.weather.answers.places import Site
from tools.weather.answers.warnings import WithWarnings
from tools.weather.datasets import catalogue, extras, warning_checks
from tools.weather.datasets.extras import Extended
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain import aggregates, almanac, asked_time, clock, windows
from tools.weather.domain.alerts import Alert
from tools.weather.domain.asked_time import AskedTime, TimeArguments
from tools.weather.domain.clock import HOUR, Interval
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Forecast
from tools.weather.domain.timeline import Timeline, resample_hourly
from tools.weather.domain.units import System
from tools.weather.domain.windows import Breach, Limit
from tools.weather.mcp.arguments import WEATHER, Days, End, Start, TimeOfDay, WeatherArguments
from weathermcp.family import Call, tool
from weathermcp.family.datasets import Served

MAX_WINDOWS = 50
WINDOWS_IN_SUMMARY = 3
MAX_HAZARDS_PER_WINDOW = 2

_SIX_HOUR_NOTE = (
    "Some of this comes in six-hour periods. Each of their hours is judged by the whole period, "
    "with a sixth of its precipitation."
)


class Criteria(NamedTuple):
    limits: Sequence[Limit]
    min_hours: int
    daylight_only: bool


class WindowArguments(WeatherArguments):
    start: Start = None
    end: End = None
    days: Days = None
    time_of_day: TimeOfDay = None
    min_hours: int = Field(1, ge=1, le=384, description="Default: 1.")
    min_temperature: float | None = Field(None, description="Limits are in the user's units.")
    max_temperature: float | None = Field(None, description="Inclusive.")
    max_wind_speed: float | None = Field(None, ge=0, description="Mean wind.")
    max_wind_gusts: float | None = Field(None, ge=0, description="Gusts.")
    max_precipitation: float | None = Field(None, ge=0, description="In an hour. 0 means dry.")
    max_precipitation_probability: float | None = Field(None, ge=0, le=100, description="Percent.")
    max_cloud_cover: float | None = Field(None, ge=0, le=100, description="Percent.")
    daylight_only: bool = Field(False, description="Sunrise to sunset.")

    @model_validator(mode="after")
    def temperatures_are_in_order(self) -> Self:
        low, high = self.min_temperature, self.max_temperature
        if low is not None and high is not None and low > high:
            raise ValueError("Invalid min_temperature: it is above max_temperature.")
        return self

    def asked(self, zone: ZoneInfo) -> AskedTime:
        sent = TimeArguments(self.start, self.end, self.days, self.time_of_day)
        # If no length is given, search enough days that a long window can begin at any hour of the
        # first day.
        least_days = 1 + math.ceil((self.min_hours - 1) / 24) if self.min_hours > 12 else 1
        return asked_time.ahead(time.time(), zone, sent, least_days=least_days, takes_instants=True)

    @property
    def criteria(self) -> Criteria:
        named = (name for name in type(self).model_fields if name.startswith(("min_", "max_")))
        limits = [
            Limit(name[4:], is_upper=name.startswith("max_"), value=value)
            for name in named
            if name != "min_hours" and (value := getattr(self, name)) is not None
        ]
        return Criteria(limits, self.min_hours, self.daylight_only)


class WindowRow(rows.Spanned, rows.FigureRow):
    hours: int
    warning: NotRequired[str]
    cloud_cover_mean: NotRequired[float]


class WindowsAnswer(WithWarnings, PlaceAnswer):
    units: Units
    windows: SkipValidation[list[WindowRow]]

    def details(self) -> Iterator[str]:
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
    instructions="when it suits.",
    examples=[{"city": "Dublin", "min_hours": 3, "max_precipitation": 0, "daylight_only": True}],
)
@errors.as_tool_errors()
def find_weather_window(arguments: WindowArguments, call: Call) -> WindowsAnswer:
    """When it will be dry, calm or warm enough: each run of hours within all the limits, or else
    the nearest miss."""
    site = arguments.locate(call)
    asked = arguments.asked(site.place.zone)
    check = warning_checks.begin(site.place, site.language, site.resolved.area)
    served = catalogue.FORECAST.get(site.subject, call)
    include = () if arguments.max_cloud_cover is None else ("cloud_cover",)
    timeline, within = served.data.timeline, asked._replace(beyond=None)
    extended = extras.for_forecast(timeline, site.subject, within, include, call)
    return build_answer(
        site, served, check.finished(), extended, asked, arguments.criteria, arguments.system(call)
    )


def build_answer(
    site: Site,
    served: Served[Forecast],
    check: WarningCheck,
    extended: Extended,
    asked: AskedTime,
    criteria: Criteria,
    system: System,
) -> WindowsAnswer:
    place = site.place
    _, ahead = intervals.sum_up_remaining(extended, asked)
    steps = _candidates(extended.timeline, ahead.asked, place, criteria.daylight_only)
    broken = windows.breaches(steps, criteria.limits, system)
    runs = windows.runs(steps.only([not each for each in broken]))
    found = [run for run in runs if windows.hours_in(run) >= criteria.min_hours]
    assessed = assess(site, check, ahead.asked.intervals)
    if "already_passed" in asked.caveats:
        found, outcome = [], "no window is left"
    elif found:
        outcome = _listed(found, place, assessed)
    else:
        outcome = f"no window. {_nearest(steps, broken, runs, criteria, place, system)}"
    unknown = sorted(
        {_title(limit) for each in broken for limit in each if each[limit].value is None}
    )
    warning_report = warnings.report(assessed, check, site, leading=list(map(_span, found)))
    summary = wording.sentences(
        warning_report.serious,
        _touched(found, assessed),
        f"{site.label}, {wording.asked_time(ahead.asked)}, "
        f"{_describe_criteria(criteria, system)}: {outcome}.",
        warning_report.remark_for_a_plan,
        f"Hours with no data on {wording.listed(unknown)} do not count." if unknown else "",
        *extended.failures.values(),
        "Some hours are missing, and do not count." if ahead.totals.incomplete else "",
        wording.passed_hours(asked, ahead.asked),
        _SIX_HOUR_NOTE if summaries.long_steps(ahead.steps) else "",
        wording.caveats(asked),
        "The forecast ends there." if asked.beyond else "",
    )
    return WindowsAnswer(
        **envelope(site, served, summary, asked.span, [*extended.credits, *warning_report.credits]),
        **warning_report.fields,
        units=Units.of(system),
        windows=[
            _row(run, place, system, _hazards(run, assessed, check.language))
            for run in found[:MAX_WINDOWS]
        ],
    )


def _candidates(
    timeline: Timeline, asked: AskedTime, place: Location, daylight_only: bool
) -> Timeline:
    """The asked hours, or only those of them in which the sun is up from start to end."""
    steps = resample_hourly(timeline).within(asked.intervals)
    if not daylight_only:
        return steps
    return steps.only(
        [
            almanac.is_sun_up(place, start) and almanac.is_sun_up(place, start + HOUR)
            for start in steps.starts
        ]
    )


def _row(run: Timeline, place: Location, system: System, warning: str) -> WindowRow:
    fields = {
        "start": clock.iso(run.starts[0], place.zone),
        "end": clock.iso(run.ends[-1], place.zone),
        "hours": windows.hours_in(run),
        "warning": warning or None,
        **rows.figures(aggregates.totals_over(run, _span(run)), system),
    }
    return cast(WindowRow, rows.known(fields))


def _span(run: Timeline) -> Interval:
    return Interval(run.starts[0], run.ends[-1])


def _touching(run: Timeline, alerts: Sequence[Alert]) -> list[Alert]:
    span = [_span(run)]
    return [alert for alert in alerts if alert.holds_during(span)]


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


def _describe_criteria(criteria: Criteria, system: System) -> str:
    parts = [
        f"{_title(limit)} {'at most' if limit.is_upper else 'at least'} "
        + _amount(limit, limit.value, system)
        for limit in criteria.limits
    ]
    parts += ["daylight"] if criteria.daylight_only else []
    length = f"{wording.counted(criteria.min_hours, 'hour')} or more"
    return f"for {length} with {wording.listed(parts) if parts else 'no limits given'}"


def _listed(found: list[Timeline], place: Location, assessed: Assessment) -> str:
    first = "; ".join(_when(run, place, assessed) for run in found[:WINDOWS_IN_SUMMARY])
    if len(found) <= WINDOWS_IN_SUMMARY:
        return f"{wording.counted(len(found), 'window')}: {first}"
    longest = _when(max(found, key=windows.hours_in), place, assessed)
    cut = f". Only the first {MAX_WINDOWS} are listed" if len(found) > MAX_WINDOWS else ""
    return f"{len(found)} windows. The first: {first}. The longest: {longest}{cut}"


def _nearest(
    steps: Timeline,
    broken: list[windows.Breaches],
    runs: list[Timeline],
    criteria: Criteria,
    place: Location,
    system: System,
) -> str:
    """For a search that found no window, describe the nearest miss and the longest good run."""
    parts = []
    if miss := windows.nearest_miss(steps, broken, criteria.min_hours):
        reasons = [_breach(limit, breach, system) for limit, breach in miss.worst.items()]
        failing = wording.counted(miss.failing_hours, "hour")
        parts.append(
            f"The nearest miss is {wording.interval(miss.interval, place.zone)}, where "
            f"{wording.listed(reasons)} ({failing} out of limits)"
        )
    else:
        light = " of daylight" if criteria.daylight_only else ""
        parts.append(
            f"That time holds no {wording.counted(criteria.min_hours, 'hour')}{light} in a row"
        )
    if runs:
        longest = _when(max(runs, key=windows.hours_in), place)
        parts.append(f"The longest run within the limits is {longest}")
    return ". ".join(parts)


def _breach(limit: Limit, breach: Breach, system: System) -> str:
    if breach.value is None:
        return f"there is no data on {_title(limit)}"
    if limit == windows.DRY and not breach.value:
        return "a trace of precipitation falls"
    verb = "rises to" if limit.is_upper else "falls to"
    return f"{_title(limit)} {verb} {_amount(limit, breach.value, system)}"


def _when(run: Timeline, place: Location, assessed: Assessment | None = None) -> str:
    hours = wording.counted(windows.hours_in(run), "hour")
    note = ", under a warning" if assessed and _touching(run, assessed.alerts) else ""
    return f"{wording.interval(_span(run), place.zone)} ({hours}{note})"


def _title(limit: Limit) -> str:
    names = {"wind_gusts": "gust speed", "precipitation": "hourly precipitation"}
    return names.get(limit.variable, limit.variable.replace("_", " "))


def _amount(limit: Limit, value: float, system: System) -> str:
    symbol = system.unit_of(limit.variable).symbol or "%"
    return f"{value:g}{'' if symbol[0] in '°%' else ' '}{symbol}"
