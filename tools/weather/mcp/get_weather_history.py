"""get_weather_history: past weather, by hour, by day or by month."""

import calendar
import time
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby
from operator import attrgetter
from statistics import fmean
from typing import Annotated, Literal, cast
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, SkipValidation

from tools.weather.answers import errors, included, intervals, phrases, rows, summaries, wording
from tools.weather.answers.detail import FULL, Detail
from tools.weather.answers.envelope import ExtendedUnits, PlaceAnswer, envelope, fitted
from tools.weather.answers.places import Site
from tools.weather.datasets import past
from tools.weather.datasets.extras import Extended
from tools.weather.datasets.past import LATEST_HOURS
from tools.weather.domain import asked_time, climate, clock, seasons, story
from tools.weather.domain.aggregates import Aggregate, ByDay, Totals, combined
from tools.weather.domain.asked_time import MAX_DAYS, AskedTime, TimeArguments
from tools.weather.domain.dates import DateRange
from tools.weather.domain.location import Location
from tools.weather.domain.problems import Problem
from tools.weather.domain.readings import Hourly, Month, Months
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.units import System
from tools.weather.domain.variables import Combine
from tools.weather.mcp.arguments import (
    WEATHER,
    DetailArgument,
    End,
    IncludeArguments,
    Text,
    TimeOfDay,
    WeatherArguments,
)
from weathermcp.family import Call, ToolError, tool
from weathermcp.family.datasets import Served

_MONTHLY_TOTALS: dict[str, Combine] = {
    "temperature_min": min,
    "temperature_max": max,
    "precipitation": sum,
    "snowfall": sum,
}
_ADDED_TO_A_MONTH = [*rows.INCLUDED_FIGURES, "precipitation_percent_of_normal"]

# Months are summed from hours, so this many cost about 260 of the 600 calls that the free tier
# allows in a minute.
MAX_MONTHS = FULL.max_rows


class HistoryArguments(IncludeArguments, DetailArgument, WeatherArguments):
    start: Text = Field(
        max_length=80,
        description="Local: YYYY-MM-DD, YYYY-MM-DDTHH:MM, yesterday, friday, last night, last "
        "week, this month, last 48 hours.",
    )
    end: End = None
    interval: Annotated[
        Literal["hour", "day", "month"], BeforeValidator(lambda value: str(value).strip().lower())
    ] = Field("day", description="hour, day (default) or month. Today needs hour.")
    time_of_day: TimeOfDay = None

    @property
    def sent(self) -> TimeArguments:
        return TimeArguments(self.start, self.end, time_of_day=self.time_of_day)

    def asked(self, zone: ZoneInfo, detail: Detail) -> AskedTime | DateRange:
        """The asked time if it is summed from its hours, or else dates to sum from their months.

        Months cost a third as much to fetch, but have only temperatures, rain and snow.
        """
        now, needs_hours = time.time(), bool(self.included or self.time_of_day)
        if self.interval != "month":
            by_hour = self.interval == "hour"
            try:
                asked = asked_time.in_the_past(now, zone, self.sent, by_hour=by_hour)
            except Problem as problem:
                if problem.code != "too_many_days" or needs_hours or by_hour:
                    raise
            else:
                if by_hour:
                    advice = "Ask for a shorter range, or set interval to day."
                    detail.check_rows(asked.hour_count, advice)
                return asked
        dates = asked_time.past_months(now, zone, self.sent)
        if dates.month_count > MAX_MONTHS:
            raise ToolError(f"History covers at most {MAX_MONTHS} months. Ask for a shorter range.")
        detail.check_rows(dates.month_count, "Ask for a shorter range.")
        if self.included and (dates.last - dates.first).days < MAX_DAYS:
            return AskedTime.of_past_days(dates.days, zone)
        return dates


class PastDayRow(rows.ExtendedDayRow, total=False):
    temperature_mean: float


class PastMonthRow(rows.MonthRow, rows.SeasonFigures, rows.IncludedFigures):
    pass


class HistoryAnswer(PlaceAnswer):
    units: ExtendedUnits
    totals: SkipValidation[rows.PastTotalsRow]
    hourly: SkipValidation[list[rows.ExtendedHourRow] | None] = None
    daily: SkipValidation[list[PastDayRow] | None] = None
    monthly: SkipValidation[list[PastMonthRow] | None] = None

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
    """Past weather, from 1940 to the last hour: a season's totals, or when it last rained."""
    site, detail = arguments.locate(call), arguments.level_of_detail(call)
    asked, system = arguments.asked(site.place.zone, detail), arguments.system(call)
    thresholds = arguments.thresholds(system)
    if isinstance(asked, DateRange):
        served_months, months = past.by_month(site.subject, asked, call)
        return answer_from_months(site, served_months, months, asked, arguments, system, detail)
    served, extended = past.hours(site.subject, asked, arguments.included, call)
    extended = extended._replace(thresholds=thresholds)
    # Without today's hours, "when did it last rain?" would miss this morning's rain.
    today = past.today_so_far(site.subject, call) if "today_left_out" in asked.caveats else None
    return answer_from_hours(site, served, extended, asked, arguments, system, detail, today)


def answer_from_hours(
    site: Site,
    served: Served[Hourly],
    extended: Extended,
    asked: AskedTime,
    arguments: HistoryArguments,
    system: System,
    detail: Detail,
    today: Timeline | None = None,
) -> HistoryAnswer:
    place, timeline = site.place, extended.timeline
    days, past = intervals.sum_up_past(extended, asked)
    daily = None
    if arguments.interval != "month" and detail.fits(len(days)):
        daily = _day_rows(days, timeline, place, system)
    # Many included figures can make fewer days too much to read. `full` asks for every day.
    if daily and extended.include and arguments.interval == "day" and detail is not FULL:
        # The mean temperature is not counted, so that it never costs a caller the daily rows.
        counted = [{k: v for k, v in row.items() if k != "temperature_mean"} for row in daily]
        daily = daily if detail.holds(counted) else None
    by_month = detail.has_rows and not daily
    failure = extended.failures.get(LATEST_HOURS, "")
    later = today and today.only([start >= asked.span.end for start in today.starts])
    is_up_to_date = time.time() - asked.span.end <= clock.DAY + clock.HOUR  # As yesterday's end is.
    was_wet_later = later and any(later.column("precipitation"))
    summary = wording.sentences(
        f"{site.label}, {wording.asked_time(asked, with_year=True)}.",
        included.figures(extended, past, system),
        included.missing(extended, past),
        summaries.tell(
            past,
            system,
            dawn=story.coldest_dawn(timeline, asked, place),
            at_elevation=bool(site.height),
            about_wind=bool(arguments.wind_unit),
        ),
        _mean(past.totals, system) if past.is_long else "",
        "" if was_wet_later or not is_up_to_date else _last_precipitation(past, system),
        f"The latest hours are missing. {failure}" if failure and past.totals.incomplete else "",
        wording.caveats(asked),
        _since(later, len(later) == len(today), asked.zone, system) if today and later else "",
        _about_months(arguments, len(days)) if by_month or arguments.interval == "month" else "",
    )
    totals = rows.past_totals(past, system)
    if arguments.interval == "month":
        totals["wet_days"] = past.wet_days
    has_hours = arguments.interval == "hour" and detail.has_rows
    answer = HistoryAnswer(
        **envelope(site, served, summary, more_credits=extended.credits, detail=detail),
        units=ExtendedUnits.of(system, extended.include),
        totals=totals,
        hourly=intervals.hour_rows(extended, asked, place, system) if has_hours else None,
        daily=daily,
        monthly=_month_rows(extended, asked, system) if by_month else None,
    )
    answer = fitted([answer], detail)
    return detail.check_size(answer) if has_hours else answer


def _day_rows(days: ByDay, hours: Timeline, place: Location, system: System) -> list[rows.DayRow]:
    with_means = {
        day: seasons.with_mean_temperature(summed, hours.within([clock.whole_day(day, place.zone)]))
        for day, summed in days.items()
    }
    return intervals.day_rows(with_means, place, system)


def _month_rows(extended: Extended, asked: AskedTime, system: System) -> list[PastMonthRow]:
    """The months of the asked days, each with what was included. Like days, they ignore hours."""
    found = []
    for _, days in groupby(asked.days, lambda day: day.month):
        own = AskedTime.of_past_days(list(days), asked.zone)
        dates = DateRange(own.days[0], own.days[-1])
        (month,) = climate.monthly_totals(extended.timeline, dates, asked.zone)
        summed = seasons.looking_back(intervals.sum_up(extended, own, own)[1]).totals
        added = rows.figures(summed._replace(condition=None), system, _ADDED_TO_A_MONTH)
        found.append(cast(PastMonthRow, {**_month_row(month, system), **added}))
    return found


def _month_row(month: Month, system: System) -> PastMonthRow:
    row = rows.month(f"{month.year}-{month.month:02}", month, system, incomplete=not month.is_whole)
    mean, dates = system.temperature(month.temperature_mean), _extreme_dates([month])
    return cast(PastMonthRow, rows.known({**row, "temperature_mean": mean, **rows.as_iso(dates)}))


def _extreme_dates(months: Sequence[Month]) -> dict[str, date]:
    """As `seasons.dates_of_extremes`, but for stored months, which keep no hours to search."""
    found = {}
    for name, day, best in (("min", "coldest_day", min), ("max", "warmest_day", max)):
        figure = attrgetter(f"temperature_{name}")
        month = best(
            (each for each in months if figure(each) is not None), key=figure, default=None
        )
        if month and (number := getattr(month, day)):
            found[f"temperature_{name}_date"] = date(month.year, month.month, number)
    return found


def _about_months(arguments: HistoryArguments, day_count: int) -> str:
    """Say why there are months in place of days, or which arguments months could not use."""
    if arguments.interval != "month":
        every_day = " Set detail to full for every day." if FULL.fits(day_count) else ""
        return f"That is too long for daily rows, so they are by month.{every_day}"
    unused = ["time_of_day"] if arguments.time_of_day else []
    if arguments.included and day_count > MAX_DAYS:
        unused.append(f"include, which is for at most {MAX_DAYS} days")
    return f"Not used with interval month: {', '.join(unused)}." if unused else ""


def _mean(summed: Totals, system: System) -> str:
    mean = summed.figures.get("temperature_mean")
    return "" if mean is None else f"The mean temperature was {system.temperature.write(mean)}."


def answer_from_months(
    site: Site,
    served: Served[Months],
    months: Sequence[Month],
    asked: DateRange,
    arguments: HistoryArguments,
    system: System,
    detail: Detail,
) -> HistoryAnswer:
    zone, day_count = site.place.zone, (asked.last - asked.first).days + 1
    figures = {
        name: value
        for name, combine in _MONTHLY_TOTALS.items()
        if (value := combined(combine, (getattr(month, name) for month in months))) is not None
    }
    known_days = sum(month.days for month in months)
    means = [month.temperature_mean for month in months for _ in range(month.days)]
    if means and None not in means:
        figures["temperature_mean"] = fmean(cast(list[float], means))
    summed = Totals(figures, None, incomplete=known_days < day_count)
    wet_days = round(sum(month.wet_days or 0 for month in months))
    summary = wording.sentences(
        f"{site.label}, {wording.days(*asked, with_year=True)}.",
        _tell_months(
            months, summed, f"{wording.counted(wet_days, 'wet day')} in {known_days}", system
        ),
        _mean(summed, system),
        _about_months(arguments, day_count)
        if detail.has_rows or arguments.interval == "month"
        else "",
    )
    first, last = (clock.whole_day(day, zone) for day in asked)
    totals = {
        "start": clock.iso(first.start, zone),
        "end": clock.iso(last.end, zone),
        **rows.figures(summed, system),
        **rows.as_iso(_extreme_dates(months)),
        "wet_days": wet_days,
    }
    answer = HistoryAnswer(
        **envelope(site, served, summary, detail=detail),
        units=ExtendedUnits.of(system),
        totals=cast(rows.PastTotalsRow, totals),
        monthly=[_month_row(month, system) for month in months] if detail.has_rows else None,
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
        text = phrases.value_range(system.temperature, low, high)
        if low < high and len(days := _extreme_dates(months)) == 2:
            coldest, warmest = (wording.dates(day, day) for day in days.values())
            text += f", warmest on {warmest}, coldest on {coldest}"
        frosts = round(sum(month.frost_days or 0 for month in months))
        parts.append(text + (f", with frost on {wording.counted(frosts, 'day')}" if frosts else ""))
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
