"""What the air and the sea share: readings by the hour, over a few days."""

import time
from collections.abc import Sequence

from tools.weather.answers import times, wording
from tools.weather.domain import clock
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.clock import HOUR
from tools.weather.domain.readings import Moment
from weathermcp.family import ToolError


def within(hours: Sequence[Moment], asked: AskedTime) -> list[Moment]:
    return [
        hour
        for start, end in asked.intervals
        for hour in hours
        if hour.values and start <= hour.time < end
    ]


def covered(asked: AskedTime, hours: Sequence[Moment], what: str) -> tuple[AskedTime, str]:
    """The asked hours that are still to come and that the data reaches, and a note on the rest."""
    remaining = asked.remaining(time.time())
    end = max((hour.time + HOUR for hour in hours), default=0)
    reach = f"The {what} reaches only to {times.moment(end, asked.zone)}."
    if not hours:
        raise ToolError(
            f"The {what} at hand has no hours. Leave start and time_of_day out, or try later."
        )
    if end <= remaining.span.start:
        raise ToolError(f"{reach} Ask for an earlier time.")
    reached = remaining.inside(clock.Interval(remaining.span.start, end))
    note = wording.sentences(
        times.passed_hours(asked, remaining),
        times.caveats(asked),
        reach if reached is not remaining or asked.beyond else "",
    )
    return reached, note


def peak(hours: Sequence[Moment], name: str, *, lowest: bool = False) -> Moment | None:
    """The first hour in which that value is at its highest."""
    known = (hour for hour in hours if name in hour.values)
    return (min if lowest else max)(known, key=lambda hour: hour.values[name], default=None)
