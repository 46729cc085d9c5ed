"""The sentences that answer a question, so that the caller has no sums left to do."""

from collections.abc import Callable, Sequence
from datetime import date
from itertools import dropwhile

from tools.weather.answers import wording
from tools.weather.answers.rows import DayTotals
from tools.weather.domain import clock, sky
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Period
from tools.weather.domain.totals import Totals
from tools.weather.domain.units import PLAIN, WHOLE, System, Unit

FROST_WORTH_DENYING_BELOW = 8


def overview(summed: Totals, system: System) -> str:
    """The totals and extremes of a window, as a list of phrases."""
    phrases = [summed.conditions and summed.conditions.lower()]
    if summed.temperature_min is not None:
        phrase = span(system.temperature, summed.temperature_min, summed.temperature_max)
        if summed.apparent_min is not None:
            felt = span(system.temperature, summed.apparent_min, summed.apparent_max)
            phrase += f" (feels like {felt})"
        if summed.temperature_min < FROST_WORTH_DENYING_BELOW:
            phrase += " with frost" if summed.temperature_min <= 0 else " with no frost"
        phrases.append(phrase)
    if summed.precipitation is not None:
        phrase = fallen(summed.precipitation, system.precipitation, "precipitation")
        if summed.precipitation_probability:
            phrase += "" if summed.precipitation else " expected"
            phrase += f" (chance up to {WHOLE(summed.precipitation_probability)}%)"
        phrases.append(phrase)
    if summed.snowfall or (summed.snowfall == 0 and summed.precipitation):
        phrases.append(fallen(summed.snowfall, system.snowfall, "snow"))
    if summed.wind_gusts_max is not None:
        phrases.append(f"gusts up to {system.wind_speed.write(summed.wind_gusts_max)}")
    elif summed.wind_speed_max is not None:
        phrases.append(f"wind up to {system.wind_speed.write(summed.wind_speed_max)}")
    if summed.uv_index_max:
        phrases.append(f"UV index up to {PLAIN(summed.uv_index_max)}")
    if summed.incomplete:
        phrases.append("some hours are missing, so the totals are incomplete")
    return "; ".join(filter(None, phrases)) or "no data"


def span(unit: Unit, low: float | None, high: float | None) -> str:
    return unit.write(low) if unit(low) == unit(high) else f"{unit(low)} to {unit.write(high)}"


def fallen(amount: float, unit: Unit, what: str) -> str:
    if not amount:
        return f"no {what}"
    return f"{unit.write(amount)} of {what}" if unit(amount) else f"a trace of {what}"


def standout_days(days: Sequence[DayTotals], system: System) -> str:
    """A day with hours missing could seem the driest only for that reason, so it is left out."""
    whole = [day for day in days if not day.totals.incomplete and day.totals.condition]
    if len(whole) < 2:
        return ""

    def pick(title: str, best: Callable[..., float], name: str, unit: Unit) -> str:
        values = {day.day: round(getattr(day.totals, name), 2) for day in whole}
        value = best(values.values())
        tied = [wording.day(day) for day in values if values[day] == value]
        if len(tied) == len(whole):
            return ""
        more = f" and {len(tied) - 3} more" if len(tied) > 3 else ""
        is_trace = name == "precipitation" and value and not unit(value)
        return (
            f"{title}: {', '.join(tied[:3])}{more} ({'a trace' if is_trace else unit.write(value)})"
        )

    picks = [
        pick("driest", min, "precipitation", system.precipitation),
        pick("wettest", max, "precipitation", system.precipitation),
        pick("warmest", max, "temperature_max", system.temperature),
    ]
    text = "; ".join(filter(None, picks))
    return text and f"{text[0].upper()}{text[1:]}."


def daylight(place: Location, day: date) -> str:
    light = sky.daylight(place, day)
    if light.polar == "polar_night":
        return "Polar night: the sun does not rise, so there is no sunset."
    if light.polar == "midnight_sun":
        return "Midnight sun: the sun does not set."
    events = {"sunrise": light.sunrise, "sunset": light.sunset}
    times = (f"{name} {clock.local(at, place.zone):%H:%M}" for name, at in events.items() if at)
    return f"{', '.join(times).capitalize()}."


def next_precipitation(upcoming: Sequence[Period], place: Location) -> str:
    """When it next starts and stops. The first period is the present one."""
    known = [period for period in upcoming if period.precipitation is not None]
    from_start = list(dropwhile(lambda period: not period.precipitation, known))
    if not from_start:
        return ""
    from_stop = list(dropwhile(lambda period: period.precipitation, from_start))

    def at(period: Period) -> str:
        when, now = (
            clock.local(period.start, place.zone),
            clock.local(upcoming[0].start, place.zone),
        )
        return f"at {when:%H:%M}" + ("" if when.date() == now.date() else f" on {when:%A}")

    # MET Norway gives no amount of snow.
    named = (kind for kind in ("snow", "sleet") if kind in (from_start[0].condition or ""))
    what = next(named, "snow" if from_start[0].snowfall else "rain")
    stops = f"stops {at(from_stop[0])}" if from_stop else "does not stop in that time"
    if from_start[0] is upcoming[0]:
        return f"The {what} {stops}."
    return f"The {what} starts {at(from_start[0])} and {stops}."


def coarse_periods(periods: Sequence[Period]) -> str:
    if all(period.hours == 1 for period in periods):
        return ""
    return "Some of this comes in six-hour periods, and amounts are for whole periods."
