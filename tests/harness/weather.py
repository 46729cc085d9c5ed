"""Weather for the simulator to give."""

from datetime import UTC, datetime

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
