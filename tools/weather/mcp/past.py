import time
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from tools.weather.answers import refusals, size
from tools.weather.answers.frame import Site
from tools.weather.answers.past import PastAnswer, by_day, by_month
from tools.weather.datasets import past
from tools.weather.domain import asked_time
from tools.weather.domain.asked_time import TimeArguments
from tools.weather.mcp.arguments import WEATHER, Include, Text, TimeOfDay, When
from tools.weather.mcp.places import WithWind
from weathermcp.family import Call, tool


class PastQuestion(WithWind):
    start: Text = Field(
        max_length=80,
        description="Local, from 1940 on: YYYY-MM-DD, YYYY-MM-DDTHH:MM (that hour), yesterday, a "
        "weekday (the latest), last night, last week, this month, last 48 hours or last 90 days.",
    )
    end: When = Field(
        None, description="Last date, included; or a time, excluded; with interval hour also now."
    )
    interval: Annotated[
        Literal["hour", "day", "month"], BeforeValidator(lambda value: str(value).strip().lower())
    ] = Field(
        "day", description="One row per day (default), month or hour. hour reaches into today."
    )
    time_of_day: TimeOfDay = None
    include: Include = None

    @property
    def sent(self) -> TimeArguments:
        return TimeArguments(self.start, self.end, time_of_day=self.time_of_day)


@tool(scope=WEATHER, title="Past weather", examples=[{"city": "Berlin", "start": "last week"}])
@refusals.in_words()
def get_weather_history(arguments: PastQuestion, call: Call) -> PastAnswer:
    """What the weather was at one place, from 1940 to the last hour, with totals for exactly that
    time and the last day with rain. Up to 100 rows."""
    site = arguments.locate(call)
    if arguments.interval == "month":
        return _by_month(site, arguments, call)
    by_hour = arguments.interval == "hour"
    asked = asked_time.in_the_past(time.time(), site.place.zone, arguments.sent, by_hour=by_hour)
    if by_hour:
        size.require_few_rows(asked.hour_count, size.FEWER_PAST_HOURS)
    served, extended = past.hours(site.subject, asked, arguments.include or (), call)
    # Without today's hours, "when did it last rain?" would miss this morning's rain.
    today = past.today_so_far(site.subject, call) if "today_left_out" in asked.caveats else None
    return by_day(site, served, extended, asked, arguments.system, with_hours=by_hour, today=today)


def _by_month(site: Site, arguments: PastQuestion, call: Call) -> PastAnswer:
    asked = asked_time.past_months(time.time(), site.place.zone, arguments.sent)
    size.require_few_rows(asked.month_count, size.FEWER_MONTHS)
    unused = [name for name in ("time_of_day", "include") if getattr(arguments, name)]
    served, months = past.by_month(site.subject, asked, call)
    return by_month(site, served, months, asked, arguments.system, unused)
