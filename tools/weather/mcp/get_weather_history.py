"""get_weather_history: past weather, by hour, by day or by month."""

import calendar
import time
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, SkipValidation

from tools.weather.answers import errors, intervals, rows, summaries, wording
from tools.weather.answers.detail import Detail
from tools.weather.answers.envelope import ExtendedUnits, PlaceAnswer, envelope
from tools.weather.answers.places import Site
from tools.weather.answers.rows import MonthRow
from tools.weather.datasets import past
from tools.weather.datasets.extras import Extended
from tools.weather.datasets.past import LATEST_HOURS
from tools.weather.domain import asked_time, clock
from tools.weather.domain.aggregates import Aggregate, Totals, combined, wet_spells
from tools.weather.domain.asked_time import AskedTime, TimeArguments
from tools.weather.domain.dates import DateRange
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
from weathermcp.family import Call, Unavailable, tool
from weathermcp.family.datasets import Served

_MONTHLY_TOTALS: dict[str, Combine] = {
    "temperature_min": min,
    "temperature_max": max,
    "precipitation": sum,
    "snowfall": sum,
}


FEWER_HOURS = "Ask for a shorter range, or set interval to day."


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
            detail.check_rows(asked.hour_count, FEWER_HOURS)
        return asked


class HistoryAnswer(PlaceAnswer):
    units: ExtendedUnits
    totals: SkipValidation[rows.TotalsRow]
    hourly: SkipValidation[list[rows.ExtendedHourRow] | None] = None
    daily: SkipValidation[list[rows.ExtendedDayRow] | None] = None
    monthly: SkipValidation[list[MonthRow] | None] = None

    def details(self) -> Iterator[str]:
        yield rows.hourly_table(self.hourly or [], self.units)
        yield rows.daily_table(self.daily or [], self.units)
        yield rows.monthly_table(self.monthly or [], self.units)


@tool(
    scope=WEATHER,
    title="Past weather",
    instructions="the past.",
    examples=[{"city": "Berlin", "start": "last week"}],
)
@errors.as_tool_errors()
def get_weather_history(arguments: HistoryArguments, call: Call) -> HistoryAnswer:
    """Past weather, from 1940 to the last hour, with totals and when it last rained."""
    site, detail = arguments.locate(call), arguments.level_of_detail(call)
    if arguments.interval == "month":
        return _by_month(site, arguments, detail, call)
    asked, by_hour = arguments.asked(site.place.zone, detail), arguments.interval == "hour"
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
    )


def _by_month(site: Site, arguments: HistoryArguments, detail: Detail, call: Call) -> HistoryAnswer:
    asked = asked_time.past_months(time.time(), site.place.zone, arguments.sent)
    detail.check_rows(asked.month_count, "Ask for a shorter range.")
    unused = [name for name in ("time_of_day", "include") if getattr(arguments, name)]
    served, months = past.by_month(site.subject, asked, call)
    return build_monthly_answer(site, served, months, asked, arguments.system(call), unused)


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
) -> HistoryAnswer:
    place = site.place
    days, past = intervals.sum_up(extended, asked, asked)
    failure = extended.failures.get(LATEST_HOURS, "")
    if not past.steps:
        raise Unavailable(
            failure or "The archive has no data for those dates yet. It can lag by a few days."
        )
    overview = summaries.interval_overview(past, system, at_elevation=bool(site.height))
    summary = wording.sentences(
        f"{site.label}, {wording.asked_time(asked, with_year=True)}: {overview}.",
        f"The latest hours are missing. {failure}" if failure and past.totals.incomplete else "",
        summaries.included(extended, past, system),
        summaries.wet_hours(past),
        _last_precipitation(past, system),
        summaries.standout_days(past, system),
        wording.caveats(asked),
        _since(today, asked, system) if today else "",
    )
    answer = HistoryAnswer(
        **envelope(site, served, summary, more_credits=extended.credits),
        units=ExtendedUnits.of(system, extended.include),
        totals=rows.totals(past, system),
        hourly=intervals.hour_rows(extended, asked, place, system) if with_hours else None,
        daily=intervals.day_rows(days, place, system),
    )
    return detail.check_size(answer)


def build_monthly_answer(
    site: Site,
    served: Served[Months],
    months: Sequence[Month],
    asked: DateRange,
    system: System,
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
    lead = f"{wording.counted(wet_days, 'wet day')} of {known_days}"
    overview = summaries.overview(summed, system, lead, at_elevation=bool(site.height))
    wettest = max(months, key=lambda month: month.precipitation or 0)
    amount = system.precipitation.write(wettest.precipitation)
    summary = wording.sentences(
        f"{site.label}, {wording.days(*asked, with_year=True)}: {overview}.",
        f"Wettest: {calendar.month_name[wettest.month]} {wettest.year} ({amount})."
        if len(months) > 1 and wettest.precipitation
        else "",
        f"Not used with interval month: {', '.join(unused)}." if unused else "",
    )
    first, last = (clock.whole_day(day, place.zone) for day in asked)
    return HistoryAnswer(
        **envelope(site, served, summary),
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
        ],
    )


def _last_precipitation(past: Aggregate, system: System) -> str:
    """Answer "when did it last rain?" for a long interval. A short one lists its wet hours."""
    if not (past.is_long and (spells := wet_spells(past.steps))):
        return ""
    day = next(day for day in reversed(past.days) if past.days[day].figures.get("precipitation"))
    amount = summaries.amount_of(
        past.days[day].figures["precipitation"], system.precipitation, "it"
    )
    until = wording.time(spells[-1].end, past.asked.zone).replace("00:00", "24:00")
    night = "the night of " if past.asked.is_overnight else ""
    return (
        f"The last precipitation in that time was on {night}{wording.day(day, with_year=True)}, "
        f"when {amount} fell, until {until}."
    )


def _since(today: Timeline, asked: AskedTime, system: System) -> str:
    """Say what has fallen today after the asked time, which for "last night" ends today."""
    later = today.only([start >= asked.span.end for start in today.starts])
    when = "Today so far" if len(later) == len(today) else "Since then"
    return summaries.what_fell(when, later, asked.zone, system) if later else ""
