"""get_weather_history: past weather, by hour, by day or by month."""

import calendar
import time
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, SkipValidation

from tools.weather.answers import errors, included, intervals, phrases, rows, summaries, wording
from tools.weather.answers.detail import FULL, Detail
from tools.weather.answers.envelope import ExtendedUnits, PlaceAnswer, envelope, fitted
from tools.weather.answers.places import Site
from tools.weather.answers.rows import MonthRow
from tools.weather.datasets import past
from tools.weather.datasets.extras import Extended
from tools.weather.datasets.past import LATEST_HOURS
from tools.weather.domain import asked_time, clock, story
from tools.weather.domain.aggregates import Aggregate, Totals, combined
from tools.weather.domain.asked_time import AskedTime, TimeArguments
from tools.weather.domain.dates import DateRange
from tools.weather.domain.problems import Problem
from tools.weather.domain.readings import Hourly, Month, Months
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.units import System
from tools.weather.domain.variables import Combine
from tools.weather.mcp.arguments import (
    WEATHER,
    DetailArgument,
    Include,
    Text,
    TimeOfDay,
    WeatherArguments,
    When,
)
from weathermcp.family import Call, ToolError, Unavailable, tool
from weathermcp.family.datasets import Served

_MONTHLY_TOTALS: dict[str, Combine] = {
    "temperature_min": min,
    "temperature_max": max,
    "precipitation": sum,
    "snowfall": sum,
}

# Months are summed from hours. So many cost about 260 of the 600 calls that the free tier allows
# in a minute.
MAX_MONTHS = FULL.max_rows


class HistoryArguments(DetailArgument, WeatherArguments):
    start: Text = Field(
        max_length=80,
        description="Local: YYYY-MM-DD, YYYY-MM-DDTHH:MM, yesterday, friday, last night, last "
        "week, this month, last 48 hours.",
    )
    end: When = Field(None, description="A date is included, a time is not.")
    interval: Annotated[
        Literal["hour", "day", "month"], BeforeValidator(lambda value: str(value).strip().lower())
    ] = Field("day", description="hour, day (default) or month. Today needs hour.")
    time_of_day: TimeOfDay = None
    include: Include = None

    @property
    def sent(self) -> TimeArguments:
        return TimeArguments(self.start, self.end, time_of_day=self.time_of_day)

    def asked(self, zone: ZoneInfo, detail: Detail) -> AskedTime:
        """The asked time, if the interval is a day or an hour."""
        by_hour = self.interval == "hour"
        asked = asked_time.in_the_past(time.time(), zone, self.sent, by_hour=by_hour)
        if by_hour:
            detail.check_rows(asked.hour_count, "Ask for a shorter range, or set interval to day.")
        detail.check_rows(len(asked.days), "Ask for a shorter range, or set interval to month.")
        return asked


class HistoryAnswer(PlaceAnswer):
    units: ExtendedUnits
    totals: SkipValidation[rows.TotalsRow]
    hourly: SkipValidation[list[rows.ExtendedHourRow] | None] = None
    daily: SkipValidation[list[rows.ExtendedDayRow] | None] = None
    monthly: SkipValidation[list[MonthRow] | None] = None

    def details(self) -> Iterator[str]:
        if not (self.daily or self.monthly):
            yield rows.as_a_line("Totals", self.totals, self.units)
        yield rows.hourly_table(self.hourly or [], self.units)
        yield rows.daily_table(self.daily or [], self.units)
        yield rows.monthly_table(self.monthly or [], self.units)


@tool(
    scope=WEATHER,
    title="Past weather",
    instructions="past.",
    examples=[{"city": "Berlin", "start": "last week"}],
)
@errors.as_tool_errors()
def get_weather_history(arguments: HistoryArguments, call: Call) -> HistoryAnswer:
    """Past weather, from 1940 to the last hour, with totals and when it last rained."""
    site, detail = arguments.locate(call), arguments.level_of_detail(call)
    if arguments.interval == "month":
        return _by_month(site, arguments, detail, call)
    try:
        asked, by_hour = arguments.asked(site.place.zone, detail), arguments.interval == "hour"
    except Problem as problem:
        # With no rows to give, the months' totals answer for any length of time.
        needs_hours = detail.has_rows or arguments.time_of_day or arguments.include
        if problem.code != "too_many_days" or needs_hours:
            raise
        return _by_month(site, arguments, detail, call)
    served, extended = past.hours(site.subject, asked, arguments.include or (), call)
    # Without today's hours, "when did it last rain?" would miss this morning's rain.
    today = past.today_so_far(site.subject, call) if "today_left_out" in asked.caveats else None
    return build_daily_answer(
        site,
        served,
        extended,
        asked,
        arguments.system(call),
        detail,
        with_hours=by_hour,
        today=today,
        about_wind=bool(arguments.wind_unit),
    )


def _by_month(site: Site, arguments: HistoryArguments, detail: Detail, call: Call) -> HistoryAnswer:
    asked = asked_time.past_months(time.time(), site.place.zone, arguments.sent)
    if asked.month_count > MAX_MONTHS:
        raise ToolError(f"History covers at most {MAX_MONTHS} months. Ask for a shorter range.")
    detail.check_rows(asked.month_count, "Ask for a shorter range.")
    unused = [name for name in ("time_of_day", "include") if getattr(arguments, name)]
    served, months = past.by_month(site.subject, asked, call)
    return build_monthly_answer(site, served, months, asked, arguments.system(call), detail, unused)


def build_daily_answer(
    site: Site,
    served: Served[Hourly],
    extended: Extended,
    asked: AskedTime,
    system: System,
    detail: Detail,
    *,
    with_hours: bool,
    today: Timeline | None,
    about_wind: bool = False,
) -> HistoryAnswer:
    place = site.place
    days, past = intervals.sum_up(extended, asked, asked)
    failure = extended.failures.get(LATEST_HOURS, "")
    if not past.steps:
        raise Unavailable(
            failure or "The archive has no data for those dates yet. It can lag by a few days."
        )
    later = today and today.only([start >= asked.span.end for start in today.starts])
    is_up_to_date = time.time() - asked.span.end <= clock.DAY + clock.HOUR  # As yesterday's end is.
    was_wet_later = later and any(later.column("precipitation"))
    summary = wording.sentences(
        f"{site.label}, {wording.asked_time(asked, with_year=True)}.",
        included.figures(extended.include, past, system),
        included.missing(extended, past),
        summaries.tell(
            past,
            system,
            dawn=story.coldest_dawn(extended.timeline, asked, place),
            at_elevation=bool(site.height),
            about_wind=about_wind,
        ),
        "" if was_wet_later or not is_up_to_date else _last_precipitation(past, system),
        f"The latest hours are missing. {failure}" if failure and past.totals.incomplete else "",
        wording.caveats(asked),
        _since(later, len(later) == len(today), asked.zone, system) if today and later else "",
    )
    has_hours = with_hours and detail.has_rows
    answer = HistoryAnswer(
        **envelope(site, served, summary, more_credits=extended.credits, detail=detail),
        units=ExtendedUnits.of(system, extended.include),
        totals=rows.totals(past, system),
        hourly=intervals.hour_rows(extended, asked, place, system) if has_hours else None,
        daily=intervals.day_rows(days, place, system) if detail.has_rows else None,
    )
    return detail.check_size(fitted([answer], detail))


def build_monthly_answer(
    site: Site,
    served: Served[Months],
    months: Sequence[Month],
    asked: DateRange,
    system: System,
    detail: Detail,
    unused: Sequence[str],
) -> HistoryAnswer:
    place = site.place
    figures = {
        name: value
        for name, combine in _MONTHLY_TOTALS.items()
        if (value := combined(combine, (getattr(month, name) for month in months))) is not None
    }
    known_days = sum(month.days for month in months)
    summed = Totals(figures, None, incomplete=known_days <= (asked.last - asked.first).days)
    wet_days = round(sum(month.wet_days or 0 for month in months))
    summary = wording.sentences(
        f"{site.label}, {wording.days(*asked, with_year=True)}.",
        _tell_months(
            months, summed, f"{wording.counted(wet_days, 'wet day')} in {known_days}", system
        ),
        f"Not used with interval month: {', '.join(unused)}." if unused else "",
    )
    first, last = (clock.whole_day(day, place.zone) for day in asked)
    answer = HistoryAnswer(
        **envelope(site, served, summary, detail=detail),
        units=ExtendedUnits.of(system),
        totals={
            "start": clock.iso(first.start, place.zone),
            "end": clock.iso(last.end, place.zone),
            **rows.figures(summed, system),
            "wet_days": wet_days,
        },
        monthly=[
            rows.month(f"{each.year}-{each.month:02}", each, system, incomplete=not each.is_whole)
            for each in months
        ]
        if detail.has_rows
        else None,
    )
    return fitted([answer], detail)


def _tell_months(months: Sequence[Month], summed: Totals, wet_days: str, system: System) -> str:
    figure, parts = summed.figures.get, []
    if (amount := figure("precipitation")) is not None:
        fallen = phrases.amount_of(amount, system.precipitation, "precipitation")
        if snowfall := figure("snowfall"):
            fallen += f", including {phrases.amount_of(snowfall, system.snowfall, 'snow')}"
        parts.append(f"{fallen}; {wet_days}" if amount else fallen)
    wettest = max(months, key=lambda month: month.precipitation or 0)
    if wettest.precipitation and wettest.precipitation != amount:
        name = f"{calendar.month_name[wettest.month]} {wettest.year}"
        parts.append(f"wettest in {name} ({system.precipitation.say(wettest.precipitation)})")
    low, high = figure("temperature_min"), figure("temperature_max")
    if low is not None and high is not None:
        frosts = round(sum(month.frost_days or 0 for month in months))
        frost = f", with frost on {wording.counted(frosts, 'day')}" if frosts else ""
        parts.append(phrases.value_range(system.temperature, low, high) + frost)
    return wording.as_sentences([*parts, phrases.INCOMPLETE if summed.incomplete else ""])


def _last_precipitation(past: Aggregate, system: System) -> str:
    """Answer "when did it last rain?" for a long interval. A short one's story has the hours."""
    amounts = story.values_of(past.days, "precipitation")
    wet = [day for day in amounts if amounts[day]]
    if not (past.is_long and 1 < len(wet) < len(past.days)):
        return ""
    steps = past.steps.within([past.asked.intervals[past.asked.days.index(wet[-1])]])
    fallen = phrases.what_fell(steps, past.asked.zone, system)
    lead = "It was last known to be wet" if past.totals.incomplete else "It was last wet"
    return f"{lead} {phrases.Calendar.of(past).on(wet[-1:])}: {fallen}."


def _since(later: Timeline, is_all_of_today: bool, zone: ZoneInfo, system: System) -> str:
    """Say what has fallen today after the asked time, which for "last night" ends today."""
    amounts = later.column("precipitation")
    if all(amount is None for amount in amounts):
        return ""
    dry = f"dry {phrases.AS_FAR_AS_KNOWN}" if None in amounts else "dry"
    when = "Today so far" if is_all_of_today else "Since then"
    return f"{when}: {phrases.what_fell(later, zone, system) or dry}."
