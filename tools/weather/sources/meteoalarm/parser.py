"""Reads a country's feed. Most of its entries are no warnings, and are dropped here."""

import time
from collections import Counter, defaultdict
from typing import Any, NamedTuple

from tools.weather.domain.alerts import (
    Alert,
    AlertText,
    closest_language,
    graded,
    is_actual,
    moment,
    read_each,
)
from tools.weather.domain.units import METRES_A_FOOT
from tools.weather.sources.meteoalarm import outlines, towns
from tools.weather.sources.meteoalarm.countries import Country
from tools.weather.sources.meteoalarm.feed import Feed, FeedEntry, WarnedArea, ring_of

Json = dict[str, Any]

GREEN = "1"
FOR_THE_COAST = ("7", "14")  # The awareness types of a coastal event and a marine hazard.
GERMAN_CEILING_M = 3000  # Above its highest peak, so this is how it says "at any height".

# By FIPS code, which is how Ireland names them.
IRISH_COUNTIES = {
    **{"EI01": "Carlow", "EI02": "Cavan", "EI03": "Clare", "EI04": "Cork", "EI06": "Donegal"},
    **{"EI07": "Dublin", "EI10": "Galway", "EI11": "Kerry", "EI12": "Kildare", "EI13": "Kilkenny"},
    **{"EI14": "Leitrim", "EI15": "Laois", "EI16": "Limerick", "EI18": "Longford", "EI19": "Louth"},
    **{"EI20": "Mayo", "EI21": "Meath", "EI22": "Monaghan", "EI23": "Offaly", "EI24": "Roscommon"},
    **{"EI25": "Sligo", "EI26": "Tipperary", "EI27": "Waterford", "EI29": "Westmeath"},
    **{"EI30": "Wexford", "EI31": "Wicklow"},
}


class _Message(NamedTuple):
    identifier: str
    replaces: set[str]
    entries: list[FeedEntry]
    is_whole: bool


def feed(document: Json, country: Country) -> Feed:
    sent = document["warnings"]
    identifiers, _ = read_each(sent, lambda each: each["alert"]["identifier"])
    if sent and not identifiers:
        raise ValueError("it holds no CAP message")
    messages, is_whole = read_each(sent, lambda each: _message(each["alert"], country))
    # From every message, since a green or an expired update still withdraws what it replaces.
    withdrawn = {each for message in messages if message.is_whole for each in message.replaces}
    standing = [message for message in messages if message.identifier not in withdrawn]
    return Feed(
        country_code=country.id,
        entries=[entry for message in standing for entry in message.entries],
        is_whole=is_whole and all(message.is_whole for message in standing),
    )


def _message(message: Json, country: Country) -> _Message | None:
    if not is_actual(message["status"]):
        return None
    entries: list[FeedEntry] = []
    is_whole = True
    if message.get("msgType") != "Cancel":
        entries, is_whole = read_each(
            _hazards(message), lambda each: _entry(message, each, country)
        )
        is_whole = is_whole and not (entries and any(map(_has_gaps, message["info"])))
    return _Message(str(message["identifier"]), _replaced_by(message), entries, is_whole)


def _has_gaps(info: Json) -> bool:
    """Such a warning is still given, but the damage may go further than we can see."""
    values = (each.get("value") for each in info.get("parameter") or ())
    return info.get("expires") == "" or None in values


def _replaced_by(message: Json) -> set[str]:
    """Each reference is "sender,identifier,sent"."""
    references = (each.split(",") for each in (message.get("references") or "").split())
    return {parts[-2] for parts in references if len(parts) > 2} - {message["identifier"]}


def _hazards(message: Json) -> list[dict[str, Json]]:
    """Each hazard's `info` by language. CAP lets a message hold several, though most have one."""
    hazards: defaultdict[object, dict[str, Json]] = defaultdict(dict)
    seen: Counter[object] = Counter()
    if not message["info"]:
        raise ValueError("it does not say what it warns of")
    for info in message["info"]:
        language, parameters = (info.get("language") or "en").lower(), _parameters(info)
        kind = [_number_in(parameters.get(f"awareness_{each}", "")) for each in ("level", "type")]
        hazard = (*kind, info.get("onset"), info.get("expires"))
        seen[hazard, language] += 1  # The same again is for other areas.
        hazards[hazard, seen[hazard, language]][language] = info
    return list(hazards.values())


def _entry(message: Json, translations: dict[str, Json], country: Country) -> FeedEntry | None:
    info = translations[closest_language("en", translations) or next(iter(translations))]
    parameters = _parameters(info)
    awareness = parameters.get("awareness_level", "")
    grade = graded(awareness, info.get("severity"))
    is_green = _number_in(awareness) == GREEN and not grade["level"]
    if is_green or "AllClear" in (info.get("responseType") or ()):
        return None
    alert = Alert(
        id=message["identifier"],
        **grade,
        issued=moment(message.get("sent")),
        starts=moment(info.get("onset") or info.get("effective")),
        ends=moment(info.get("expires")),
        translations={language: _text(each) for language, each in translations.items()},
        **_text(info).model_dump(),
        # Only Germany is known to give heights in feet.
        **_heights(info["area"]) if country.id == "DE" and info.get("area") else {},
    )
    if alert.is_over(max(time.time(), alert.starts.timestamp() if alert.starts else 0)):
        return None
    prefers_polygons = parameters.get("use_polygon_over_geocode", "").lower() != "false"
    names = _names_by_code(translations)
    areas = [_area(each, names, country, prefers_polygons) for each in info.get("area") or ()]
    return FeedEntry(
        alert=alert,
        areas=areas or [WarnedArea(name=country.label)],
        is_coastal=_number_in(parameters.get("awareness_type", "")) in FOR_THE_COAST,
    )


def _parameters(info: Json) -> dict[str, str]:
    return {each.get("valueName"): str(each.get("value")) for each in info.get("parameter") or ()}


def _number_in(parameter: str) -> str:
    """As in "7; coastalevent", whose word is spelt in many ways."""
    return parameter.partition(";")[0].strip()


def _text(info: Json) -> AlertText:
    return AlertText(
        event=info.get("event") or info.get("headline") or "Warning",
        headline=info.get("headline"),
        description=info.get("description"),
        instruction=info.get("instruction"),
        sender=info.get("senderName"),
    )


def _heights(areas: list[Json]) -> Json:
    """The widest band that any of the areas has."""
    lowest = round(min(area.get("altitude") or 0 for area in areas) * METRES_A_FOOT)
    ceilings = (round((area.get("ceiling") or 0) * METRES_A_FOOT) for area in areas)
    highest = max(ceiling or GERMAN_CEILING_M for ceiling in ceilings)
    return {"above_m": lowest or None, "below_m": highest if highest < GERMAN_CEILING_M else None}


def _codes(area: Json) -> list[tuple[str, str]]:
    """With its kind, as the same text can be two regions."""
    return [(each["valueName"], each["value"]) for each in area.get("geocode") or ()]


def _names_by_code(translations: dict[str, Json]) -> dict[tuple[str, str], list[str]]:
    names = defaultdict(list)
    for info in translations.values():
        for area in info.get("area") or ():
            for code in _codes(area):
                names[code].append(area.get("areaDesc") or "")
    return names


def _area(
    area: Json, names: dict[tuple[str, str], list[str]], country: Country, prefers_polygons: bool
) -> WarnedArea:
    name = area.get("areaDesc") or country.label
    polygons = _polygons(area)
    are_sound = (_is_sound(ring, country) for ring in polygons.values())
    is_all_drawn = all(are_sound) and not area.get("circle")
    if polygons and prefers_polygons:
        return WarnedArea(name=name, polygons=list(polygons), is_exact=is_all_drawn)
    codes = _codes(area)
    its_names = [area.get("areaDesc") or "", *(each for code in codes for each in names[code])]
    # Two codes of one kind are two regions, and a name would find only one of them.
    is_one_region = len({kind for kind, _ in codes}) == len(set(codes))
    regions = _regions_coded(codes, country)
    if not regions and is_one_region:
        regions = _regions_named(its_names, country)
    if regions:
        return WarnedArea(name=name, regions=regions)
    if polygons:
        return WarnedArea(name=name, polygons=list(polygons), is_exact=is_all_drawn)
    subdivisions, is_exact = towns.named(country.id, its_names)
    return WarnedArea(name=name, subdivisions=subdivisions, is_exact=is_exact and is_one_region)


def _polygons(area: Json) -> dict[str, list[float]]:
    """With their rings. Empty if one is damaged, or a place in that one would get an all-clear."""
    try:
        return {polygon: ring_of(polygon) for polygon in area.get("polygon") or ()}
    except (ValueError, TypeError, AttributeError):
        return {}


def _is_sound(ring: list[float], country: Country) -> bool:
    """One whose ends do not meet was cut short. One far from its country is drawn wrongly.

    Longitudes that come first show in which of the two numbers is the greater.
    """
    (latitude, longitude), town = ring[:2], towns.of_country(country.id).all[0]
    is_swapped = (latitude > longitude) != (town.latitude > town.longitude)
    return ring[:2] == ring[-2:] and latitude > 20 and abs(longitude) < 50 and not is_swapped


def _regions_coded(codes: list[tuple[str, str]], country: Country) -> list[str]:
    """Empty unless every code has an outline, or a place in the others would get an all-clear."""
    regions = [value for kind, value in codes if kind == "EMMA_ID"]
    if country.id == "IE" and not regions:
        regions = [_irish_region(value) for kind, value in codes if kind == "FIPS"]
    return regions if outlines.of_country(country.id).keys() >= set(regions) else []


def _irish_region(fips: str) -> str:
    """Its waters have the numbers that MeteoAlarm gives them, some under another prefix."""
    if fips in IRISH_COUNTIES:
        return outlines.codes_named("IE", IRISH_COUNTIES[fips])[0]
    is_known = fips in outlines.of_country("IE")
    return fips if is_known or not fips.startswith("EI8") else f"IE{fips[2:]}"


def _regions_named(names: list[str], country: Country) -> list[str]:
    """Empty if its names lead to different regions."""
    found = set(filter(None, (outlines.codes_named(country.id, name) for name in names)))
    return list(found.pop()) if len(found) == 1 else []
