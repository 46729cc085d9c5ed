"""get_forecast: the forecast for some days or hours."""

import time
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Literal
from zoneinfo import ZoneInfo

from pydantic import SkipValidation

from tools.weather.answers import (
    chart,
    errors,
    included,
    intervals,
    phrases,
    response_cache,
    rows,
    summaries,
    typical,
    warnings,
    wording,
)
from tools.weather.answers.detail import FEWER_HOURS, Detail
from tools.weather.answers.envelope import ExtendedUnits, PlaceAnswer, envelope, fitted
from tools.weather.answers.places import Site
from tools.weather.answers.warnings import WithWarnings
from tools.weather.datasets import catalogue, extras, warning_checks
from tools.weather.datasets.extras import Extended
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain import asked_time, story
from tools.weather.domain.aggregates import Aggregate
from tools.weather.domain.asked_time import AskedTime, TimeArguments
from tools.weather.domain.clock import Interval
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Forecast
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.units import System
from tools.weather.mcp.arguments import (
    WEATHER,
    Days,
    DetailArgument,
    End,
    IncludeArguments,
    Start,
    TimeOfDay,
    WeatherArguments,
)
from tools.weather.mcp.card import forecast_card
from weathermcp.family import Call, tool
from weathermcp.family.datasets import Served

# All the places in a time zone share the meaning of "tomorrow", which changes only on the minute.
_asked_time = lru_cache(1024)(asked_time.ahead_or_typical)


class ForecastArguments(IncludeArguments, DetailArgument, WeatherArguments):
    start: Start = None
    end: End = None
    days: Days = None
    time_of_day: TimeOfDay = None

    def asked(self, zone: ZoneInfo, detail: Detail) -> AskedTime:
        sent = TimeArguments(self.start, self.end, self.days, self.time_of_day)
        asked = _asked_time(time.time() // 60 * 60, zone, sent)
        if asked.hours:
            detail.check_rows(asked.hour_count, FEWER_HOURS)
        return asked


class ForecastAnswer(WithWarnings, PlaceAnswer):
    basis: Literal["forecast", "typical"] = "forecast"
    units: ExtendedUnits
    totals: SkipValidation[rows.TotalsRow | None] = None
    daily: SkipValidation[list[rows.ExtendedDayRow] | None] = None
    hourly: SkipValidation[list[rows.ExtendedHourRow] | None] = None
    series: chart.HiddenSeries = None

    def as_meta(self) -> dict[str, Any]:
        return chart.as_meta([self.series]) | chart.warning_texts([self.warnings])

    def details(self) -> Iterator[str]:
        if self.totals and not self.daily and self.basis == "forecast":
            yield rows.as_a_line("Totals", self.totals, self.units)
        yield rows.hourly_table(self.hourly or [], self.units)
        yield rows.daily_table(self.daily or [], self.units)


@tool(
    scope=WEATHER,
    card=forecast_card,
    title="Weather forecast",
    instructions="any date.",
    examples=[
        {"city": "Leeds", "start": "weekend"},
        {"city": "Tokyo", "start": "tomorrow", "time_of_day": "evening"},
    ],
)
@errors.as_tool_errors()
def get_forecast(arguments: ForecastArguments, call: Call) -> ForecastAnswer:
    """Any days or hours of the next 16 days, with totals; for later dates, what is typical. A time
    or time_of_day gives hourly rows. After midnight, get_weather has the rest of the night. No data
    on road surfaces or aurora."""
    site, include = arguments.locate(call), arguments.included
    detail = arguments.level_of_detail(call)
    asked = arguments.asked(site.place.zone, detail)
    system = arguments.system(call)
    if asked.basis == "typical":
        return typical_answer(
            site, typical.look_up(site.subject, asked, call), include, system, detail
        )
    thresholds = arguments.thresholds(system)
    check = warning_checks.begin(site.resolved, site.language)
    served = catalogue.FORECAST.get(site.subject, call)
    check = check.finished()

    def build() -> ForecastAnswer:
        extended = extras.for_forecast(served, site.subject, asked, include, call)
        return build_answer(
            site,
            served,
            check,
            extended._replace(thresholds=thresholds),
            asked,
            system,
            detail,
            about_wind=bool(arguments.wind_unit),
        )

    # Included variables and typical weather come from other datasets, whose versions are not in the
    # response cache's key.
    if include or asked.beyond:
        return build()
    return response_cache.get_or_build(arguments, site, system, detail, served, check, build)


def typical_answer(
    site: Site, usual: typical.Typical, include: tuple[str, ...], system: System, detail: Detail
) -> ForecastAnswer:
    """It has totals alone, because rows of days would pass for a forecast."""
    asked = usual.asked
    summary = wording.sentences(
        f"{site.label}, {wording.dates(asked.days[0], asked.days[-1])}.",
        usual.caution,
        usual.in_words(system),
        typical.first_forecast(asked),
        typical.caveats(asked, include),
    )
    answer = ForecastAnswer(
        **envelope(site, usual.served, summary, detail=detail),
        basis="typical",
        units=ExtendedUnits.of(system),
        totals=usual.totals(system),
    )
    return fitted([answer], detail)


def build_answer(
    site: Site,
    served: Served[Forecast],
    check: WarningCheck,
    extended: Extended,
    asked: AskedTime,
    system: System,
    detail: Detail,
    *,
    about_wind: bool = False,
) -> ForecastAnswer:
    place, timeline = site.place, extended.timeline
    days, ahead = intervals.sum_up_remaining(extended, asked)
    has_hours = asked.names_hours and detail.fits(asked.hour_count)
    lacks_hours = asked.names_hours and detail.has_rows and not has_hours
    warning_report = warnings.during(ahead.asked.intervals, check, site)
    told = story.without_ragged_end(timeline, ahead)
    if told is not ahead and extended.include:  # Normals and degree days are added by the day.
        _, told = intervals.sum_up(extended, asked, told.asked)
    summary = wording.sentences(
        f"{site.label}, {wording.asked_time(told.asked)}.",
        warning_report.opening,
        included.figures(extended, told, system),
        included.missing(extended, told),
        summaries.tell(
            told,
            system,
            whole_days=days if asked.is_whole_days else None,
            dawn=story.coldest_dawn(timeline, ahead.asked, place),
            at_elevation=bool(site.height),
            about_wind=about_wind,
        ),
        "" if told is ahead else "Later hours are incomplete, and left out.",
        _earlier(timeline, asked, ahead, system),
        "" if asked.names_hours else _polar(place, asked),
        warning_report.remark,
        phrases.long_steps(ahead.steps),
        wording.caveats(asked),
        typical.beyond_the_forecast(asked, extended, system),
        "That is too long for hourly rows." if lacks_hours else "",
    )
    credits = [*extended.credits, *warning_report.credits]
    totals, series = intervals.remaining_totals(ahead, system), None
    if not (has_hours and totals):
        series = chart.series(ahead.steps, place.zone, system, with_conditions=True)
        if not totals:  # The time has passed, but the card must still show what the summary tells.
            series["totals"] = rows.totals(ahead, system)
    answer = ForecastAnswer(
        **envelope(site, served, summary, asked.span, credits, detail=detail),
        **warning_report.fields,
        units=ExtendedUnits.of(system, extended.include),
        totals=totals,
        daily=intervals.day_rows(days, place, system) if detail.has_rows else None,
        hourly=intervals.hour_rows(extended, asked, place, system) if has_hours else None,
        series=series,
    )
    # Warnings do not count towards the size, so that they never make a forecast fail.
    return detail.check_size(fitted([answer], detail), not_counting=warning_report)


def _earlier(timeline: Timeline, asked: AskedTime, ahead: Aggregate, system: System) -> str:
    """Say what the hours that have passed add, as the rows have them and the story does not."""
    if ahead.asked is asked:
        return ""
    gone = timeline.within(
        asked.inside(Interval(asked.span.start, ahead.asked.span.start)).intervals
    )
    low, high = story.passed_extremes(gone, ahead.totals)
    parts = [
        phrases.what_fell(gone, asked.zone, system),
        "" if low is None else f"a low of {system.temperature.say(low)}",
        "" if high is None else f"a high of {system.temperature.say(high)}",
    ]
    return f"Earlier today: {'; '.join(filter(None, parts))}." if any(parts) else ""


def _polar(place: Location, asked: AskedTime) -> str:
    if all("daylight" in rows.sun_times(place, day) for day in asked.days):
        return phrases.daylight(rows.sun_times(place, asked.days[0]))
    return ""
