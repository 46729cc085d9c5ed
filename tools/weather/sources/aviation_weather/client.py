"""Fetches and parses airports' reports (METAR) and forecasts (TAF) from aviationweather.gov.

The service gives knots, statute miles and feet.
"""

import re
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from fractions import Fraction
from typing import Any

from tools.weather.domain import aviation
from tools.weather.domain.aviation import (
    THINNEST_FIRST,
    WORST_FIRST,
    AirportWeather,
    Change,
    CloudLayer,
    LatestMetar,
    LatestTaf,
    Metar,
    Station,
    Taf,
    TafGroup,
    Visibility,
    Wind,
)
from tools.weather.domain.clock import HOUR
from tools.weather.domain.location import Location, format_degrees
from tools.weather.domain.units import KMH_A_KNOT, METRES_A_MILE, MM_AN_INCH
from weathermcp.family import url_setting
from weathermcp.family.datasets import Source, Wanted
from weathermcp.family.upstream import (
    Quota,
    Reply,
    Request,
    Service,
    call_service,
    declare,
    ensure_success,
)

Json = dict[str, Any]

PROVIDER = "aviationweather"
CREDIT = "NOAA Aviation Weather Center, aviationweather.gov; places from GeoNames, CC BY 4.0"
SEARCHES_KM = (50, aviation.FARTHEST_KM)
MAX_ENTRIES = 400  # The service cuts a reply off at about this many, in no useful order.
NEARLY_FULL = 0.9 * MAX_ENTRIES
SECONDS = 5.0  # The timeout of each request. One answer can need several.

# The service allows 100 requests in any minute. We count by whole minutes, and its minute can
# overlap two of ours, so we allow half.
QUOTA = Quota("aviationweather", "aviationweather.gov", {"minute": 50, "day": 0})

URL = url_setting("AVIATION_WEATHER_URL", "https://aviationweather.gov/api/data")

SERVICE: Service = declare(
    Service(
        name="aviation_weather",
        title="aviationweather.gov",
        serves=("airport observations",),
        url_setting=URL.name,
        simulator="tools.weather.sources.aviation_weather.simulator.respond",
        probe=lambda: _get_metars({"ids": "KJFK"}),
        quota=lambda: QUOTA,
    )
)
# Forecasts have their own circuit breaker, so that their failure does not block observations.
_FORECASTS = replace(SERVICE, part="/taf")


def fetch_metar(wanted: Wanted[Location, LatestMetar]) -> LatestMetar:
    place = wanted.subject
    return LatestMetar(metar=_own_report(place) or _nearby_report(place))


def fetch_taf(wanted: Wanted[Location, LatestTaf]) -> LatestTaf:
    """Fetch the forecast of the station whose id is the variant."""
    return LatestTaf(taf=_get_taf(wanted.variant))


METAR_SOURCE = Source(PROVIDER, CREDIT, fetch_metar)
TAF_SOURCE = Source(PROVIDER, CREDIT, fetch_taf)


def _own_report(place: Location) -> Metar | None:
    """An airport's own latest report. It may be hours old, as some airports close at night."""
    code = aviation.airport_code(place)
    if code is None or len(code) != 4:  # The service knows only ICAO codes.
        return None
    query = {"ids": code, "hours": str(aviation.OLDEST_SECONDS // HOUR)}
    own = (each for each in _get_metars(query) if each.station.id == code)
    return aviation.best_report(place, own, time.time())


def _nearby_report(place: Location) -> Metar | None:
    """The best report near a place.

    The service cannot be asked for the nearest station, so the search widens until no station
    further out could be better.
    """
    now, metars = time.time(), []
    for km in SEARCHES_KM:
        found = _reports_within(place, km)
        metars += found
        best = aviation.best_report(place, metars, now)
        if best and len(found) >= NEARLY_FULL:
            # Nearer stations may have been cut off, so ask again with a box that just reaches this
            # one.
            metars += _reports_within(place, aviation.km_between(place, best.station))
            return aviation.best_report(place, metars, now)
        if best and (
            aviation.is_own_station(place, best.station)
            or aviation.remoteness(place, best, now) <= km
        ):
            break
    return best


def _reports_within(place: Location, km: float) -> list[Metar]:
    return [
        metar
        for box in aviation.boxes_around(place, max(km, 1))
        for metar in _get_metars({"bbox": ",".join(map(format_degrees, box))})
    ]


def _get_metars(query: dict[str, str]) -> list[Metar]:
    request = Request("/metar", query | {"format": "json"})
    return call_service(
        SERVICE, request, lambda reply: parse_metars(_entries(reply)), seconds=SECONDS
    )


def _get_taf(station_id: str) -> Taf | None:
    request = Request("/taf", {"ids": station_id, "format": "json"})
    return call_service(
        _FORECASTS, request, lambda reply: parse_taf(_entries(reply), station_id), seconds=SECONDS
    )


def _entries(reply: Reply) -> list[Json]:
    ensure_success(reply)
    entries = [] if reply.status == 204 else reply.json()
    if not isinstance(entries, list):
        raise TypeError("the reply is no list")
    return entries


MIN_INCHES = 0.01  # A smaller amount means a trace.
METRIC_STEP = 50  # Metric visibilities are multiples of it.
TEN_KM_OR_MORE = Visibility(metres=10_000, bound="at_least")  # What 9999 and CAVOK stand for.
MAX_NAME_LENGTH = 60
MAX_REPORT_LENGTH = 300
MAX_GROUP_LENGTH = 120
MAX_GROUPS = 30
MAX_PHENOMENA = 4

_OTHER_COVERS = {"SKC": "CLR", "NCD": "CLR", "CAVOK": "NSC", "VV": "OVX"}
_NO_CLOUD = re.compile(r"\b(?:CLR|SKC|NCD|NSC|CAVOK)\b")
_IN_MILES = re.compile(r"[0-9]SM\b")
_AFTER_THE_READINGS = re.compile(r" (?:RMK|TEMPO|BECMG)\b")
_VISIBILITY = re.compile(r"(?P<side>[MP]?)(?P<miles>[0-9./ ]+)(?:SM)?(?P<plus>\+?)")
_HEADING = re.compile(
    r"\b(?:FM|BECMG |(?:PROB[0-9]{2} )?(?:TEMPO|INTER) |PROB[0-9]{2} )(?P<hour>[0-9]{4})"
)


def parse_metars(entries: list[Json]) -> list[Metar]:
    """Parse the reports, skipping any that is damaged. Raise ValueError if all are."""
    found = []
    for entry in entries:
        with suppress(ValueError, LookupError, TypeError, AttributeError, ArithmeticError):
            found.append(_parse_metar(entry))
    if entries and not found:
        raise ValueError("no report can be read")
    return found


def parse_taf(entries: list[Json], station_id: str) -> Taf | None:
    """Parse the station's latest forecast. Return None if it has none, or it is cancelled."""
    own = [entry for entry in entries if entry["icaoId"] == station_id]
    if not own:
        return None
    entry = max(own, key=_issued)
    raw = " ".join((entry.get("rawTAF") or "").split())
    if re.search(r"\b(?:CNL|NIL)\b", raw.partition(" RMK")[0]):
        return None
    # Skipping a group could turn fog into fair weather, so any damage rejects the whole forecast.
    if len(entry["fcsts"]) > MAX_GROUPS or {None, "FM"}.isdisjoint(map(_change, entry["fcsts"])):
        raise ValueError("the forecast has too many groups, or no opening one")
    texts, is_in_miles = _texts_of_groups(raw), bool(_IN_MILES.search(raw))
    return Taf(
        issued=_issued(entry),
        start=_instant(entry["validTimeFrom"]),
        end=_instant(entry["validTimeTo"]),
        groups=[_parse_group(each, texts, is_in_miles) for each in entry["fcsts"]],
    )


def _parse_metar(entry: Json) -> Metar:
    raw = _text(entry.get("rawOb"), MAX_REPORT_LENGTH)
    readings = _AFTER_THE_READINGS.split(raw)[0]
    weather = _weather(entry, readings, is_in_miles=bool(_IN_MILES.search(readings)))
    # The list of clouds is empty for a broken sensor too, so a clear sky must be stated.
    if not weather.clouds and (sky := _NO_CLOUD.search(f"{readings} {entry.get('cover')}")):
        weather = weather.changed_by(AirportWeather(clouds=_clouds([{"cover": sky[0]}], None)))
    inches, height = entry.get("precip") or 0, entry.get("elev")
    return Metar(
        station=Station(
            id=entry["icaoId"],
            # The name is followed by codes for the region and country.
            name=_text(entry.get("name"), MAX_NAME_LENGTH).partition(",")[0] or entry["icaoId"],
            latitude=entry["lat"],
            longitude=entry["lon"],
            elevation_m=round(height) if height is not None and -500 < height < 9000 else None,
        ),
        time=_instant(entry["obsTime"]),  # Not `reportTime`, which is rounded up to the hour.
        weather=weather,
        raw=raw,
        temperature=entry.get("temp"),
        dew_point=entry.get("dewp"),
        sea_level_pressure=entry.get("slp"),
        altimeter=entry.get("altim"),
        precipitation=inches * MM_AN_INCH if inches >= MIN_INCHES else None,
        stated_category=entry["fltCat"] if entry.get("fltCat") in WORST_FIRST else None,
    )


def _parse_group(entry: Json, texts: dict[str, list[str]], is_in_miles: bool) -> TafGroup:
    change, start = _change(entry), _instant(entry["timeFrom"])
    heading = f"{change}{entry.get('probability') or ''} {datetime.fromtimestamp(start, UTC):%d%H}"
    waiting = texts[heading if change else ""]
    raw = _text(waiting.pop(0), MAX_GROUP_LENGTH) if waiting else ""
    return TafGroup(
        start=start,
        end=_instant((change == "BECMG" and entry.get("timeBec")) or entry["timeTo"]),
        weather=_weather(entry, raw, is_in_miles=is_in_miles),
        change=change,
        probability=entry.get("probability") or None,
        raw=raw,
    )


def _change(entry: Json) -> Change | None:
    """A group's kind of change. A probable or unknown kind is treated as temporary."""
    stated = entry.get("fcstChange") or None
    if entry.get("probability"):
        return "TEMPO" if stated in ("TEMPO", "INTER") else "PROB"
    return stated if stated in (None, "FM", "BECMG", "PROB") else "TEMPO"


def _texts_of_groups(raw: str) -> dict[str, list[str]]:
    """Split a TAF's text into its groups, keyed as in "TEMPO30 2915".

    A key has the kind of change, the probability, and the first day and hour. The opening group's
    key is "".
    """
    headings = list(_HEADING.finditer(raw))
    edges = [*(heading.start() for heading in headings), len(raw)]
    texts = defaultdict(list, {"": [raw[: edges[0]]]})
    for heading, end in zip(headings, edges[1:], strict=True):
        words = heading[0].replace("INTER", "TEMPO")
        change = next(each for each in ("FM", "BECMG", "TEMPO", "PROB") if each in words)
        probability = words[4:6] if words.startswith("PROB") else ""
        texts[f"{change}{probability} {heading['hour']}"].append(raw[heading.start() : end])
    return texts


def _weather(entry: Json, raw: str, *, is_in_miles: bool) -> AirportWeather:
    layers = entry.get("clouds") or []
    weather = AirportWeather(
        wind=_wind(entry),
        visibility=_visibility(entry.get("visib"), raw, is_in_miles),
        phenomena=_phenomena(entry.get("wxString") or ""),
        clouds=_clouds(layers, entry.get("vertVis")),
    )
    if "CAVOK" in (*raw.split(), entry.get("cover"), *(layer.get("cover") for layer in layers)):
        return AirportWeather(
            wind=weather.wind,
            visibility=TEN_KM_OR_MORE,
            phenomena=(),
            clouds=(CloudLayer(cover="NSC"),),
        )
    return weather


def _wind(entry: Json) -> Wind | None:
    knots, gusts, direction = entry.get("wspd"), entry.get("wgst"), entry.get("wdir")
    if knots is None:
        return None
    # North is 360. A direction of 0 goes with a calm.
    has_direction = knots and direction and not isinstance(direction, str)
    return Wind(
        speed=knots * KMH_A_KNOT,
        gusts=gusts * KMH_A_KNOT if gusts else None,
        direction=direction if has_direction else None,
        is_variable=direction == "VRB",
    )


def _visibility(stated: object, raw: str, is_in_miles: bool) -> Visibility | None:
    found = _VISIBILITY.fullmatch(str(stated).strip())
    if not found:
        return None
    miles = float(sum(map(Fraction, found["miles"].split())))
    metres = miles * METRES_A_MILE
    if found["plus"] or found["side"] == "P":
        # "6+" is both America's "more than 6 miles" and everyone else's "10 km or more".
        if miles == 6 and not is_in_miles:
            return TEN_KM_OR_MORE
        return Visibility(metres=metres, bound="at_least", is_in_miles=True)
    if found["side"] == "M" or re.search(r"\bM[0-9/]+SM\b", raw):
        return Visibility(metres=metres, bound="below", is_in_miles=True)
    if is_in_miles or "/" in found["miles"] or (miles and miles.is_integer()):
        return Visibility(metres=metres, is_in_miles=True)
    if "9999" in raw.split():
        return TEN_KM_OR_MORE
    # The source has turned metres into hundredths of a mile: 6000 comes as 3.73.
    steps = round(metres / METRIC_STEP)
    return Visibility(metres=METRIC_STEP * max(1, steps), bound=None if steps else "below")


def _phenomena(text: str) -> tuple[str, ...] | None:
    codes = tuple(filter(aviation.parse_phenomenon, text.split()))[:MAX_PHENOMENA]
    return codes if codes or "NSW" in text.split() else None


def _clouds(stated: list[Json], vertical: float | None) -> tuple[CloudLayer, ...] | None:
    layers = [
        CloudLayer.model_validate({"cover": cover, "feet": layer.get("base")})
        for layer in stated
        if (cover := _OTHER_COVERS.get(layer.get("cover", ""), layer.get("cover")))
        in THINNEST_FIRST
    ]
    # Beside ordinary layers, a vertical visibility can only be left over from an earlier group.
    if vertical is not None and (not layers or any(layer.cover == "OVX" for layer in layers)):
        # The value is in feet or in hundreds of feet. It is always a multiple of 100 ft, so a value
        # under 100 is in hundreds.
        return (CloudLayer(cover="OVX", feet=round(vertical * (100 if vertical < 100 else 1))),)
    if all(layer.feet is not None for layer in layers):
        layers.sort(key=lambda layer: layer.feet or 0)
    return tuple(layers) or None


def _issued(entry: Json) -> int:
    when = datetime.fromisoformat(entry["issueTime"])
    return _instant((when if when.tzinfo else when.replace(tzinfo=UTC)).timestamp())


def _instant(seconds: float | str) -> int:
    if not 0 < int(seconds) < 2**32:
        raise ValueError("that is no time of a report")
    return int(seconds)


def _text(stated: str | None, max_length: int) -> str:
    """Reduce upstream text to one short line, with no character that could pass for markup."""
    text = " ".join(re.sub(r"[^\w ,.'/()$+&-]", " ", (stated or "")[: 2 * max_length]).split())
    return text if len(text) <= max_length else f"{text[: max_length - 1]}…"
