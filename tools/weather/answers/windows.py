"""The runs of hours that keep within a caller's limits."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tools.weather.answers import (
    alert_wording,
    forecast,
    rows,
    summaries,
    tables,
    times,
    warnings,
    wording,
)
from tools.weather.answers.all_clear import Assessment, assess
from tools.weather.answers.frame import Number, PlaceAnswer, Site, Units, frame
from tools.weather.answers.warnings import WithWarnings
from tools.weather.datasets.extras import Extended
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain import aggregates, almanac, clock, windows
from tools.weather.domain.alerts import Alert
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.clock import HOUR, Interval
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Forecast
from tools.weather.domain.timeline import Timeline, resample_hourly
from tools.weather.domain.units import System
from tools.weather.domain.windows import Breach, Limit
from weathermcp.datasets.cache import Served

MAX_WINDOWS = 50
WINDOWS_IN_SUMMARY = 3
HAZARDS_IN_A_ROW = 2

_SPREAD_OUT = (
    "Some of this comes in six-hour periods. Each of their hours is judged by the whole period, "
    "with a sixth of its precipitation."
)


class Demands(NamedTuple):
    limits: Sequence[Limit]
    min_hours: int
    daylight_only: bool


class _Lasting(rows.Spanned):
    hours: int
    warning: str | None = None


class WindowRow(rows.FigureRow, _Lasting):
    cloud_cover_mean: Number = None


class WindowsAnswer(WithWarnings, PlaceAnswer):
    units: Units
    windows: list[WindowRow]

    def details(self) -> Iterator[str]:
        headings = {"warning": "Warning", "start": "Start", "end": "End", "hours": "Hours"}
        yield wording.table(
            self.windows,
            headings | tables.figure_headings(self.windows, self.units),
            start=[each.start[:16].replace("T", " ") for each in self.windows],
            end=[each.end[:16].replace("T", " ") for each in self.windows],
            wind_direction=tables.compass_points([each.wind_direction for each in self.windows]),
        )


def windows_answer(
    site: Site,
    served: Served[Forecast],
    check: WarningCheck,
    extended: Extended,
    asked: AskedTime,
    demands: Demands,
    system: System,
) -> WindowsAnswer:
    place = site.place
    _, ahead = forecast.summed_ahead(extended, asked)
    steps = _candidates(extended.timeline, ahead.asked, place, demands.daylight_only)
    broken = windows.breaches(steps, demands.limits, system)
    runs = windows.runs(steps.only([not each for each in broken]))
    found = [run for run in runs if windows.hours_in(run) >= demands.min_hours]
    assessed = assess(site, check, ahead.asked.intervals)
    if "already_passed" in asked.caveats:
        found, outcome = [], "no window is left"
    elif found:
        outcome = _listed(found, place, assessed)
    else:
        outcome = f"no window. {_nearest(steps, broken, runs, demands, place, system)}"
    unknown = sorted(
        {_title(limit) for each in broken for limit in each if each[limit].value is None}
    )
    warned = warnings.told(assessed, check, site, leading=list(map(_span, found)))
    summary = wording.sentences(
        warned.serious,
        _touched(found, assessed),
        f"{place.label}, {times.of_asked(ahead.asked)}, {_demands(demands, system)}: {outcome}.",
        warned.remark_for_a_plan,
        f"Hours with no data on {wording.listed(unknown)} do not count." if unknown else "",
        *extended.failures.values(),
        "Some hours are missing, and do not count." if ahead.totals.incomplete else "",
        times.passed_hours(asked, ahead.asked),
        _SPREAD_OUT if summaries.long_steps(ahead.steps) else "",
        times.caveats(asked),
        "The forecast ends there." if asked.beyond else "",
    )
    return WindowsAnswer(
        **frame(site, served, summary, asked.span, [*extended.credits, *warned.credits]),
        **warned.fields,
        units=Units.of(system),
        windows=[
            _row(run, place, system, _hazards(run, assessed, check.language))
            for run in found[:MAX_WINDOWS]
        ],
    )


def _candidates(timeline: Timeline, asked: AskedTime, place: Location, by_day: bool) -> Timeline:
    """The asked hours. With `by_day`, only those in which the sun is up from start to end."""
    steps = resample_hourly(timeline).within(asked.intervals)
    if not by_day:
        return steps
    return steps.only(
        [
            almanac.is_sun_up(place, start) and almanac.is_sun_up(place, start + HOUR)
            for start in steps.starts
        ]
    )


def _row(run: Timeline, place: Location, system: System, warning: str) -> WindowRow:
    return WindowRow(
        start=clock.iso(run.starts[0], place.zone),
        end=clock.iso(run.ends[-1], place.zone),
        hours=windows.hours_in(run),
        warning=warning or None,
        **rows.figures(aggregates.totals_over(run, _span(run)), system),
    )


def _span(run: Timeline) -> Interval:
    return Interval(run.starts[0], run.ends[-1])


def _touching(run: Timeline, alerts: Sequence[Alert]) -> list[Alert]:
    span = [_span(run)]
    return [alert for alert in alerts if alert.holds_during(span)]


def _hazards(run: Timeline, assessed: Assessment, language: str | None) -> str:
    """The worst of those that touch the window, or that may."""
    named = (
        doubt + alert_wording.hazard(alert.in_language(language))
        for doubt, alerts in (("", assessed.alerts), ("perhaps ", assessed.unmatched))
        for alert in _touching(run, alerts)[:HAZARDS_IN_A_ROW]
    )
    return "; ".join(dict.fromkeys(named))


def _touched(found: list[Timeline], assessed: Assessment) -> str:
    if not (count := sum(bool(_touching(run, assessed.alerts)) for run in found)):
        return ""
    some = "the window" if len(found) == 1 else f"{count} of the {len(found)} windows"
    return f"A warning touches {some}."


def _demands(demands: Demands, system: System) -> str:
    said = [
        f"{_title(limit)} {'at most' if limit.is_upper else 'at least'} "
        + _amount(limit, limit.value, system)
        for limit in demands.limits
    ]
    said += ["daylight"] if demands.daylight_only else []
    length = f"{wording.counted(demands.min_hours, 'hour')} or more"
    return f"for {length} with {wording.listed(said) if said else 'no limits given'}"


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
    demands: Demands,
    place: Location,
    system: System,
) -> str:
    said = []
    if miss := windows.nearest_miss(steps, broken, demands.min_hours):
        reasons = [_breach(limit, breach, system) for limit, breach in miss.worst.items()]
        failing = wording.counted(miss.failing_hours, "hour")
        said.append(
            f"The nearest miss is {times.of_stretch(miss.interval, place.zone)}, where "
            f"{wording.listed(reasons)} ({failing} out of limits)"
        )
    else:
        light = " of daylight" if demands.daylight_only else ""
        said.append(
            f"That time holds no {wording.counted(demands.min_hours, 'hour')}{light} in a row"
        )
    if runs:
        longest = _when(max(runs, key=windows.hours_in), place)
        said.append(f"The longest run within the limits is {longest}")
    return ". ".join(said)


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
    return f"{times.of_stretch(_span(run), place.zone)} ({hours}{note})"


def _title(limit: Limit) -> str:
    names = {"wind_gusts": "gust speed", "precipitation": "hourly precipitation"}
    return names.get(limit.variable, limit.variable.replace("_", " "))


def _amount(limit: Limit, value: float, system: System) -> str:
    symbol = system.unit_of(limit.variable).symbol or "%"
    return f"{value:g}{'' if symbol[0] in '°%' else ' '}{symbol}"
