import calendar
import time
from collections.abc import Iterator
from datetime import date, timedelta
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from tools.weather.answers import rows, summaries, wording
from tools.weather.answers.base import (
    PlaceAnswer,
    Units,
    frame,
    require_few_rows,
    within_size,
)
from tools.weather.answers.months import MonthRow, month_row, months_as_text
from tools.weather.datasets import cache, catalogue
from tools.weather.domain import clock, dates, totals
from tools.weather.domain.clock import Stretch
from tools.weather.domain.location import Location
from tools.weather.domain.totals import combined
from tools.weather.domain.units import System
from tools.weather.mcp.arguments import WEATHER, AtPlace, Text
from tools.weather.places.resolution import Resolved
from tools.weather.sources.open_meteo import archive
from weathermcp.protocol import Call, ToolError, Unavailable, tool

NO_DATA = "The archive has no data for those dates yet. It can lag by a few days."


class PastQuestion(AtPlace):
    start: Text = Field(
        max_length=40,
        description="Local date from 1940 on: YYYY-MM-DD, yesterday, a weekday (the latest), "
        "or last week (Monday to Sunday).",
    )
    end: Text | None = Field(
        None, max_length=40, description="Last date, included. Default: start."
    )
    interval: Annotated[
        Literal["day", "month"], BeforeValidator(lambda value: str(value).strip().lower())
    ] = Field("day", description="One row per day (default) or per month.")


class PastAnswer(PlaceAnswer):
    units: Units
    daily: list[rows.Day] | None = None
    monthly: list[MonthRow] | None = None

    def details(self) -> Iterator[str]:
        yield rows.days_as_text(self.daily or [], self.units)
        yield months_as_text(self.monthly or [], self.units)


@tool(scope=WEATHER, title="Past weather")
def get_weather_history(arguments: PastQuestion, call: Call) -> PastAnswer:
    """What the weather was at one place, from 1940 to yesterday, by day or month, with totals."""
    resolved = arguments.resolve(call)
    today = clock.local(time.time(), resolved.place.zone).date()
    first, last = _range(arguments, today)
    is_recent = (today - last).days <= catalogue.REVISED_FOR_DAYS
    answer = _by_month if arguments.interval == "month" else _by_day
    return answer(call, resolved, first, last, is_recent, arguments.system)


def _range(arguments: PastQuestion, today: date) -> tuple[date, date]:
    start = dates.parse(arguments.start, today, past=True)
    end = start
    if arguments.end and archive.EARLIEST <= start.first < today:
        end = dates.parse(arguments.end, today, argument="end", past=True, near=start.first)
        if end.last < start.first:  # Monday to Friday, asked on Friday.
            end = dates.parse(arguments.end, today, argument="end", near=start.first)
    if start.first >= today or end.first > today:
        raise ToolError(
            f"History ends yesterday there (today is {today}). Use get_forecast for today and the "
            "next 15 days, and get_climate for later dates."
        )
    if start.first < archive.EARLIEST:
        raise ToolError(f"History begins on {archive.EARLIEST}. get_climate gives typical values.")
    if end.last < start.first:
        raise ToolError("Invalid end: it is before start.")
    last = end.last
    if arguments.interval == "month" and not (arguments.end or start.own_length):
        last = last.replace(day=calendar.monthrange(last.year, last.month)[1])
    return start.first, min(last, today - timedelta(days=1))


def _by_day(
    call: Call, resolved: Resolved, first: date, last: date, is_recent: bool, system: System
) -> PastAnswer:
    place, days = resolved.place, dates.between(first, last)
    advice = "Ask for a shorter range, or set interval to month."
    require_few_rows(days, advice)
    kind = catalogue.RECENT_DAYS if is_recent else catalogue.PAST_DAYS
    served = cache.get(
        call, kind, place, lambda _: archive.fetch_hours(place, first, last), f"{first} {last}"
    )
    periods = served.stored.data.periods
    whole = Stretch(
        clock.window(first, clock.ALL_DAY, place.zone).start,
        clock.window(last, clock.ALL_DAY, place.zone).end,
    )
    if not (selected := totals.belonging(periods, whole)):
        raise Unavailable(NO_DATA)
    summed = totals.sum_up(selected, incomplete=totals.is_incomplete(periods, whole))
    daily = [rows.day_totals(periods, day, place) for day in days]
    summary = wording.sentences(
        f"{_subject(place, first, last)}: {summaries.overview(summed, system)}.",
        summaries.standout_days(daily, system),
    )
    answer = PastAnswer(
        **frame(resolved, served, summary),
        units=Units.of(system),
        daily=[rows.day(day, place, system, with_sun=len(days) <= 31) for day in daily],
    )
    return within_size(answer, advice)


def _by_month(
    call: Call, resolved: Resolved, first: date, last: date, is_recent: bool, system: System
) -> PastAnswer:
    place = resolved.place
    require_few_rows(
        range(12 * first.year + first.month, 12 * last.year + last.month + 1),
        "Ask for a shorter range.",
    )
    kind = catalogue.RECENT_MONTHS if is_recent else catalogue.PAST_MONTHS
    served = cache.get(
        call, kind, place, lambda _: archive.fetch_months(place, first, last), f"{first} {last}"
    )
    months = served.stored.data.months
    known = [month for month in months if month.days]
    low = combined(min, (month.temperature_min for month in known))
    high = combined(max, (month.temperature_max for month in known))
    wettest = max(known, key=lambda month: month.precipitation or 0)
    phrases = [summaries.span(system.temperature, low, high)]
    for name, unit, what in (
        ("precipitation", system.precipitation, "precipitation"),
        ("snowfall", system.snowfall, "snow"),
    ):
        if (amount := combined(sum, (getattr(month, name) for month in months))) is not None:
            phrases.append(summaries.fallen(amount, unit, what))
    if sum(month.days for month in months) <= (last - first).days:
        phrases.append("some days are missing, so the totals are incomplete")
    summary = f"{_subject(place, first, last)}: {'; '.join(phrases)}."
    if len(known) > 1 and wettest.precipitation:
        amount_text = system.precipitation.write(wettest.precipitation)
        summary += f" Wettest: {calendar.month_name[wettest.month]} {wettest.year} ({amount_text})."
    return PastAnswer(
        **frame(resolved, served, summary),
        units=Units.of(system),
        monthly=[
            month_row(
                f"{month.year}-{month.month:02}", month, system, incomplete=not month.is_whole
            )
            for month in months
        ],
    )


def _subject(place: Location, first: date, last: date) -> str:
    return f"{place.label}, {wording.days(first, last, with_year=True)}"
