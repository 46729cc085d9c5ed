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
_BOUNDS = {None: "{}", "at_least": "{} or more", "below": "under {}"}

MAX_PERIOD_CHARACTERS = 900  # More would take a default answer's text past 2,500 bytes.
TRY_GET_FORECAST = (
    'get_forecast with include: ["visibility"] has a model\'s forecast, but not of ceilings.'
)


class _WordedPeriod(NamedTuple):
    interval: Interval
    qualifier: str
    weather: str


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
    text = f"wind {'variable at ' * blowing.is_variable}{system.wind_speed.write(blowing.speed)}"
    if blowing.direction is not None:
        text += f" from the {compass(blowing.direction)} ({WHOLE(blowing.direction)}°)"
    return text + (f" gusting {system.wind_speed(blowing.gusts)}" if blowing.gusts else "")


def forecast_summary(
    station_id: str,
    taf: Taf,
    resolved: Sequence[TafPeriod],
    asked: AskedTime | None,
    zone: ZoneInfo,
    system: System,
    now: int,
) -> str:
    """Describe the forecast for the asked time, or all that is left of it if none was asked."""
    issued = f"{clock.local(taf.issued, zone):%a %H:%M}"
    name = f"{station_id}'s forecast (TAF, issued {issued})"
    ahead = [Interval(now, taf.end)] if asked is None else asked.remaining(now).intervals
    periods = aviation.periods_during(resolved, ahead)
    if asked is None:
        return f"{name} to {wording.moment(taf.end, zone)}: {_periods(periods, zone, system)}"

    when = wording.asked_time(asked.remaining(now))
    reach = f"runs from {wording.moment(taf.start, zone)} to {wording.moment(taf.end, zone)}"
    if not periods:
        is_later = asked.span.start >= taf.end
        text = f"{name} does not {'reach' if is_later else 'cover'} {when}: it {reach}."
        return wording.sentences(text, TRY_GET_FORECAST * is_later)
    if ahead[0].start < taf.start or ahead[-1].end > taf.end:
        covered = asked.remaining(now).inside(Interval(taf.start, taf.end))
        lead = (
            f"{name} {reach}, so it covers only part of {when}. For {wording.asked_time(covered)}"
        )
    else:
        lead = f"{name} for {when}"
    if len(periods) == 1:
        return f"{lead}: {_qualifier(periods[0], zone)}{_full_weather(periods[0], system)}."
    return f"{lead}: {_periods(periods, zone, system)}"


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


def _periods(periods: Sequence[TafPeriod], zone: ZoneInfo, system: System) -> str:
    """Describe the periods within MAX_PERIOD_CHARACTERS.

    If they do not fit they are shortened, and then dropped from the end. The range of flight
    categories that comes first still covers all of them.
    """
    text = _listed(periods, zone, system, is_brief=False)
    note = ""
    count = len(periods)
    while len(text) > MAX_PERIOD_CHARACTERS:
        text = _listed(periods[:count], zone, system, is_brief=True)
        note = "Give start for the full figures of one time."
        if count < len(periods):
            cut = clock.local(periods[count].interval.start, zone)
            note = (
                f"More periods follow from {cut:%a %H:%M}: {_categories(periods[count:])}. {note}"
            )
        count -= 1
    overlap = "Until a change is complete, either state may hold." * ("becoming" in text)
    return wording.sentences(f"{_categories(periods)}.", text and f"{text}.", overlap, note)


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
        new = _WordedPeriod(period.interval, _qualifier(period, zone), weather)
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
    return ". ".join(
        f"{_when(each.interval, zone)} {each.qualifier}{each.weather}" for each in worded
    )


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
    """The flight category, the ceiling or visibility that lowers it, and any weather and gusts."""
    weather, category = period.weather, period.weather.flight_category
    gusts = weather.wind and weather.wind.gusts
    parts = (
        category,
        weather.category_of_ceiling != "VFR" and ceiling(weather, system),
        weather.category_of_visibility != "VFR" and visibility(weather.visibility, system),
        phenomena_phrase(weather),
        gusts and f"gusts {system.wind_speed.write(gusts)}",
    )
    return ", ".join(part for part in parts if isinstance(part, str) and part)
