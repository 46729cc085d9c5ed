"""Fetches and parses a country's MeteoAlarm feed, which can be 12 MB and take 30 s.

A feed is a list of CAP messages. Most are green, expired or withdrawn, and are dropped here.

Ten feeds may arrive at once. To bound their memory, a large one is downloaded to a temporary file,
one is parsed at a time, and each message is reduced as soon as it has been read.
"""

import codecs
import json
import threading
import time
from collections import defaultdict
from functools import lru_cache
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

from tools.weather.domain.alerts import parse_each, parse_grade
from tools.weather.domain.geometry import pack_ring
from tools.weather.domain.units import METRES_A_FOOT
from tools.weather.sources.feeds import messages, outlines, towns
from tools.weather.sources.feeds.feed import Feed, FeedEntry, WarnedArea, pack_alert
from tools.weather.sources.feeds.messages import Json, Message, Translations
from tools.weather.sources.meteoalarm.countries import COUNTRIES, Country, country_of
from tools.weather.sources.registry import Feeds, WarningSource, service_for
from weathermcp.family import url_setting
from weathermcp.family.upstream import (
    Busy,
    Quota,
    Rejected,
    Reply,
    Request,
    Service,
    UpstreamError,
    call_service,
    declare,
    ensure_success,
    seconds_left,
)

SECONDS = 45
MAX_BYTES = 32 * 1024 * 1024
MAX_BYTES_IN_MEMORY = 1024 * 1024

_parsing = threading.Lock()

# MeteoAlarm's terms require the link, and the last two sentences word for word.
CREDIT = (
    "Warnings through EUMETNET \N{EN DASH} MeteoAlarm, CC BY 4.0. Time delays between this website "
    "and the www.meteoalarm.org website are possible. For the most up-to-date awareness "
    "information as published by the participating National Meteorological and Hydrological "
    "Services, please refer to www.meteoalarm.org."
)

# No limit is known. This lets every country be fetched within one minute, and retried.
QUOTA = Quota("meteoalarm", "MeteoAlarm", {"minute": 120, "day": 0})

URL = url_setting("METEOALARM_URL", "https://feeds.meteoalarm.org/api/v1")

SERVICE: Service = declare(
    Service(
        name="meteoalarm",
        title="MeteoAlarm",
        serves=("warnings in Europe",),
        url_setting=URL.name,
        simulator="tools.weather.sources.meteoalarm.simulator.respond",
        probe=lambda: _probe(),
        quota=lambda: QUOTA,
        has_many_parts=True,
    )
)


def _probe() -> Feed:
    """Check MeteoAlarm with two small feeds. It counts as down only if both fail."""
    try:
        return _fetch(COUNTRIES["MT"], service_for(COUNTRIES["MT"], SERVICE), seconds_left() / 2)
    except UpstreamError:
        return _fetch(COUNTRIES["CY"], SERVICE, SECONDS)


def _fetch(country: Country, service: Service, seconds: float) -> Feed:
    def read(reply: Reply) -> Feed:
        if reply.status == 404 and service.part:
            raise Rejected(f"it has no feed for {country.label}")
        ensure_success(reply)
        file.seek(0)
        with _parsing:
            return parse_feed(file, country)

    path = f"/warnings/feeds-{country.slug}"
    try:
        with SpooledTemporaryFile(MAX_BYTES_IN_MEMORY) as file:
            request = Request(path, most_reply_bytes=MAX_BYTES, reply_file=file)
            return call_service(service, request, read, seconds=seconds)
    except OSError as error:
        raise Busy(f"this server cannot write a temporary file ({error.strerror})") from None


WARNING_SOURCE = WarningSource(
    provider="meteoalarm",
    credit=f"Places from GeoNames, CC BY 4.0; {CREDIT}",
    service=SERVICE,
    covers=lambda place: country_of(place) is not None,
    territory="MeteoAlarm's 39 countries in and around Europe",
    fetch=lambda wanted: _fetch(wanted.subject, service_for(wanted.subject, SERVICE), SECONDS),
    feeds=Feeds(lambda: COUNTRIES, country_of, SECONDS),
)


GREEN = "1"
COASTAL_TYPES = ("7", "14")  # The awareness types of a coastal event and a marine hazard.
GERMAN_CEILING_M = 3000  # Above Germany's highest peak, so this ceiling means "at any height".

# Ireland's feed names its counties by FIPS code.
IRISH_COUNTIES = {
    **{"EI01": "Carlow", "EI02": "Cavan", "EI03": "Clare", "EI04": "Cork", "EI06": "Donegal"},
    **{"EI07": "Dublin", "EI10": "Galway", "EI11": "Kerry", "EI12": "Kildare", "EI13": "Kilkenny"},
    **{"EI14": "Leitrim", "EI15": "Laois", "EI16": "Limerick", "EI18": "Longford", "EI19": "Louth"},
    **{"EI20": "Mayo", "EI21": "Meath", "EI22": "Monaghan", "EI23": "Offaly", "EI24": "Roscommon"},
    **{"EI25": "Sligo", "EI26": "Tipperary", "EI27": "Waterford", "EI29": "Westmeath"},
    **{"EI30": "Wexford", "EI31": "Wicklow"},
}


class _Item(NamedTuple):
    """What is kept of one item of the feed's list."""

    is_cap: bool
    messages: list[Message[FeedEntry]]  # Its message, unless that is damaged or not for the public.
    is_readable: bool


def parse_feed(file: IO[bytes], country: Country) -> Feed:
    def reduce(value: Json) -> Json | _Item:
        if "alert" not in value:
            return value
        is_cap = isinstance(value["alert"], dict) and "identifier" in value["alert"]
        return _Item(is_cap, *parse_each([value["alert"]], lambda m: _parse_message(m, country)))

    try:
        sent = json.loads(_text_of(file), object_hook=reduce)["warnings"]
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(sent, list):
        raise TypeError("it has no list of messages")
    items = [each for each in sent if isinstance(each, _Item)]
    if sent and not any(each.is_cap for each in items):
        raise ValueError("it holds no CAP message")
    is_whole = sum(each.is_readable for each in items) == len(sent)
    in_force = messages.in_force([message for each in items for message in each.messages])
    return Feed(
        country_code=country.id,
        entries=[entry for message in in_force for entry in message.entries],
        is_whole=is_whole and all(message.is_whole for message in in_force),
    )


def _text_of(file: IO[bytes]) -> str:
    """Decode a file piece by piece, so that its bytes and its text are not both in memory."""
    text = ""
    for piece in codecs.iterdecode(iter(lambda: file.read(MAX_BYTES_IN_MEMORY), b""), "utf-8"):
        text += piece
    return text


def _parse_message(message: Json, country: Country) -> Message[FeedEntry] | None:
    found = messages.parse_message(
        message, _kind, lambda each: _parse_entry(message, each, country)
    )
    if found and found.entries and any(map(_has_gaps, message["info"])):
        return found._replace(is_whole=False)
    return found


def _has_gaps(info: Json) -> bool:
    """Whether an `info` block lacks values. Its warning is kept, but the feed is incomplete."""
    values = (each.get("value") for each in info.get("parameter") or ())
    return info.get("expires") == "" or None in values


def _kind(info: Json) -> tuple[str, ...]:
    named = messages.parameters(info)
    return tuple(_number_in(named.get(f"awareness_{each}", "")) for each in ("level", "type"))


def _parse_entry(message: Json, translations: Translations, country: Country) -> FeedEntry | None:
    info = messages.main_info(translations)
    parameters = messages.parameters(info)
    awareness = parameters.get("awareness_level", "")
    is_green = _number_in(awareness) == GREEN and not parse_grade(awareness)["level"]
    if is_green or (alert := messages.parse_alert(message, translations, awareness)) is None:
        return None
    if country.id == "DE" and info.get("area"):  # Only Germany is known to give heights in feet.
        alert = alert.model_copy(update=_heights(info["area"]))
    if alert.is_over(max(time.time(), alert.starts.timestamp() if alert.starts else 0)):
        return None
    prefers_polygons = parameters.get("use_polygon_over_geocode", "").lower() != "false"
    names = _names_by_code(translations)
    areas = [_parse_area(each, names, country, prefers_polygons) for each in info.get("area") or ()]
    return FeedEntry(
        alert=pack_alert(alert),
        areas=tuple(areas or [WarnedArea(name=country.label)]),
        is_coastal=_number_in(parameters.get("awareness_type", "")) in COASTAL_TYPES,
    )


def _number_in(parameter: str) -> str:
    """The number in a value such as "7; coastalevent". The word's spelling varies by country."""
    return parameter.partition(";")[0].strip()


def _heights(areas: list[Json]) -> Json:
    """The widest band of heights that any of the areas has, as an Alert's fields."""
    lowest = round(min(area.get("altitude") or 0 for area in areas) * METRES_A_FOOT)
    ceilings = (round((area.get("ceiling") or 0) * METRES_A_FOOT) for area in areas)
    highest = max(ceiling or GERMAN_CEILING_M for ceiling in ceilings)
    return {"above_m": lowest or None, "below_m": highest if highest < GERMAN_CEILING_M else None}


def _names_by_code(translations: Translations) -> dict[tuple[str, str], list[str]]:
    names = defaultdict(list)
    for info in translations.values():
        for area in info.get("area") or ():
            for code in messages.geocodes(area):
                names[code].append(area.get("areaDesc") or "")
    return names


def _parse_area(
    area: Json, names: dict[tuple[str, str], list[str]], country: Country, prefers_polygons: bool
) -> WarnedArea:
    """Locate an area by its polygons, or else its codes, or else its names."""
    name = area.get("areaDesc") or country.label
    if not isinstance(name, str):
        raise TypeError("an area's name is no text")
    polygons = messages.polygons(area)
    packed = tuple(map(pack_ring, polygons))
    are_plausible = (_is_plausible(ring, country) for ring in polygons)
    is_all_drawn = all(are_plausible) and not area.get("circle")
    if polygons and prefers_polygons:
        return WarnedArea(name=name, polygons=packed, is_exact=is_all_drawn)
    codes = messages.geocodes(area)
    its_names = [area.get("areaDesc") or "", *(each for code in codes for each in names[code])]
    # Two codes of one scheme are two regions, and a name would find only one of them.
    is_one_region = len({kind for kind, _ in codes}) == len(set(codes))
    regions = _regions_by_code(codes, country)
    if not regions and is_one_region:
        regions = _regions_by_name(its_names, country)
    if regions:
        return _area_of_regions(name, tuple(regions))
    if polygons:
        return WarnedArea(name=name, polygons=packed, is_exact=is_all_drawn)
    subdivisions, is_exact = towns.named(country.id, its_names)
    return WarnedArea(
        name=name, subdivisions=tuple(subdivisions), is_exact=is_exact and is_one_region
    )


@lru_cache(1024)
def _area_of_regions(name: str, regions: tuple[str, ...]) -> WarnedArea:
    """A feed names the same few regions thousands of times, so they share one object."""
    return WarnedArea(name=name, regions=regions)


def _is_plausible(ring: list[float], country: Country) -> bool:
    """Whether a ring is closed, lies in Europe, and has its latitudes first.

    Swapped coordinates are found by comparing which number is greater with a town of the country.
    """
    (latitude, longitude), town = ring[:2], towns.of_country(country.id).all[0]
    is_swapped = (latitude > longitude) != (town.latitude > town.longitude)
    return ring[:2] == ring[-2:] and latitude > 20 and abs(longitude) < 50 and not is_swapped


def _regions_by_code(codes: list[tuple[str, str]], country: Country) -> list[str]:
    """The outlines that the codes name.

    If one code has no outline, return none of them. Using the rest would give a false all-clear to
    a place in the missing one.
    """
    regions = [value for kind, value in codes if kind == "EMMA_ID"]
    if country.id == "IE" and not regions:
        regions = [_irish_region(value) for kind, value in codes if kind == "FIPS"]
    return regions if outlines.of_country(country.id).keys() >= set(regions) else []


def _irish_region(fips: str) -> str:
    """Translate an Irish FIPS code to MeteoAlarm's. Some sea areas differ only in prefix."""
    if fips in IRISH_COUNTIES:
        return outlines.codes_named("IE", IRISH_COUNTIES[fips])[0]
    is_known = fips in outlines.of_country("IE")
    return fips if is_known or not fips.startswith("EI8") else f"IE{fips[2:]}"


def _regions_by_name(names: list[str], country: Country) -> list[str]:
    """The outlines that an area's names match, or none if the names disagree."""
    found = set(filter(None, (outlines.codes_named(country.id, name) for name in names)))
    return list(found.pop()) if len(found) == 1 else []
