import time
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from tools.weather.answers import refusals, size
from tools.weather.answers.past import PastAnswer, by_day, by_month
from tools.weather.datasets import catalogue
from tools.weather.domain import asked_time, clock
from tools.weather.mcp.arguments import WEATHER, AtPlace, Text
from weathermcp.datasets import cache
from weathermcp.protocol import Call, tool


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


@tool(scope=WEATHER, title="Past weather")
@refusals.in_words()
def get_weather_history(arguments: PastQuestion, call: Call) -> PastAnswer:
    """What the weather was at one place, from 1940 to yesterday, by day or month, with totals."""
    resolved, is_by_month = arguments.resolve(call), arguments.interval == "month"
    today = clock.local(time.time(), resolved.place.zone).date()
    asked = asked_time.in_the_past(today, arguments.start, arguments.end, by_month=is_by_month)
    is_recent = (today - asked.last).days <= catalogue.REVISED_FOR_DAYS
    if is_by_month:
        size.require_few_rows(asked.month_count, size.FEWER_MONTHS)
        months = catalogue.RECENT_MONTHS if is_recent else catalogue.PAST_MONTHS
        return by_month(
            resolved, cache.get(months, resolved.place, call, asked), asked, arguments.system
        )
    size.require_few_rows(len(asked.days), size.FEWER_DAYS)
    days = catalogue.RECENT_DAYS if is_recent else catalogue.PAST_DAYS
    return by_day(resolved, cache.get(days, resolved.place, call, asked), asked, arguments.system)
