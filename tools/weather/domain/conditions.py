"""Our names for weather conditions, and the choice of one to describe a whole day."""

from functools import cache
from itertools import compress
from typing import NamedTuple

from tools.weather.domain.clock import HOUR
from tools.weather.domain.timeline import Timeline

WMO_CODES = {
    0: "clear",
    1: "mainly_clear",
    2: "partly_cloudy",
    3: "overcast",
    45: "fog",
    48: "rime_fog",
    51: "light_drizzle",
    53: "moderate_drizzle",
    55: "dense_drizzle",
    56: "light_freezing_drizzle",
    57: "dense_freezing_drizzle",
    61: "light_rain",
    63: "moderate_rain",
    65: "heavy_rain",
    66: "light_freezing_rain",
    67: "heavy_freezing_rain",
    71: "light_snow",
    73: "moderate_snow",
    75: "heavy_snow",
    77: "snow_grains",
    80: "light_rain_showers",
    81: "moderate_rain_showers",
    82: "heavy_rain_showers",
    85: "light_snow_showers",
    86: "heavy_snow_showers",
    95: "thunderstorm",
    96: "thunderstorm_with_light_hail",
    97: "heavy_thunderstorm",
    99: "thunderstorm_with_heavy_hail",
}
SKIES = ("clear", "mainly_clear", "partly_cloudy", "overcast")

# An interval is named after its precipitation if that lasts this share of it, or adds up to WET_MM.
WET_SHARE = 1 / 8
WET_MM = 1.0


_BY_SEVERITY = ("drizzle", "rain", "fog", "sleet", "snow", "freezing", "freezing_rain", "thunder")


class Prevailing(NamedTuple):
    """The main condition of some steps, and any brief hazard that deserves a mention."""

    main: str
    brief: str | None = None  # The worst hazard of another kind than `main`.
    brief_seconds: int = 0


@cache
def is_wet(condition: str | None) -> bool:
    return condition is not None and condition not in SKIES and "fog" not in condition


def prevailing(steps: Timeline) -> Prevailing | None:
    """The condition that describes the steps best.

    Providers name a day after its worst hour, so that one foggy hour makes a foggy day. We go by
    duration and by amount instead.
    """
    lasts = _seconds_of_each(steps)
    if not lasts:
        return None
    if not any(map(_severity, lasts)):  # Most days have no hazard at all.
        return Prevailing(max(lasts, key=lasts.__getitem__))
    amounts = steps.column("precipitation")
    wetness = {each: lasts[each] / HOUR / 10 for each in lasts if is_wet(each)}
    for condition, amount in compress(zip(steps.conditions, amounts, strict=True), amounts):
        if condition in wetness:
            wetness[condition] += amount or 0
    is_named_after_what_falls = wetness and (
        sum(lasts[condition] for condition in wetness) >= WET_SHARE * sum(lasts.values())
        or sum(filter(None, amounts)) >= WET_MM
    )
    weights = wetness if is_named_after_what_falls else lasts
    main = max(weights, key=weights.__getitem__)

    others = [other for other in lasts if _severity(other) and _family(other) != _family(main)]
    if not others:
        return Prevailing(main)
    brief = max(others, key=_severity)
    return Prevailing(main, brief, lasts[brief])


def _seconds_of_each(steps: Timeline) -> dict[str, int]:
    """How long each condition lasts, in the order in which they first appear."""
    conditions = steps.conditions
    if steps.is_hourly:
        return {each: conditions.count(each) * HOUR for each in dict.fromkeys(conditions) if each}
    lasts: dict[str, int] = {}
    for condition, seconds in zip(conditions, steps.seconds, strict=True):
        if condition:
            lasts[condition] = lasts.get(condition, 0) + seconds
    return lasts


@cache
def _severity(condition: str) -> int:
    """A condition's rank among the hazards, or 0 if it only describes the sky."""
    return max((rank for rank, word in enumerate(_BY_SEVERITY, 1) if word in condition), default=0)


def _family(condition: str) -> int:
    return max(_severity(condition), 2) if _severity(condition) else 0  # Drizzle counts as rain.
