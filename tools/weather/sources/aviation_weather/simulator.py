"""Simulates aviationweather.gov's METARs and TAFs, for real airports.

Every airport with both an ICAO and an IATA code reports each hour, and every six hours issues a
forecast for 30 hours. Airports in the lower 48 states that have no IATA code only report.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from fractions import Fraction
from typing import Any, NamedTuple

from tools.weather import gazetteer
from tools.weather.domain.clock import HOUR
from tools.weather.domain.units import KMH_A_KNOT, METRES_A_MILE
from tools.weather.gazetteer.records import Airport
from tools.weather.sources import simulated_weather
from tools.weather.sources.simulated_weather import Hour
from weathermcp.family.simulation import Incoming, Response

Json = dict[str, Any]
Hours = Callable[[int], Hour]

MAX_PER_MINUTE = 100
MAX_ENTRIES = 400
TAF_EVERY = 6 * HOUR
TAF_LASTS = 30 * HOUR
HPA_AN_INCH = 33.86389

GUSTS_FROM_KNOTS = 10  # Gusts are reported only from this far above the mean wind.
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
    """One part of a report: its coded text, and the JSON fields that the service decodes."""

    text: str
    fields: dict[str, Any]


Parts = dict[str, CodedPart]


def respond(call: Incoming) -> Response:
    if call.enforce_limits:
        seen = call.state.setdefault("aviationweather", Counter())
        seen[minute := int(time.time()) // 60] += 1
        if seen[minute] > MAX_PER_MINUTE:
            return _error("Too many requests", 429)
    if call.path not in ("/metar", "/taf"):
        return _error("Not found", 404)
    try:
        airports = _asked_for(call.query)
    except (KeyError, ValueError):
        return _error("Must specify station IDs or a valid bounding box", 400)

    now, entries = int(time.time()), []
    for airport in airports[:MAX_ENTRIES]:
        hours = simulated_weather.hours_at(call, airport.latitude, airport.longitude)
        if call.path == "/metar":
            times = range(now // HOUR * HOUR, now - int(call.query.get("hours", 1)) * HOUR, -HOUR)
            entries += [_metar(airport, hours(instant), instant) for instant in times]
        elif airport.iata:
            entries.append(_taf(airport, hours, now // TAF_EVERY * TAF_EVERY))
    if not entries:
        return Response(b"", 204, {"Cache-Control": "max-age=60"})
    if call.query.get("format") != "json":
        lines = (entry.get("rawOb") or entry["rawTAF"] for entry in entries)
        return Response("\n".join(lines).encode(), headers={"Content-Type": "text/plain"})
    return Response(entries[:MAX_ENTRIES])


def _asked_for(query: dict[str, str]) -> list[Airport]:
    if "ids" in query:
        codes = query["ids"].split(",")
        found = [a for code in codes for a in gazetteer.airports_with_code(code) if a.code == code]
    else:
        south, west, north, east = map(float, query["bbox"].split(","))
        if not (-90 <= south <= north <= 90 and -180 <= west <= east <= 180):
            raise ValueError("the box is not on the map")
        found = gazetteer.airports_within(south, west, north, east)
    return [each for each in found if each.code.isalpha() and (each.iata or each.code[0] == "K")]


def _metar(airport: Airport, hour: Hour, instant: int) -> Json:
    is_american = airport.country_code == "US"
    parts = _encode(hour, is_american, is_forecast=False)
    words = ["METAR", airport.code, _utc(instant, "%d%H%MZ"), _text_of(parts)]
    entry = _station(airport) | _fields_of(parts)
    if hour.temperature is not None and hour.dew_point is not None:
        entry |= {"temp": round(hour.temperature), "dewp": round(hour.dew_point)}
        words.append(
            "/".join(f"{'M' * (entry[n] < 0)}{abs(entry[n]):02}" for n in ("temp", "dewp"))
        )
    if hour.pressure is not None:
        entry["altim"] = hour.pressure if is_american else round(hour.pressure)
        inches = hour.pressure / HPA_AN_INCH
        words.append(f"A{100 * inches:.0f}" if is_american else f"Q{entry['altim']:04}")
    entry |= {
        "name": f"{airport.name}, {airport.country_code}",
        "obsTime": instant,
        "reportTime": _iso(instant),
        "metarType": "METAR",
        "rawOb": " ".join(filter(None, words)),
        "vertVis": entry.get("vertVis") and entry["vertVis"] // 100,
        "clouds": [layer for layer in entry.get("clouds", []) if layer["base"] is not None],
    }
    return {name: value for name, value in entry.items() if value is not None}


def _taf(airport: Airport, hours: Hours, start: int) -> Json:
    end, is_american = start + TAF_LASTS, airport.country_code == "US"
    issued = start - 20 * 60
    lines, periods = [f"TAF {airport.code} {_utc(issued, '%d%H%MZ')}"], []
    prevailing: Json = {}
    for change, instant, parts in _changes(hours, start, is_american):
        period = {"timeFrom": instant, "timeTo": end, "timeBec": None, "fcstChange": change}
        heading = f"FM{_utc(instant, '%d%H%M')}" if change else _between(start, end)
        if change == "TEMPO":
            period["timeTo"] = instant + HOUR
            heading = f"TEMPO {_between(instant, instant + HOUR)}"
        elif change == "BECMG":
            period |= {"timeFrom": instant - HOUR, "timeBec": instant}
            heading = f"BECMG {_between(instant - HOUR, instant)}"
        periods.append(period | UNCHANGED | _fields_of(parts))
        lines.append(f"{heading} {_text_of(parts)}")
        if change != "TEMPO":
            prevailing["timeTo"] = period["timeFrom"]
            prevailing = periods[-1]
    return _station(airport) | {
        "issueTime": _iso(issued),
        "validTimeFrom": start,
        "validTimeTo": end,
        "rawTAF": " ".join(lines),
        "fcsts": periods,
    }


def _changes(
    hours: Hours, start: int, is_american: bool
) -> Iterator[tuple[str | None, int, Parts]]:
    """Yield each group's kind, start and parts.

    A change that lasts one hour is a TEMPO. A longer one is an FM in the US, and a BECMG elsewhere.
    """

    def parts_at(instant: int) -> Parts:
        return _encode(hours(instant), is_american, is_forecast=True)

    last_change = start
    yield None, start, parts_at(start)
    for instant in range(start + HOUR, start + TAF_LASTS, HOUR):
        before, now, after = (
            _main_features(hours(at)) for at in (last_change, instant, instant + HOUR)
        )
        if now == before:
            continue
        changed = _differences(parts_at(last_change), parts_at(instant))
        if changed and after == before:
            yield "TEMPO", instant, changed
        elif changed:
            yield ("FM", instant, parts_at(instant)) if is_american else ("BECMG", instant, changed)
            last_change = instant


def _station(airport: Airport) -> Json:
    return {
        "icaoId": airport.code,
        "name": airport.name,
        "lat": airport.latitude,
        "lon": airport.longitude,
        "elev": airport.elevation_m,
    }


def _between(start: int, end: int) -> str:
    return f"{_utc(start, '%d%H')}/{_utc(end, '%d%H')}"


def _iso(instant: int) -> str:
    return _utc(instant, "%Y-%m-%dT%H:%M:%S.000Z")


def _utc(instant: int, form: str) -> str:
    return datetime.fromtimestamp(instant, UTC).strftime(form)


def _error(message: str, status: int) -> Response:
    return Response({"status": "error", "error": message}, status)


def _encode(hour: Hour, is_american: bool, *, is_forecast: bool) -> Parts:
    """Encode an hour's wind, visibility, weather and cloud as an airport would."""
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


def _main_features(hour: Hour) -> tuple[object, ...]:
    """The features of an hour whose change would make a forecaster start a new group."""
    kind = CODES.get(hour.code or 0, "").lstrip("+-")
    is_hazy = (hour.visibility or 0) < 5000
    return kind, is_hazy, (hour.cloud_cover or 0) > 50, (hour.wind_speed or 0) > 30


def _differences(before: Parts, after: Parts) -> Parts:
    """The parts that a change group must state."""
    if "weather" in before and "weather" not in after:
        after = after | {"weather": CodedPart("NSW", {"wxString": "NSW"})}
    order = ("wind", "visibility", "weather", "cloud")
    return {name: after[name] for name in order if after.get(name) not in (None, before.get(name))}


def _text_of(parts: Parts) -> str:
    return " ".join(part.text for part in parts.values())


def _fields_of(parts: Parts) -> dict[str, Any]:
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
