"""A made-up hour as an airport would code it, with the fields that the source decodes from that."""

from fractions import Fraction
from typing import Any, NamedTuple

from tools.weather.domain.units import KMH_A_KNOT, METRES_A_MILE
from tools.weather.sources.made_up_weather import Hour

GUSTS_FROM_KNOTS = 10  # Above the mean wind. Lesser ones are not reported.
FEET_A_DEGREE = 400  # Cloud forms this much higher for each degree between air and dew point.
FOG_METRES = 400
FOG_FEET = 200
CODES = {
    **{45: "FG", 48: "FZFG", 51: "-DZ", 53: "DZ", 55: "+DZ", 61: "-RA", 63: "RA", 65: "+RA"},
    **{66: "-FZRA", 67: "FZRA", 71: "-SN", 73: "SN", 75: "+SN", 80: "-SHRA", 95: "TSRA"},
}
UNCHANGED: dict[str, Any] = {
    **dict.fromkeys(("probability", "wdir", "wspd", "wgst", "vertVis", "wxString")),
    **{"visib": "", "clouds": []},
}


class CodedPart(NamedTuple):
    text: str
    fields: dict[str, Any]


Parts = dict[str, CodedPart]


def parts_of(hour: Hour, is_american: bool, *, is_forecast: bool) -> Parts:
    code = CODES.get(hour.code or 0, "")
    metres = hour.visibility
    if "FG" in code and (metres is None or metres >= 1000):
        metres = FOG_METRES
    parts = {
        "wind": _wind(hour),
        "visibility": _miles(metres, is_forecast) if is_american else _metres(metres),
        "weather": CodedPart(code, {"wxString": code}) if code else None,
        "cloud": _cloud(hour, is_foggy="FG" in code, is_american=is_american),
    }
    return {name: part for name, part in parts.items() if part}


def gist(hour: Hour) -> tuple[object, ...]:
    """What a forecaster would write a new group for."""
    kind = CODES.get(hour.code or 0, "").lstrip("+-")
    is_hazy = (hour.visibility or 0) < 5000
    return kind, is_hazy, (hour.cloud_cover or 0) > 50, (hour.wind_speed or 0) > 30


def differences(before: Parts, after: Parts) -> Parts:
    if "weather" in before and "weather" not in after:
        after = after | {"weather": CodedPart("NSW", {"wxString": "NSW"})}
    order = ("wind", "visibility", "weather", "cloud")
    return {name: after[name] for name in order if after.get(name) not in (None, before.get(name))}


def text_of(parts: Parts) -> str:
    return " ".join(part.text for part in parts.values())


def fields_of(parts: Parts) -> dict[str, Any]:
    return {name: value for part in parts.values() for name, value in part.fields.items()}


def _wind(hour: Hour) -> CodedPart | None:
    if hour.wind_speed is None:
        return None
    knots, gusts = (round((kmh or 0) / KMH_A_KNOT) for kmh in (hour.wind_speed, hour.gusts))
    if knots == 0:
        return CodedPart("00000KT", {"wdir": 0, "wspd": 0})
    if knots < 3 or hour.wind_direction is None:
        return CodedPart(f"VRB{knots:02}KT", {"wdir": "VRB", "wspd": knots})
    direction = round(hour.wind_direction / 10) * 10 or 360
    text, fields = f"{direction:03}{knots:02}", {"wdir": direction, "wspd": knots}
    if gusts >= knots + GUSTS_FROM_KNOTS:
        return CodedPart(f"{text}G{gusts}KT", fields | {"wgst": gusts})
    return CodedPart(f"{text}KT", fields)


def _miles(metres: float | None, is_forecast: bool) -> CodedPart | None:
    if metres is None:
        return None
    miles = metres / METRES_A_MILE
    if is_forecast and miles > 6:
        return CodedPart("P6SM", {"visib": "6+"})
    if miles >= 10:
        return CodedPart("10SM", {"visib": "10+"})
    reported = Fraction(round(miles)) if miles >= 1 else Fraction(max(1, round(4 * miles)), 4)
    return CodedPart(f"{reported}SM", {"visib": float(reported)})


def _metres(metres: float | None) -> CodedPart | None:
    if metres is None:
        return None
    if metres >= 10_000:
        return CodedPart("9999", {"visib": "6+"})
    step = 50 if metres < 800 else 100 if metres < 5000 else 1000
    reported = int(metres // step * step)
    return CodedPart(f"{reported:04}", {"visib": round(reported / METRES_A_MILE, 2)})


def _cloud(hour: Hour, *, is_foggy: bool, is_american: bool) -> CodedPart | None:
    if is_foggy:
        hidden = {"clouds": [{"cover": "OVX", "base": None}], "vertVis": FOG_FEET}
        return CodedPart(f"VV{FOG_FEET // 100:03}", hidden)
    if hour.cloud_cover is None or hour.temperature is None or hour.dew_point is None:
        return None
    eighths = round(hour.cloud_cover * 8 / 100)
    if eighths == 0:
        cover = "SKC" if is_american else "NSC"
        return CodedPart(cover, {"clouds": [{"cover": cover, "base": None}]})
    cover = "FEW" if eighths <= 2 else "SCT" if eighths <= 4 else "BKN" if eighths <= 7 else "OVC"
    hundreds = max(1, round((hour.temperature - hour.dew_point) * FEET_A_DEGREE / 100))
    return CodedPart(
        f"{cover}{hundreds:03}", {"clouds": [{"cover": cover, "base": 100 * hundreds}]}
    )
