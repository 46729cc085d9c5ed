import time
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from tools.weather.answers import refusals, size
from tools.weather.answers.frame import Site
from tools.weather.answers.past import PastAnswer, by_day, by_month
from tools.weather.datasets import catalogue, past
from tools.weather.domain import asked_time, clock
from tools.weather.domain.asked_time import TimeArguments
from tools.weather.mcp.arguments import WEATHER, Include, Text, TimeOfDay, When
from tools.weather.mcp.places import WithWind
from weathermcp.datasets import cache
from weathermcp.family import Call, tool


class PastQuestion(WithWind):
    start: Text = Field(
        max_length=80,
        description="Local, from 1940 on: YYYY-MM-DD, YYYY-MM-DDTHH:MM, yesterday, a weekday (the "
        "latest), last night, last week, this month, last 48 hours or last 90 days.",
    )
    end: When = Field(
        None, description="Last date, included; with interval hour also a time, excluded, or now."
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
    now, zone = time.time(), site.place.zone
    asked = asked_time.past_months(now, zone, arguments.sent)
    size.require_few_rows(asked.month_count, size.FEWER_MONTHS)
    is_recent = (clock.local(now, zone).date() - asked.last).days <= catalogue.REVISED_FOR_DAYS
    months = catalogue.RECENT_MONTHS if is_recent else catalogue.PAST_MONTHS
    unused = [name for name in ("time_of_day", "include") if getattr(arguments, name)]
    served = cache.get(months, site.subject, call, asked)
    return by_month(site, served, asked, arguments.system, unused)
