"""aviationweather.gov's METARs and TAFs, for real airports.

Every airport with both an ICAO and an IATA code reports each hour, and issues a forecast for 30
hours every six. Those of the lower 48 states that have no IATA code only report.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cache
from typing import Any

from tools.weather.domain.clock import HOUR
from tools.weather.sources import made_up_weather
from tools.weather.sources.airports import reader
from tools.weather.sources.airports.reader import ListedAirport
from tools.weather.sources.aviation_weather import simulated_groups as groups
from tools.weather.sources.made_up_weather import Hour
from weathermcp.family.simulation import Incoming, Response

Json = dict[str, Any]
Hours = Callable[[int], Hour]

MAX_A_MINUTE = 100
MAX_ENTRIES = 400
TAF_EVERY = 6 * HOUR
TAF_LASTS = 30 * HOUR
HPA_AN_INCH = 33.86389


def respond(call: Incoming) -> Response:
    if call.enforce_limits:
        seen = call.state.setdefault("aviationweather", Counter())
        seen[minute := int(time.time()) // 60] += 1
        if seen[minute] > MAX_A_MINUTE:
            return _error("Too many requests", 429)
    if call.path not in ("/metar", "/taf"):
        return _error("Not found", 404)
    try:
        airports = _asked_for(call.query)
    except (KeyError, ValueError):
        return _error("Must specify station IDs or a valid bounding box", 400)

    now, entries = int(time.time()), []
    for airport in airports[:MAX_ENTRIES]:
        hours = made_up_weather.hours_at(call, airport.latitude, airport.longitude)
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


@cache
def _stations() -> dict[str, ListedAirport]:
    """Loaded by the first request, so that the demo's start does not wait for it."""
    return {
        airport.code: airport
        for airport in reader.airports()
        if airport.code.isalpha() and (airport.iata or airport.code.startswith("K"))
    }


def _asked_for(query: dict[str, str]) -> list[ListedAirport]:
    if "ids" in query:
        return [_stations()[code] for code in query["ids"].split(",") if code in _stations()]
    south, west, north, east = map(float, query["bbox"].split(","))
    if not (-90 <= south <= north <= 90 and -180 <= west <= east <= 180):
        raise ValueError("the box is not on the map")
    return [
        airport
        for airport in _stations().values()
        if south <= airport.latitude <= north and west <= airport.longitude <= east
    ]


def _metar(airport: ListedAirport, hour: Hour, instant: int) -> Json:
    is_american = airport.country_code == "US"
    parts = groups.parts_of(hour, is_american, is_forecast=False)
    words = ["METAR", airport.code, _utc(instant, "%d%H%MZ"), groups.text_of(parts)]
    entry = _station(airport) | groups.fields_of(parts)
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


def _taf(airport: ListedAirport, hours: Hours, start: int) -> Json:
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
        periods.append(period | groups.UNCHANGED | groups.fields_of(parts))
        lines.append(f"{heading} {groups.text_of(parts)}")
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
) -> Iterator[tuple[str | None, int, groups.Parts]]:
    """A change that is over in an hour is a TEMPO. Others are FM in America, and else BECMG."""

    def parts_at(instant: int) -> groups.Parts:
        return groups.parts_of(hours(instant), is_american, is_forecast=True)

    standing = start
    yield None, start, parts_at(start)
    for instant in range(start + HOUR, start + TAF_LASTS, HOUR):
        before, now, after = (groups.gist(hours(at)) for at in (standing, instant, instant + HOUR))
        if now == before:
            continue
        changed = groups.differences(parts_at(standing), parts_at(instant))
        if changed and after == before:
            yield "TEMPO", instant, changed
        elif changed:
            yield ("FM", instant, parts_at(instant)) if is_american else ("BECMG", instant, changed)
            standing = instant


def _station(airport: ListedAirport) -> Json:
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
