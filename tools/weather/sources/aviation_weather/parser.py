"""Reads aviationweather.gov's METARs and TAFs, which come in knots, statute miles and feet."""

import re
from collections import defaultdict
from contextlib import suppress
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
    Metar,
    Station,
    Taf,
    TafGroup,
    Visibility,
    Wind,
)
from tools.weather.domain.units import KMH_A_KNOT, METRES_A_MILE, MM_AN_INCH

Json = dict[str, Any]

LEAST_INCHES = 0.01  # Anything less stands for a trace.
METRIC_STEP = 50  # Metric visibilities are multiples of it.
TEN_KM_OR_MORE = Visibility(metres=10_000, bound="at_least")  # What 9999 and CAVOK stand for.
LONGEST_NAME = 60
LONGEST_REPORT = 300
LONGEST_GROUP = 120
MOST_GROUPS = 30
MOST_PHENOMENA = 4

_OTHER_COVERS = {"SKC": "CLR", "NCD": "CLR", "CAVOK": "NSC", "VV": "OVX"}
_NO_CLOUD = re.compile(r"\b(?:CLR|SKC|NCD|NSC|CAVOK)\b")
_IN_MILES = re.compile(r"[0-9]SM\b")
_AFTER_THE_READINGS = re.compile(r" (?:RMK|TEMPO|BECMG)\b")
_VISIBILITY = re.compile(r"(?P<side>[MP]?)(?P<miles>[0-9./ ]+)(?:SM)?(?P<plus>\+?)")
_HEADING = re.compile(
    r"\b(?:FM|BECMG |(?:PROB[0-9]{2} )?(?:TEMPO|INTER) |PROB[0-9]{2} )(?P<hour>[0-9]{4})"
)


def metars(entries: list[Json]) -> list[Metar]:
    """One station's broken report does not spoil the others'."""
    found = []
    for entry in entries:
        with suppress(ValueError, LookupError, TypeError, AttributeError, ArithmeticError):
            found.append(_metar(entry))
    if entries and not found:
        raise ValueError("no report can be read")
    return found


def taf(entries: list[Json], station_id: str) -> Taf | None:
    """The station's latest, unless that is cancelled."""
    own = [entry for entry in entries if entry["icaoId"] == station_id]
    if not own:
        return None
    entry = max(own, key=_issued)
    raw = " ".join((entry.get("rawTAF") or "").split())
    if re.search(r"\b(?:CNL|NIL)\b", raw.partition(" RMK")[0]):
        return None
    # Leaving a group out could turn fog into fair weather, so the forecast is read whole or not.
    if len(entry["fcsts"]) > MOST_GROUPS or {None, "FM"}.isdisjoint(map(_change, entry["fcsts"])):
        raise ValueError("the forecast has too many groups, or no opening one")
    texts, is_in_miles = _texts_of_groups(raw), bool(_IN_MILES.search(raw))
    return Taf(
        issued=_issued(entry),
        start=_instant(entry["validTimeFrom"]),
        end=_instant(entry["validTimeTo"]),
        groups=[_group(each, texts, is_in_miles) for each in entry["fcsts"]],
    )


def _metar(entry: Json) -> Metar:
    raw = _text(entry.get("rawOb"), LONGEST_REPORT)
    readings = _AFTER_THE_READINGS.split(raw)[0]
    weather = _weather(entry, readings, is_in_miles=bool(_IN_MILES.search(readings)))
    # A broken sensor gives an empty list just as a clear sky does.
    if not weather.clouds and (sky := _NO_CLOUD.search(f"{readings} {entry.get('cover')}")):
        weather = weather.changed_by(AirportWeather(clouds=_clouds([{"cover": sky[0]}], None)))
    inches, height = entry.get("precip") or 0, entry.get("elev")
    return Metar(
        station=Station(
            id=entry["icaoId"],
            # Codes for its region and country follow the name.
            name=_text(entry.get("name"), LONGEST_NAME).partition(",")[0] or entry["icaoId"],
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
        precipitation=inches * MM_AN_INCH if inches >= LEAST_INCHES else None,
        stated_category=entry["fltCat"] if entry.get("fltCat") in WORST_FIRST else None,
    )


def _group(entry: Json, texts: dict[str, list[str]], is_in_miles: bool) -> TafGroup:
    change, start = _change(entry), _instant(entry["timeFrom"])
    heading = f"{change}{entry.get('probability') or ''} {datetime.fromtimestamp(start, UTC):%d%H}"
    waiting = texts[heading if change else ""]
    raw = _text(waiting.pop(0), LONGEST_GROUP) if waiting else ""
    return TafGroup(
        start=start,
        end=_instant((change == "BECMG" and entry.get("timeBec")) or entry["timeTo"]),
        weather=_weather(entry, raw, is_in_miles=is_in_miles),
        change=change,
        probability=entry.get("probability") or None,
        raw=raw,
    )


def _change(entry: Json) -> Change | None:
    """What is only probable never prevails, and nor does a kind of change that we do not know."""
    stated = entry.get("fcstChange") or None
    if entry.get("probability"):
        return "TEMPO" if stated in ("TEMPO", "INTER") else "PROB"
    return stated if stated in (None, "FM", "BECMG", "PROB") else "TEMPO"


def _texts_of_groups(raw: str) -> dict[str, list[str]]:
    """By change, probability and first hour, as "TEMPO30 2915". The opening group's key is ""."""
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
    codes = tuple(filter(aviation.parse_phenomenon, text.split()))[:MOST_PHENOMENA]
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
        # It comes in feet or in hundreds of feet, and is always a multiple of 100 ft.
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


def _text(stated: str | None, longest: int) -> str:
    """One line, with nothing in it that a client could take for markup."""
    text = " ".join(re.sub(r"[^\w ,.'/()$+&-]", " ", (stated or "")[: 2 * longest]).split())
    return text if len(text) <= longest else f"{text[: longest - 1]}…"
