"""The sentences that answer a question, so that the caller has no sums left to do."""

from collections.abc import Callable, Sequence

from tools.weather.answers import wording
from tools.weather.answers.rows import DayRow, DayTotals
from tools.weather.domain import clock
from tools.weather.domain.location import Location
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.totals import Totals
from tools.weather.domain.units import PLAIN, WHOLE, System, Unit

FROST_WORTH_DENYING_BELOW = 8


def overview(summed: Totals, system: System, *, with_feel: bool = True) -> str:
    """The totals and extremes of a stretch of time, as a list of phrases."""
    figure, conditions = summed.figures.get, wording.prevailing(summed.condition)
    phrases = [conditions and conditions.lower()]
    if (low := figure("temperature_min")) is not None:
        phrase = span(system.temperature, low, figure("temperature_max"))
        if with_feel and (felt_low := figure("apparent_temperature_min")) is not None:
            felt = span(system.temperature, felt_low, figure("apparent_temperature_max"))
            phrase += f" (feels like {felt})"
        if low < FROST_WORTH_DENYING_BELOW:
            phrase += " with frost" if low <= 0 else " with no frost"
        phrases.append(phrase)
    if (precipitation := figure("precipitation")) is not None:
        phrase = fallen(precipitation, system.precipitation, "precipitation")
        if chance := figure("precipitation_probability"):
            phrase += "" if precipitation else " expected"
            phrase += f" (chance up to {WHOLE(chance)}%)"
        phrases.append(phrase)
    if (snowfall := figure("snowfall")) is not None and (snowfall or precipitation):
        phrases.append(fallen(snowfall, system.snowfall, "snow"))
    if (gusts := figure("wind_gusts_max")) is not None:
        phrases.append(f"gusts up to {system.wind_speed.write(gusts)}")
    elif (wind := figure("wind_speed_max")) is not None:
        phrases.append(f"wind up to {system.wind_speed.write(wind)}")
    if uv_index := figure("uv_index_max"):
        phrases.append(f"UV index up to {PLAIN(uv_index)}")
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
        values = {day.day: round(day.totals.figures[name], 2) for day in whole}
        value = best(values.values())
        tied = [day for day in values if values[day] == value]
        if len(tied) == len(whole):
            return ""
        named = ", ".join(map(wording.day, tied[:3]))
        more = f" and {len(tied) - 3} more" if len(tied) > 3 else ""
        is_trace = name == "precipitation" and value and not unit(value)
        return f"{title}: {named}{more} ({'a trace' if is_trace else unit.write(value)})"

    picks = [
        pick("driest", min, "precipitation", system.precipitation),
        pick("wettest", max, "precipitation", system.precipitation),
        pick("warmest", max, "temperature_max", system.temperature),
    ]
    text = "; ".join(filter(None, picks))
    return text and f"{text[0].upper()}{text[1:]}."


def daylight(day: DayRow) -> str:
    if day.daylight == "polar_night":
        return "Polar night: the sun does not rise, so there is no sunset."
    if day.daylight == "midnight_sun":
        return "Midnight sun: the sun does not set."
    events = {"sunrise": day.sunrise, "sunset": day.sunset}
    times = (f"{name} {at[11:16]}" for name, at in events.items() if at)
    return f"{', '.join(times).capitalize()}."


def next_precipitation(upcoming: Timeline, place: Location) -> str:
    """When it next starts and stops. The first step is the present one."""
    amounts = upcoming.column("precipitation")
    begins = next((step for step, amount in enumerate(amounts) if amount), None)
    if begins is None:
        return ""
    ends = next((step for step in range(begins, len(amounts)) if amounts[step] == 0), None)

    def at(step: int) -> str:
        when, now = (clock.local(upcoming.starts[each], place.zone) for each in (step, 0))
        return f"at {when:%H:%M}" + ("" if when.date() == now.date() else f" on {when:%A}")

    # MET Norway gives no amount of snow.
    named = (kind for kind in ("snow", "sleet") if kind in (upcoming.conditions[begins] or ""))
    what = next(named, "snow" if upcoming.column("snowfall")[begins] else "rain")
    stops = "does not stop in that time" if ends is None else f"stops {at(ends)}"
    return f"The {what} starts {at(begins)} and {stops}." if begins else f"The {what} {stops}."


def long_steps(steps: Timeline) -> str:
    if max(steps.seconds, default=0) <= clock.HOUR:
        return ""
    return "Some of this comes in six-hour periods, and amounts are for whole periods."
