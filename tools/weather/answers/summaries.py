"""The sentences of a summary. They state totals and extremes, so a model need add nothing up."""

from collections.abc import Callable
from datetime import date, timedelta
from zoneinfo import ZoneInfo

from tools.weather.answers import rows, wording
from tools.weather.answers.rows import SunTimes
from tools.weather.datasets.extras import Extended
from tools.weather.domain import clock
from tools.weather.domain.aggregates import LONG_FROM_DAYS, Aggregate, ByDay, Totals, wet_spells
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.climate import FREEZING, normal_over
from tools.weather.domain.conditions import is_wet
from tools.weather.domain.dates import DateRange
from tools.weather.domain.timeline import Timeline
from tools.weather.domain.units import PLAIN, WHOLE, System, Unit, compass
from tools.weather.domain.variables import EXTRAS, MEAN, PEAK, RANGE, VARIABLES

# These thresholds are in °C, percent, km/h and mm.
GROUND_FROST_UP_TO = 3  # On a clear night the ground is about this much colder than the air.
ICE_LINGERS_UP_TO = 5  # After a frost, ice can last while the air is this warm.
MENTION_NO_FROST_BELOW = 8
MENTION_NO_SNOW_UP_TO = 10
REAL_CHANCE = 30
NOTABLE_GUSTS, NOTABLE_PRECIPITATION = 60, 20

MAX_SPELLS = 3
NO_ROAD_DATA = "There is no data on road surfaces, so ice is judged by the air temperature."

_MEASURES = {"temperature_min": "a low of ", "wind_gusts_max": "gusts of "}
_HAZARDS = {"thunder": "thunderstorms", "freezing": "freezing rain or drizzle", "fog": "fog"}

_TITLES = {"soil_temperature": "topsoil temperature", "radiation": "solar radiation"}
# For each name in `include`, a figure that the totals have only if its data was fetched.
_KEY_FIGURES = {name: VARIABLES[name].figures[0] for name in EXTRAS} | {
    "normal": "precipitation_normal",
    "confidence": "temperature_spread",
}


def interval_overview(
    aggregate: Aggregate, system: System, *, at_elevation: bool, next_low: float | None = None
) -> str:
    """The overview of an aggregate. `next_low` is the low just after it, as up to sunrise."""
    lead = _by_days(aggregate) if aggregate.is_long else None
    lows = [low for low in (aggregate.recent_low, next_low) if low is not None]
    return overview(
        aggregate.totals, system, lead, min(lows, default=None), at_elevation=at_elevation
    )


def overview(
    summed: Totals,
    system: System,
    lead: str | None = None,
    nearby_low: float | None = None,
    *,
    at_elevation: bool = False,
    with_feel: bool = True,
) -> str:
    """List an interval's totals and extremes, with those that could upset a plan first.

    `lead` replaces the prevailing conditions. `nearby_low` is the low just before or after the
    interval, which decides whether ice may linger.
    """
    figure = summed.figures.get
    snowfall, gusts = figure("snowfall"), figure("wind_gusts_max") or figure("wind_speed_max")
    uv_index = figure("uv_index_max")
    notable_and_phrase = [
        (True, lead or (wording.prevailing(summed.condition) or "").lower()),
        (False, _temperatures(summed, system, nearby_low, with_feel)),
        ((figure("precipitation") or 0) >= NOTABLE_PRECIPITATION, _precipitation(summed, system)),
        (bool(snowfall), _snow(summed, system, at_elevation)),
        ((gusts or 0) >= NOTABLE_GUSTS, _wind(summed, system)),
        (False, f"UV index up to {PLAIN(uv_index)}" if uv_index else ""),
        (False, "some hours are missing, so the totals are incomplete" * summed.incomplete),
    ]
    notable_and_phrase.sort(key=lambda each: not each[0])
    return "; ".join(phrase for _, phrase in notable_and_phrase if phrase) or "no data"


def may_be_icy(low: float | None, nearby_low: float | None = None) -> bool:
    has_frozen = nearby_low is not None and nearby_low <= FREEZING
    return low is not None and low <= (ICE_LINGERS_UP_TO if has_frozen else GROUND_FROST_UP_TO)


def frost(low: float, nearby_low: float | None = None) -> str:
    if low <= FREEZING:
        return " with frost"
    if may_be_icy(low, nearby_low):
        return " with ground frost or ice possible"
    is_certain = low < MENTION_NO_FROST_BELOW and not may_be_icy(nearby_low)
    return " with no frost" if is_certain else ""


def value_range(unit: Unit, low: float | None, high: float | None) -> str:
    return unit.write(low) if unit(low) == unit(high) else f"{unit(low)} to {unit.write(high)}"


def amount_of(amount: float, unit: Unit, what: str) -> str:
    if not amount:
        return f"no {what}"
    return f"{unit.write(amount)} of {what}" if unit(amount) else f"a trace of {what}"


def standout_days(aggregate: Aggregate, system: System) -> str:
    """Name the driest day, the warmest and so on, over the same hours as the totals."""
    asked, days = aggregate.asked, aggregate.days
    if len(days) < 2 or (asked.is_timed and not asked.hours and asked.hour_count < 24):
        return ""
    clipped = {asked.days[end] for end in (0, -1) if asked.is_timed and asked.is_clipped(end)}
    # A day with fewer hours could seem the driest for that reason alone.
    whole = [day for day in days if day not in clipped and not days[day].incomplete]

    def name(day: date) -> str:
        night = "the night of " if asked.is_overnight else ""
        return f"{'part of ' * (day in clipped)}{night}{wording.day(day)}"

    def pick(title: str, best: Callable[..., float], figure: str, among: list[date]) -> str:
        values = {d: round(days[d].figures[figure], 2) for d in among if figure in days[d].figures}
        value = best(values.values(), default=0)
        tied = [day for day in values if values[day] == value]
        if len(tied) == len(values):
            return ""
        unit = system.unit_of(figure)
        more = f" and {len(tied) - 3} more" if len(tied) > 3 else ""
        is_trace = figure == "precipitation" and value and not unit(value)
        amount = "a trace" if is_trace else unit.write(value)
        measure = _MEASURES.get(figure, "")
        return f"{title}: {', '.join(map(name, tied[:3]))}{more} ({measure}{amount})"

    driest = "driest" if len(whole) == len(days) else "driest whole day"
    wind = "wind_gusts_max" if "wind_gusts_max" in aggregate.totals.figures else "wind_speed_max"
    return wording.as_sentence(
        [
            pick(driest, min, "precipitation", whole),
            pick("wettest", max, "precipitation", asked.days),
            pick("warmest", max, "temperature_max", asked.days),
            pick("coldest", min, "temperature_min", asked.days),
            pick("windiest", max, wind, asked.days),
        ]
    )


def highs(days: ByDay, system: System) -> str:
    """List the highs of a few whole days, to answer "is tomorrow colder than today?"."""
    if not 1 < len(days) < LONG_FROM_DAYS or any(each.incomplete for each in days.values()):
        return ""
    parts = (
        f"{day:%A} {system.temperature.write(summed.figures['temperature_max'])}"
        for day, summed in days.items()
    )
    return f"Whole days' highs: {', '.join(parts)}."


def wet_hours(aggregate: Aggregate) -> str:
    """Say when precipitation falls, if the interval is short enough to list its wet hours."""
    if aggregate.is_long or not aggregate.totals.figures.get("precipitation"):
        return ""
    spells, zone = wet_spells(aggregate.steps), aggregate.asked.zone
    if len(aggregate.steps) == 1:
        return ""
    if len(spells) > MAX_SPELLS:
        whole = clock.Interval(spells[0].start, spells[-1].end)
        return f"Wet on and off: {wording.short_intervals([whole], zone, with_weekday=True)}."
    has_dates = len(aggregate.days) > 1 or aggregate.asked.is_overnight
    return f"Wet hours: {wording.short_intervals(spells, zone, with_weekday=has_dates)}."


def what_fell(when: str, steps: Timeline, zone: ZoneInfo, system: System) -> str:
    """Say how much precipitation fell in hours that have passed, and when it ended."""
    amount, spells = sum(filter(None, steps.column("precipitation"))), wet_spells(steps)
    until = f", until {wording.time(spells[-1].end, zone)}" if spells else ""
    return f"{when}, {amount_of(amount, system.precipitation, 'precipitation')} fell{until}."


def daylight(day: SunTimes) -> str:
    if day.get("daylight") == "polar_night":
        return "Polar night: the sun does not rise, so there is no sunset."
    if day.get("daylight") == "midnight_sun":
        return "Midnight sun: the sun does not set."
    events = {"sunrise": day.get("sunrise"), "sunset": day.get("sunset")}
    parts = (f"{name} {wording.time_in(at)}" for name, at in events.items() if at)
    return f"{', '.join(parts).capitalize()}."


def next_precipitation(upcoming: Timeline, zone: ZoneInfo) -> str:
    """Say when precipitation next starts and stops. `upcoming` begins with the present step."""
    amounts = upcoming.column("precipitation")
    begins = next((step for step, amount in enumerate(amounts) if amount), None)
    if begins is None:
        return ""
    ends = next((step for step in range(begins, len(amounts)) if amounts[step] == 0), None)

    def at(step: int) -> str:
        when, now = (clock.local(upcoming.starts[each], zone) for each in (step, 0))
        return f"at {when:%H:%M}" + ("" if when.date() == now.date() else f" on {when:%A}")

    # The condition is checked first, because MET Norway gives no amount of snow.
    named = (kind for kind in ("snow", "sleet") if kind in (upcoming.conditions[begins] or ""))
    what = next(named, "snow" if upcoming.column("snowfall")[begins] else "rain")
    stops = "does not stop in that time" if ends is None else f"stops {at(ends)}"
    first = f"The {what} starts {at(begins)} and {stops}." if begins else f"The {what} {stops}."
    later = [step for step, amount in enumerate(amounts) if amount and ends and step > ends]
    return f"{first} More comes {at(later[0])}." if later else first


def long_steps(steps: Timeline) -> str:
    if max(steps.seconds, default=0) <= clock.HOUR:
        return ""
    return "Some of this comes in six-hour periods, and amounts are for whole periods."


def included(extended: Extended, aggregate: Aggregate, system: System) -> str:
    """The sentences on what `include` asked for, and on any of it that is missing."""
    if not extended.include and extended.stale_age is None:
        return ""
    phrases = [included_phrase(name, aggregate.totals, system) for name in extended.include]
    return wording.sentences(wording.as_sentence(phrases), missing_extras(extended, aggregate))


def included_phrase(name: str, summed: Totals, system: System) -> str:
    """The words for one name in `include`, or "" if its data is missing."""
    figure = summed.figures.get
    if (value := figure(_KEY_FIGURES[name])) is None:
        return ""
    if name == "normal":
        return _against_normal(summed, system)
    if name == "confidence":
        spread = system.temperature_difference.write(value)
        return f"confidence in the temperatures is {rows.confidence(value)} (spread {spread})"
    unit, title = system.unit_of(name), _TITLES.get(name, name.replace("_", " "))
    if VARIABLES[name].sums is RANGE:
        return f"{title} {value_range(unit, value, figure(f'{name}_max'))}"
    if VARIABLES[name].sums is MEAN:
        return f"{title} {unit.write(value)} on average"
    if VARIABLES[name].sums is PEAK:
        return f"{title} up to {unit.write(value)}"
    return f"{unit.write(value)} of {title}"


def missing_extras(extended: Extended, aggregate: Aggregate) -> str:
    """Say which of the included things are missing and why, and whether any is stale."""
    missing = [
        name for name in extended.include if _KEY_FIGURES[name] not in aggregate.totals.figures
    ]
    patchy = [
        name
        for name in extended.include
        if name not in {*missing, "normal"}
        and None in aggregate.steps.column(name if name in EXTRAS else _KEY_FIGURES[name])
    ]
    by_reason: dict[tuple[str, str], list[str]] = {}
    for name in (*missing, *patchy):
        reason = extended.failures.get(name, "")
        lead = "Missing for some hours" if name in patchy else "Missing"
        if name in missing and not reason:
            lead = "Missing, as no source has it for that time"
        by_reason.setdefault((lead, reason), []).append(name)
    age = extended.stale_age
    return wording.sentences(
        *(
            wording.sentences(f"{lead}: {', '.join(names)}.", reason)
            for (lead, reason), names in by_reason.items()
        ),
        "" if age is None else f"Some of what was included is stale, {wording.duration(age)} old.",
    )


def warmer_or_colder(difference: float, system: System) -> str:
    unit = system.temperature_difference
    if not unit(difference):
        return "as warm as"
    return f"{unit.write(abs(difference))} {'warmer' if difference > 0 else 'colder'} than"


def needs_ice_caution(ahead: Aggregate) -> bool:
    low = ahead.totals.figures.get("temperature_min")
    return not ahead.is_long and may_be_icy(low, ahead.recent_low)


def beyond_the_forecast(asked: AskedTime, extended: Extended, system: System) -> str:
    """For asked dates after the forecast ends, say so, with their typical weather if known."""
    if not asked.beyond:
        return ""
    ends = "The forecast ends there; get_climate covers later dates."
    if failure := extended.failures.get("normal"):
        return f"{ends} Typical weather for them is missing. {failure}"
    if not extended.typical_year:
        return ends
    first, last = asked.beyond
    later = DateRange(first, min(last, first + timedelta(days=90)))
    normal = normal_over(later.days, extended.typical_year)
    return (
        f"The forecast ends there. Typical of {wording.days(*later)}, and not a forecast: "
        f"{value_range(system.temperature, normal.low, normal.high)}, with "
        f"{amount_of(normal.precipitation, system.precipitation, 'precipitation')} and "
        f"{normal.wet_share:.0%} of days wet."
    )


def _by_days(aggregate: Aggregate) -> str:
    """Count the wet and dry days and name the hazards, as no one condition describes many days."""
    known = [day for day in aggregate.days.values() if "precipitation" in day.figures]
    wet, sky = aggregate.wet_days, aggregate.totals.condition
    if wet or not sky or is_wet(sky.main):
        dry = sum(not day.figures["precipitation"] for day in known)
        damp = len(known) - wet - dry
        counts = [wording.counted(wet, "wet day"), f"{damp} nearly dry" * bool(damp), f"{dry} dry"]
        phrases = [f"{wording.listed(list(filter(None, counts)))} of {len(known)}"]
    else:
        phrases = [f"mostly {sky.main.removeprefix('mainly_').replace('_', ' ')}, with no wet day"]
    conditions = {
        day: f"{each.condition.main} {each.condition.brief}"
        for day, each in aggregate.days.items()
        if each.condition
    }
    for word, hazard in _HAZARDS.items():
        if hit := [day for day, codes in conditions.items() if word in codes]:
            when = wording.day(hit[0]) if len(hit) == 1 else wording.counted(len(hit), "day")
            phrases.append(f"{hazard} on {when}")
    return "; ".join(phrases)


def _temperatures(summed: Totals, system: System, nearby_low: float | None, with_feel: bool) -> str:
    figure = summed.figures.get
    if (low := figure("temperature_min")) is None:
        return ""
    phrase = value_range(system.temperature, low, figure("temperature_max"))
    if with_feel and (felt_low := figure("apparent_temperature_min")) is not None:
        felt = value_range(system.temperature, felt_low, figure("apparent_temperature_max"))
        phrase += f" (feels like {felt})"
    return phrase + frost(low, nearby_low)


def _precipitation(summed: Totals, system: System) -> str:
    amount = summed.figures.get("precipitation")
    chance = WHOLE(summed.figures.get("precipitation_probability"))
    if amount is None:
        return ""
    if not amount and chance and chance >= REAL_CHANCE:
        return f"a chance of precipitation of up to {chance}%, though no amount is forecast"
    phrase = amount_of(amount, system.precipitation, "precipitation")
    return f"{phrase}{'' if amount else ' expected'} (chance up to {chance}%)" if chance else phrase


def _snow(summed: Totals, system: System, at_elevation: bool) -> str:
    figure = summed.figures.get
    snowfall, low = figure("snowfall"), figure("temperature_min", 0)
    # At an asked elevation the provider lowers the temperature but does not turn rain into snow, so
    # "no snow" could be wrong there.
    can_rule_out_snow = low <= MENTION_NO_SNOW_UP_TO and not (
        at_elevation and low <= GROUND_FROST_UP_TO
    )
    if snowfall or (snowfall == 0 and figure("precipitation") and can_rule_out_snow):
        return amount_of(snowfall, system.snowfall, "snow")
    return ""


def _wind(summed: Totals, system: System) -> str:
    figure, phrases = summed.figures.get, []
    if (speed := figure("wind_speed_max")) is not None:
        direction = figure("wind_direction")
        origin = f" from the {compass(direction)}" if speed and direction is not None else ""
        phrases.append(f"wind up to {system.wind_speed.write(speed)}{origin}")
    if (gusts := figure("wind_gusts_max")) is not None:
        phrases.append(f"gusts up to {system.wind_speed.write(gusts)}")
    return ", ".join(phrases)


def _against_normal(summed: Totals, system: System) -> str:
    amount = system.precipitation.write(summed.figures["precipitation_normal"])
    wetness = f"normal precipitation for that time is {amount}"
    if (difference := summed.figures.get("temperature_vs_normal")) is None:
        return wetness
    return f"{warmer_or_colder(difference, system)} normal for the dates; {wetness}"
