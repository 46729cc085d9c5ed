"""The weather codes of airport reports, such as -SHRA, and our own names for them."""

import re
from typing import NamedTuple

from tools.weather.domain.airport_weather import AirportWeather

_CODE = re.compile(
    r"(?P<strength>[-+]?)(?P<nearby>VC)?(?P<manner>MI|PR|BC|DR|BL|SH|TS|FZ)?"
    r"(?P<kinds>(?:DZ|RA|SN|SG|IC|PL|GR|GS|UP|BR|FG|FU|VA|DU|SA|HZ|PY|PO|SQ|FC|SS|DS){0,3})"
)
_STRENGTHS = ("-", "", "+")
_OBSCURING = {"BR", "FU", "VA", "DU", "SA", "HZ", "PY"}
_SKIES = {
    "CLR": "clear",
    "FEW": "mainly_clear",
    "SCT": "partly_cloudy",
    "BKN": "partly_cloudy",
    "OVC": "overcast",
}
# Light, moderate and heavy, by manner and kind. The first that is reported names the weather.
_CONDITIONS = {
    ("FZ", "RA"): ("light_freezing_rain", "heavy_freezing_rain", "heavy_freezing_rain"),
    ("FZ", "DZ"): ("light_freezing_drizzle", "dense_freezing_drizzle", "dense_freezing_drizzle"),
    ("SH", "SN"): ("light_snow_showers", "heavy_snow_showers", "heavy_snow_showers"),
    ("", "SN"): ("light_snow", "moderate_snow", "heavy_snow"),
    ("", "SG"): ("snow_grains",) * 3,
    ("FZ", "FG"): ("rime_fog",) * 3,
    ("", "FG"): ("fog",) * 3,
    ("SH", "RA"): ("light_rain_showers", "moderate_rain_showers", "heavy_rain_showers"),
    ("", "RA"): ("light_rain", "moderate_rain", "heavy_rain"),
    ("", "DZ"): ("light_drizzle", "moderate_drizzle", "dense_drizzle"),
}


class Phenomenon(NamedTuple):
    strength: str  # "-", "" or "+".
    is_nearby: bool  # Seen from the airport, but not at it.
    manner: str
    kinds: tuple[str, ...]


def read(code: str) -> Phenomenon | None:
    found = _CODE.fullmatch(code)
    if not found or not (found["kinds"] or found["manner"] in ("SH", "TS")):
        return None
    kinds = tuple(re.findall("..", found["kinds"]))
    return Phenomenon(found["strength"], bool(found["nearby"]), found["manner"] or "", kinds)


def condition_of(weather: AirportWeather) -> str | None:
    """As a forecast's `condition_code`. Weather that has no such name, such as hail, gets none."""
    here = [each for each in map(read, weather.phenomena or ()) if each and not each.is_nearby]
    if storms := [each for each in here if each.manner == "TS"]:
        return "heavy_thunderstorm" if storms[0].strength == "+" else "thunderstorm"
    if mixed := [each for each in here if {"RA", "SN"} <= set(each.kinds) and each.manner != "FZ"]:
        return f"{('light', 'moderate', 'heavy')[_STRENGTHS.index(mixed[0].strength)]}_sleet"
    for (manner, kind), names in _CONDITIONS.items():
        for each in here:
            if each.manner == manner and kind in each.kinds:
                return names[_STRENGTHS.index(each.strength)]
    is_only_hazy = all(_OBSCURING.issuperset(each.kinds) for each in here)
    return _SKIES.get(weather.cover or "") if is_only_hazy else None
