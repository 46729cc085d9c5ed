"""Weather for the simulator to give, and what an answer covers of it."""

import re
from datetime import UTC, datetime, timedelta

from tools.weather.sources.simulated_weather import Hour


def rain(millimetres, **more):
    return {"precipitation": millimetres, "code": 63} | more


def frosts_between(first, last):
    """A frost at 03:00 UTC on each date from one (month, day) to another, over New Year too."""

    def weather(latitude, longitude, at):
        when = datetime.fromtimestamp(at, UTC)
        after, before = (when.month, when.day) >= first, (when.month, when.day) <= last
        is_winter = (after or before) if first > last else (after and before)
        return Hour(temperature=-2 if is_winter and when.hour == 3 else 10)

    return weather


def snow(centimetres):
    return {"snowfall": centimetres, "precipitation": centimetres, "code": 73, "temperature": -3}


def hours(first, count, **weather):
    start = datetime.fromisoformat(first)
    return {(start + timedelta(hours=n)).isoformat(): weather for n in range(count)}


def minutes_off(summary, before, expected):
    """How far the time that follows those words is from the expected one."""
    hour, minute = re.search(rf"{before}(\d\d):(\d\d)", summary).groups()
    return abs(60 * (int(hour) - int(expected[:2])) + int(minute) - int(expected[3:]))


def span(answer):
    """The start and the end of an answer's totals, from the day of the month to the minute."""
    return tuple(answer["totals"][end][8:16] for end in ("start", "end"))
