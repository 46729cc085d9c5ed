"""get_forecast: the forecast for some days or hours."""

import time
from collections.abc import Iterator
from datetime import timedelta
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import SkipValidation

from tools.weather.answers import (
    chart,
    errors,
    intervals,
    response_cache,
    rows,
    summaries,
    warnings,
    wording,
)
from tools.weather.answers.detail import FEWER_HOURS, Detail
from tools.weather.answers.envelope import ExtendedUnits, PlaceAnswer, envelope
from tools.weather.answers.places import Site
from tools.weather.answers.warnings import WithWarnings
from tools.weather.datasets import catalogue, extras, warning_checks
from tools.weather.datasets.extras import Extended
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain import almanac, asked_time
from tools.weather.domain.aggregates import ByDay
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
    Include,
    Start,
    TimeOfDay,
    WeatherArguments,
)
from tools.weather.mcp.card import forecast_card
from weathermcp.family import Call, tool
from weathermcp.family.datasets import Served


class ForecastArguments(DetailArgument, WeatherArguments):
    start: Start = None
    end: End = None
    days: Days = None
    time_of_day: TimeOfDay = None
    include: Include = None

    def asked(self, zone: ZoneInfo, detail: Detail) -> AskedTime:
        sent = TimeArguments(self.start, self.end, self.days, self.time_of_day)
        asked = asked_time.ahead(time.time(), zone, sent)
        if asked.hours:
            detail.check_rows(asked.hour_count, FEWER_HOURS)
        return asked


class ForecastAnswer(WithWarnings, PlaceAnswer):
    units: ExtendedUnits
    totals: SkipValidation[rows.TotalsRow | None] = None
    daily: SkipValidation[list[rows.ExtendedDayRow] | None] = None
    hourly: SkipValidation[list[rows.ExtendedHourRow] | None] = None
    series: chart.HiddenSeries = None

    def as_meta(self) -> dict[str, Any]:
        return chart.as_meta([self.series])

    def details(self) -> Iterator[str]:
        yield rows.hourly_table(self.hourly or [], self.units)
        yield rows.daily_table(self.daily or [], self.units)


@tool(
    scope=WEATHER,
    card=forecast_card,
    title="Weather forecast",
    instructions="16 days.",
    examples=[
        {"city": "Leeds", "start": "weekend"},
        {"city": "Tokyo", "start": "tomorrow", "time_of_day": "evening"},
    ],
)
@errors.as_tool_errors()
def get_forecast(arguments: ForecastArguments, call: Call) -> ForecastAnswer:
    """The forecast for any days or hours of the next 16 days, with totals. A time or time_of_day
    gives hourly rows. For later dates use get_climate; for a night that is past midnight,
    get_weather. No data on road surfaces or aurora."""
    site, include = arguments.locate(call), arguments.include or ()
    detail = arguments.level_of_detail(call)
    asked = arguments.asked(site.place.zone, detail)
    check = warning_checks.begin(site.place, site.language, site.resolved.area)
    served = catalogue.FORECAST.get(site.subject, call)
    check, system = check.finished(), arguments.system(call)

    def build() -> ForecastAnswer:
        extended = extras.for_forecast(served.data.timeline, site.subject, asked, include, call)
        return build_answer(site, served, check, extended, asked, system, detail)

    # Included variables and typical weather come from other datasets, whose versions are not in the
    # response cache's key.
    if include or asked.beyond:
        return build()
    return response_cache.get_or_build(arguments, site, system, detail, served, check, build)


def build_answer(
    site: Site,
    served: Served[Forecast],
    check: WarningCheck,
    extended: Extended,
    asked: AskedTime,
    system: System,
    detail: Detail,
) -> ForecastAnswer:
    place, timeline = site.place, extended.timeline
    days, ahead = intervals.sum_up_remaining(extended, asked)
    daily = intervals.day_rows(days, place, system)
    wants_hours = asked.names_hours
    has_hours = wants_hours and detail.fits(asked.hour_count)
    dawn_low, until_sunrise = _low_until_sunrise(timeline, ahead.asked, place, system)
    overview = summaries.interval_overview(
        ahead, system, at_elevation=bool(site.height), next_low=dawn_low
    )
    is_about_daylight = not wants_hours and (len(daily) == 1 or all("daylight" in d for d in daily))
    warning_report = warnings.during(ahead.asked.intervals, check, site)
    summary = wording.sentences(
        warning_report.serious,
        f"{site.label}, {wording.asked_time(ahead.asked)}: {overview}.",
        until_sunrise,
        summaries.included(extended, ahead, system),
        summaries.wet_hours(ahead),
        summaries.standout_days(ahead, system),
        summaries.highs(days, system) if asked.is_whole_days else "",
        summaries.NO_ROAD_DATA if summaries.needs_ice_caution(ahead) and not site.height else "",
        warning_report.remark,
        _passed_hours(timeline, asked, ahead.asked, days, system),
        summaries.daylight(daily[0]) if is_about_daylight else "",
        summaries.long_steps(ahead.steps),
        wording.caveats(asked),
        summaries.beyond_the_forecast(asked, extended, system),
        "That is too long for hourly rows."
        if wants_hours and detail.has_rows and not has_hours
        else "",
    )
    answer = ForecastAnswer(
        **envelope(site, served, summary, asked.span, [*extended.credits, *warning_report.credits]),
        **warning_report.fields,
        units=ExtendedUnits.of(system, extended.include),
        totals=intervals.remaining_totals(ahead, system),
        daily=daily if detail.has_rows else None,
        hourly=intervals.hour_rows(extended, asked, place, system) if has_hours else None,
        series=None
        if has_hours
        else chart.series(ahead.steps, place.zone, system, with_conditions=True),
    )
    # Warnings do not count towards the size, so that they never make a forecast fail.
    return detail.check_size(answer, not_counting=warning_report)


def _low_until_sunrise(
    timeline: Timeline, asked: AskedTime, place: Location, system: System
) -> tuple[float | None, str]:
    """The low of an asked night up to sunrise, and a sentence on it.

    In winter a night is coldest well after its asked hours end.
    """
    if len(asked.days) > 1 or not asked.is_overnight:
        return None, ""
    sunrise = almanac.daylight(place, asked.days[0] + timedelta(days=1)).sunrise
    if sunrise is None or sunrise <= asked.span.end:
        return None, ""
    night = Interval(asked.span.start, int(sunrise))
    lows = (timeline.lowest(name, night) for name in ("temperature", "temperature_min"))
    if (low := min((each for each in lows if each is not None), default=None)) is None:
        return None, ""
    return low, (
        f"Up to sunrise at {wording.time(sunrise, place.zone)}, the low is "
        f"{system.temperature.write(low)}{summaries.frost(low)}."
    )


def _passed_hours(
    timeline: Timeline, asked: AskedTime, remaining: AskedTime, days: ByDay, system: System
) -> str:
    """Describe the asked hours that have passed, which the rows have and the totals do not."""
    if remaining is asked:
        return ""
    gone = asked.inside(Interval(asked.span.start, remaining.span.start))
    steps = timeline.within(gone.intervals)
    parts = [wording.passed_hours(asked, remaining)]
    if any(steps.column("precipitation")):
        parts.append(summaries.what_fell("Earlier", steps, asked.zone, system))
    today = days[asked.days[0]]
    if len(days) == 1 and asked.is_whole_days and not today.incomplete:
        low, high = today.figures["temperature_min"], today.figures["temperature_max"]
        parts.append(f"The whole day has {summaries.value_range(system.temperature, low, high)}.")
    return wording.sentences(*parts)
