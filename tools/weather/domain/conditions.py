"""Our own names for the sky's state, and how to name a whole day from its hours."""

from collections import Counter
from collections.abc import Sequence

from tools.weather.domain.readings import Period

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

# A stretch is named after what falls when it falls for this share of the time, or this much.
WET_SHARE = 1 / 8
WET_MM = 1.0


def in_words(condition: str) -> str:
    return condition.replace("_", " ").capitalize()


def is_wet(condition: str | None) -> bool:
    return condition is not None and condition not in SKIES and "fog" not in condition


def prevailing(periods: Sequence[Period]) -> tuple[str, str] | None:
    """The condition that describes the periods best, and words that also name a brief hazard.

    Providers name a day after its worst hour, so that one foggy hour makes a foggy day.
    """
    hours: Counter[str] = Counter()
    wetness: dict[str, float] = {}
    for period in periods:
        if period.condition:
            hours[period.condition] += period.hours
            if is_wet(period.condition):
                amount = (period.precipitation or 0) + period.hours / 10
                wetness[period.condition] = wetness.get(period.condition, 0) + amount
    if not hours:
        return None
    wet_hours = sum(hours[condition] for condition in wetness)
    fallen = sum(period.precipitation or 0 for period in periods)
    if wetness and (wet_hours >= WET_SHARE * hours.total() or fallen >= WET_MM):
        main = max(wetness, key=wetness.__getitem__)
    else:
        main = hours.most_common(1)[0][0]

    others = [other for other in hours if _concern(other) and _family(other) != _family(main)]
    if not others:
        return main, in_words(main)
    brief = max(others, key=_concern)
    length = "an hour" if hours[brief] == 1 else f"{hours[brief]} hours"
    return main, f"{in_words(main)}, with {in_words(brief).lower()} for {length}"


_BY_CONCERN = ("drizzle", "rain", "fog", "sleet", "snow", "freezing", "thunder")


def _concern(condition: str) -> int:
    return max((rank for rank, word in enumerate(_BY_CONCERN, 1) if word in condition), default=0)


def _family(condition: str) -> int:
    return max(_concern(condition), 2) if _concern(condition) else 0  # Drizzle is rain.
