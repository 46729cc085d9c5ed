"""Words an airport's weather (METAR) and its forecast (TAF) in plain English."""

from collections.abc import Sequence
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tools.weather.answers import wording
from tools.weather.domain import aviation, clock
from tools.weather.domain.asked_time import AskedTime
from tools.weather.domain.aviation import (
    WORST_FIRST,
    AirportWeather,
    Phenomenon,
    Taf,
    TafPeriod,
    Visibility,
    Wind,
)
from tools.weather.domain.clock import Interval
from tools.weather.domain.units import METRES_A_FOOT, SYSTEMS, WHOLE, System, compass

_INTENSITIES = {"-": "light ", "": "", "+": "heavy "}
_DESCRIPTORS = {
    **{"": "{}", "MI": "shallow {}", "PR": "partial {}", "BC": "patches of {}"},
    **{"DR": "drifting {}", "BL": "blowing {}", "FZ": "freezing {}", "SH": "{} showers"},
}
_KINDS = {
    **{"DZ": "drizzle", "RA": "rain", "SN": "snow", "SG": "snow grains", "IC": "ice crystals"},
    **{"PL": "ice pellets", "GR": "hail", "GS": "small hail", "UP": "precipitation"},
    **{"BR": "mist", "FG": "fog", "FU": "smoke", "VA": "volcanic ash", "DU": "dust", "SA": "sand"},
    **{"HZ": "haze", "PY": "spray", "PO": "dust whirls", "SQ": "squalls", "FC": "funnel cloud"},
    **{"SS": "sandstorm", "DS": "dust storm"},
}
_COVERS = {
    **{"CLR": "clear", "NSC": "no significant cloud", "FEW": "a few clouds"},
    **{"SCT": "scattered cloud", "BKN": "broken cloud", "OVC": "overcast", "OVX": "sky hidden"},
}
_HAZARDS = {"TS": "thunderstorms", "FG": "fog", "FZ": "ice", "SN": "snow"}
_BOUNDS = {None: "{}", "at_least": "{} or more", "below": "under {}"}

STRONG_WIND_KMH = 37  # 20 knots.


class _WordedPeriod(NamedTuple):
    interval: Interval
    qualifier: str
    weather: str
    is_temporary: bool


def conditions(weather: AirportWeather) -> str:
    """The present weather, such as rain or fog, or if there is none the cloud cover."""
    return phenomena_phrase(weather) or _COVERS.get(weather.cover or "", "")


def phenomena_phrase(weather: AirportWeather) -> str:
    found = filter(None, map(aviation.parse_phenomenon, weather.phenomena or ()))
    return ", ".join(map(_phenomenon, found))


def ceiling(weather: AirportWeather, system: System) -> str:
    """The ceiling in feet, as pilots give it, and also in metres for a metric caller."""
    layer = weather.ceiling
    if layer is None and weather.clouds:
        return "no ceiling below 5,000 ft" if weather.cover == "NSC" else "no ceiling"
    if layer is None or layer.feet is None:
        return "ceiling not known"
    text = f"ceiling {layer.feet:,} ft"
    if system.height.symbol != "ft":
        text += f" ({system.height.write(layer.feet * METRES_A_FOOT)})"
    return text


def visibility(seen: Visibility | None, system: System) -> str:
    """The visibility in the caller's unit, and in the airport's own unit if that differs."""
    if seen is None:
        return "visibility not known"
    own = SYSTEMS["imperial" if seen.is_in_miles else "metric"]
    asked, as_reported = (_distance(seen.metres, each) for each in (system, own))
    figure = asked if asked == as_reported else f"{asked} ({as_reported})"
    return f"visibility {_BOUNDS[seen.bound].format(figure)}"


def wind(blowing: Wind | None, system: System) -> str:
    if blowing is None:
        return ""
    if not (blowing.speed or blowing.gusts):
        return "calm"
    text = f"wind {'variable at ' * blowing.is_variable}{system.wind_speed.say(blowing.speed)}"
    if blowing.direction is not None:
        text += f" from the {compass(blowing.direction)} ({WHOLE(blowing.direction)}°)"
    return text + (f" gusting {system.wind_speed.spoken(blowing.gusts)}" if blowing.gusts else "")


def forecast_summary(
    taf: Taf,
    resolved: Sequence[TafPeriod],
    asked: AskedTime | None,
    zone: ZoneInfo,
    system: System,
    now: int,
    room: int,
) -> str:
    """Describe the forecast for the asked time, or in brief all that is left of it.

    `room` is how many characters the list of its periods may take.
    """
    issued, start, end = (
        f"{clock.local(at, zone):%a %H:%M}" for at in (taf.issued, taf.start, taf.end)
    )
    name = f"Forecast (TAF of {issued})"
    ahead = [Interval(now, taf.end)] if asked is None else asked.remaining(now).intervals
    periods = aviation.periods_during(resolved, ahead)
    if asked is None:
        return f"{name} to {end}: {_periods(periods, zone, system, room, is_brief=True)}"
    if not periods:
        verb = "reach" if asked.span.start >= taf.end else "cover"
        return f"The airport's forecast does not {verb} that time: it runs from {start} to {end}."
    if ahead[0].start < taf.start or ahead[-1].end > taf.end:
        covered = Interval(ahead[0].start, ahead[-1].end).inside(Interval(taf.start, taf.end))
        name += f" covers only part of that, {_when(covered, zone)}"
    if len(periods) == 1:
        return f"{name}: {_qualifier(periods[0], zone)}{_full_weather(periods[0], system)}."
    return f"{name}: {_periods(periods, zone, system, room, is_brief=False)}"


def _distance(metres: float, system: System) -> str:
    if system.distance.symbol == "km" and metres < 1000:
        return system.height.write(metres)
    return system.distance.write(metres)


def _phenomenon(each: Phenomenon) -> str:
    strength, kinds = _INTENSITIES[each.strength], [_KINDS[kind] for kind in each.kinds]
    if each.strength == "+" and each.kinds == ("FC",):
        text = "tornado or waterspout"
    elif each.manner == "TS":  # In a thunderstorm, the intensity is that of the precipitation.
        text = "thunderstorm" + (f" with {strength}{wording.listed(kinds)}" if kinds else "")
    else:
        text = strength + _DESCRIPTORS[each.manner].format(" and ".join(kinds)).strip()
    return text + " nearby" * each.is_nearby


def _periods(
    periods: Sequence[TafPeriod], zone: ZoneInfo, system: System, room: int, *, is_brief: bool
) -> str:
    """Describe the periods in at most `room` characters.

    If they do not fit they are shortened, and then dropped from the end. The range of flight
    categories that comes first still covers all of them.
    """
    text, count = _listed(periods, zone, system, is_brief=is_brief), len(periods) + 1
    while len(text) > room:
        count -= 1
        text = _listed(periods[:count], zone, system, is_brief=True)
    later = ""
    if (rest := periods[count:]) and not text:
        return f"{_rest(rest)}."
    if rest:
        # A period that was listed may still hold, under a temporary one that was not.
        left = Interval(rest[0].interval.start, max(each.interval.end for each in periods))
        words = _rest(aviation.periods_during(periods, [left]))
        later = f"From {clock.local(left.start, zone):%a %H:%M}: {words}."
    if is_brief and text and not rest:
        return f"{text}."
    overlap = "Either state may hold during a change." * ("becoming" in text and not is_brief)
    return wording.sentences(
        f"{_categories(periods)}.", text and f"At first {text}.", later, overlap
    )


def _rest(periods: Sequence[TafPeriod]) -> str:
    """The flight categories of periods that are not listed, and the hazards in them."""
    codes = " ".join(code for period in periods for code in period.weather.phenomena or ())
    hazards = [name for code, name in _HAZARDS.items() if code in codes]
    return _categories(periods) + (f", with a risk of {wording.listed(hazards)}" if hazards else "")


def _categories(periods: Sequence[TafPeriod]) -> str:
    """The range of flight categories, as "VFR to MVFR, possibly IFR at times"."""
    found = [(period.weather.flight_category, period.group.is_temporary) for period in periods]
    ranks = [(WORST_FIRST.index(name), is_temporary) for name, is_temporary in found if name]
    lasting = [rank for rank, is_temporary in ranks if not is_temporary]
    parts = []
    if lasting:
        parts.append(
            " to ".join(WORST_FIRST[n] for n in dict.fromkeys((max(lasting), min(lasting))))
        )
    if ranks and (worst := min(ranks)[0]) not in lasting:
        parts.append(f"possibly {WORST_FIRST[worst]} at times")
    if len(ranks) < len(found):
        parts.append("flight category not always known" if ranks else "flight category not known")
    return ", ".join(parts)


def _listed(periods: Sequence[TafPeriod], zone: ZoneInfo, system: System, *, is_brief: bool) -> str:
    """List the periods, merging those that adjoin and have the same wording."""
    worded: list[_WordedPeriod] = []
    last_prevailing = None
    for period in periods:
        weather = _brief_weather(period, system) if is_brief else _full_weather(period, system)
        new = _WordedPeriod(
            period.interval, _qualifier(period, zone), weather, period.group.is_temporary
        )
        if period.group.is_temporary:
            alike = [n for n, old in enumerate(worded) if old.qualifier == new.qualifier]
        else:
            alike = [] if last_prevailing is None else [last_prevailing]
        for index in alike:
            old = worded[index]
            if old.weather == new.weather and old.interval.end >= new.interval.start:
                end = max(old.interval.end, new.interval.end)
                worded[index] = old._replace(interval=Interval(old.interval.start, end))
                break
        else:
            last_prevailing = last_prevailing if period.group.is_temporary else len(worded)
            worded.append(new)
    return "; ".join(_worded(each, zone, is_first=each is worded[0]) for each in worded)


def _worded(period: _WordedPeriod, zone: ZoneInfo, *, is_first: bool) -> str:
    """Lasting weather holds until the next, so only temporary weather needs an end."""
    if period.is_temporary:
        return f"{_when(period.interval, zone)} {period.qualifier}{period.weather}"
    start = "" if is_first else f"from {clock.local(period.interval.start, zone):%a %H:%M} "
    return f"{start}{period.qualifier}{period.weather}"


def _when(interval: Interval, zone: ZoneInfo) -> str:
    start, end = (clock.local(instant, zone) for instant in interval)
    return f"{start:%a %H:%M}-{end:{'%H:%M' if start.date() == end.date() else '%a %H:%M'}}"


def _qualifier(period: TafPeriod, zone: ZoneInfo) -> str:
    group = period.group
    if group.change == "BECMG" and period.interval.start < group.end:
        return f"becoming (by {wording.time(group.end, zone)}) "
    if not group.is_temporary:
        return ""
    if group.probability:
        return f"{group.probability}% chance{' at times' * (group.change == 'TEMPO')} of "
    return "at times " if group.change == "TEMPO" else "possibly "


def _full_weather(period: TafPeriod, system: System) -> str:
    weather, group = period.weather, period.group
    parts = (
        weather.flight_category,
        ceiling(weather, system),
        visibility(weather.visibility, system),
        phenomena_phrase(weather),
        wind(group.weather.wind if group.is_temporary else weather.wind, system),
    )
    return ", ".join(filter(None, parts))


def _brief_weather(period: TafPeriod, system: System) -> str:
    """The flight category, the ceiling or visibility that lowers it, and any notable weather."""
    weather, category = period.weather, period.weather.flight_category
    speed, gusts = (weather.wind.speed, weather.wind.gusts) if weather.wind else (0, None)
    parts = (
        category,
        weather.category_of_ceiling != "VFR" and ceiling(weather, system),
        weather.category_of_visibility != "VFR" and visibility(weather.visibility, system),
        phenomena_phrase(weather),
        speed >= STRONG_WIND_KMH and f"wind {system.wind_speed.say(speed)}",
        gusts and f"gusts {system.wind_speed.say(gusts)}",
    )
    return ", ".join(part for part in parts if isinstance(part, str) and part) or "not known"
