"""Turns a national feed's CAP messages into warnings, and locates their areas."""

import math
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from tools.weather.domain.alerts import Alert, closest_language, parse_each
from tools.weather.domain.clock import DAY
from tools.weather.domain.geometry import Shape, km_as_degrees, pack_ring
from tools.weather.sources.cap.countries import Country
from tools.weather.sources.cap.documents import parse_date
from tools.weather.sources.feeds import messages, towns
from tools.weather.sources.feeds.feed import FeedEntry, WarnedArea, pack_alert
from tools.weather.sources.feeds.messages import Json, Message, Translations

RECENT_SECONDS = 14 * DAY  # A message that has no `expires` stands for this long.
CIRCLE_CORNERS = 48
# India's outlines have a corner every few metres. One is kept in about each 300 m.
LEAST_STEP_DEGREES = 0.003
THINNED_FROM_CORNERS = 500
NEAR_DEGREES = 8  # A shape with no town of its country this near has wrong coordinates.

# Given a message and a link in it, returns the polygons there, or none if they cannot be had.
FetchPolygons = Callable[[Json, str], list[str]]


class Hazard(NamedTuple):
    alert: Alert
    message: Json
    info: Json


def parse_messages(
    sent: list[Json], country: Country, fetch_polygons: FetchPolygons
) -> tuple[list[FeedEntry], bool]:
    """The warnings that are in force or to come, and whether every message could be read."""

    def parse(message: Json) -> Message[Hazard] | None:
        found = messages.parse_message(message, _kind, lambda each: _hazard(message, each, country))
        return found and found._replace(replaces=_withdrawn(message, found.replaces, sent))

    def locate(hazard: Hazard) -> FeedEntry:
        areas = hazard.info["area"] or [{}]
        linked = [fetch_polygons(hazard.message, link) for link in _polygon_links(hazard.info)]
        if linked and all(linked):
            # The links have the outlines of all the areas that have none of their own.
            undrawn = [area for area in areas if not area.keys() & {"polygon", "circle"}]
            name = ", ".join(area["areaDesc"] for area in undrawn if "areaDesc" in area)
            areas = [area for area in areas if area not in undrawn]
            areas.append({"areaDesc": name, "polygon": list(chain(*linked))})
        return FeedEntry(pack_alert(hazard.alert), tuple(_area(each, country) for each in areas))

    parsed, are_readable = parse_each(sent, parse)
    current = messages.in_force(parsed)
    hazards = _with_translations([hazard for message in current for hazard in message.entries])
    entries, are_located = parse_each(hazards, locate)
    return entries, are_readable and are_located and all(each.is_whole for each in current)


def _withdrawn(message: Json, referred_to: set[str], sent: list[Json]) -> set[str]:
    """The ids that a message withdraws. An id that was used again after it is another message's."""
    if message.get("msgType") not in ("Update", "Cancel"):
        return set()
    sent_at = parse_date(message.get("sent", "")) or math.inf
    named = (each for each in sent if each.get("identifier") in referred_to)
    later = (each for each in named if (parse_date(each.get("sent", "")) or 0) > sent_at)
    return referred_to - {each["identifier"] for each in later}


def _polygon_links(info: Json) -> tuple[str, ...]:
    named = (each for each in info["parameter"] if each.get("valueName") == "Polygon URL")
    return tuple(each.get("value", "") for each in named)


def _kind(info: Json) -> Hashable:
    """What an `info` block shares with its translations."""
    where = [[area.get(name) for name in ("polygon", "circle", "geocode")] for area in info["area"]]
    return repr([info.get("severity"), info.get("responseType"), info["eventCode"], where])


def _hazard(message: Json, translations: Translations, country: Country) -> Hazard | None:
    if country.is_named_by_headline:
        translations = {
            language: info | {"event": info.get("headline") or info.get("event")}
            for language, info in translations.items()
        }
    info = messages.main_info(translations)
    named = messages.parameters(info)
    colour = named.get("ColourCode") or named.get("awareness_level", "")
    if (alert := messages.parse_alert(message, translations, colour)) is None:
        return None
    if alert.ends:
        lapses = alert.ends.timestamp()
    else:
        lapses = alert.issued.timestamp() + RECENT_SECONDS if alert.issued else math.inf
    if lapses <= time.time():
        return None
    # A message that expires before its hazard begins does not say when that ends.
    if not country.gives_ends or (alert.starts and alert.starts.timestamp() >= lapses):
        alert = alert.model_copy(update={"ends": None, "expires": alert.ends})
    return Hazard(alert, message, info)


def _with_translations(hazards: Sequence[Hazard]) -> list[Hazard]:
    """Join the messages of an issuer that sends one for each language.

    Where two hazards cannot be told apart but by their words, all their messages are kept.
    """
    alike = defaultdict(list)
    for hazard in hazards:
        alert = hazard.alert
        times = alert.issued, alert.starts, alert.ends, alert.expires
        alike[times, alert.level, _kind(hazard.info), _polygon_links(hazard.info)].append(hazard)
    joined = []
    for same in alike.values():
        by_language = {tag: hazard for hazard in same for tag in hazard.alert.translations}
        if len(by_language) < sum(len(hazard.alert.translations) for hazard in same):
            joined += same
            continue
        main = by_language[closest_language("en", by_language) or next(iter(by_language))]
        texts = {tag: hazard.alert.translations[tag] for tag, hazard in by_language.items()}
        joined.append(main._replace(alert=main.alert.model_copy(update={"translations": texts})))
    return joined


def _area(area: Json, country: Country) -> WarnedArea:
    """Locate an area by its polygons and circles, or else by its name."""
    name = area.get("areaDesc", "")
    drawn = {*area.get("polygon", ()), *area.get("circle", ())}
    rings = [*messages.polygons(area), *filter(None, map(_circle, set(area.get("circle", ()))))]
    plausible = [ring for ring in rings if _is_plausible(ring, country)]
    if not plausible:
        named = tuple(_subdivisions_named(name, country))
        return WarnedArea(name or f"part of {country.label}", subdivisions=named, is_exact=False)
    packed = tuple(pack_ring(_thinned(ring)) for ring in plausible)
    is_exact = len(plausible) == len(drawn) and all(ring[:2] == ring[-2:] for ring in plausible)
    return WarnedArea(name or _name_of(packed, country), polygons=packed, is_exact=is_exact)


def _circle(text: str) -> list[float] | None:
    """The ring of a CAP circle, "lat,lon km". None if it is damaged, or only a point."""
    with suppress(ValueError):
        latitude, longitude, km = map(float, text.replace(",", " ").split())
        if abs(latitude) < 90 and abs(longitude) <= 180 and 0 < km < 2000:
            tall, wide = km_as_degrees(km, latitude)
            ring = []
            for corner in (*range(CIRCLE_CORNERS), 0):
                angle = math.tau * corner / CIRCLE_CORNERS
                ring += [latitude + tall * math.cos(angle), longitude + wide * math.sin(angle)]
            return ring
    return None


def _is_plausible(ring: list[float], country: Country) -> bool:
    """Whether a ring is near the country, has three corners and does not cross the date line.

    One that holds no town, but would with its longitudes first, probably has them first.
    """
    ys, xs = ring[::2], ring[1::2]
    if max(map(abs, xs)) > 180 or max(xs) - min(xs) > 180 or len(set(zip(ys, xs, strict=True))) < 3:
        return False
    known = towns.of_country(country.id)
    if any(known.inside(Shape([ring[::-1]]))) and not any(known.inside(Shape([ring]))):
        return False
    # New Zealand's Chatham Islands are across the date line from all its towns.
    return any(
        any(
            known.in_box(
                *(min(ys) - NEAR_DEGREES, max(ys) + NEAR_DEGREES),
                *(min(xs) - NEAR_DEGREES + turn, max(xs) + NEAR_DEGREES + turn),
            )
        )
        for turn in (0, 360, -360)
    )


def _thinned(ring: list[float]) -> list[float]:
    if len(ring) < 2 * THINNED_FROM_CORNERS:
        return ring
    kept = ring[:2]
    for y, x in zip(ring[::2], ring[1::2], strict=True):
        if max(abs(y - kept[-2]), abs(x - kept[-1])) >= LEAST_STEP_DEGREES:
            kept += [y, x]
    return kept


def _name_of(polygons: Sequence[bytes], country: Country) -> str:
    """A name for an area that has none, as in Argentina, from the regions of its towns."""
    inside = (
        town for ring in polygons for town in towns.of_country(country.id).inside(Shape([ring]))
    )
    names = {each.geonames_id: each.short_name for each in towns.subdivisions(country.id)}
    regions = Counter(names[town.region] for town in inside if town.region in names)
    where = f" around {regions.most_common(1)[0][0]}" if regions else ""
    return f"part of {country.label}{where}"


def _subdivisions_named(text: str, country: Country) -> list[int]:
    """The ids of the regions and counties in "Batanes, Cagayan" or "Pune district of Maharashtra".

    A name that two of them share is left out. If half of the names match nothing, the list is
    probably of smaller places, and the rest are taken to be namesakes.
    """
    listed, *state = re.split(r"\s+districts?\s+of\s+", text, maxsplit=1)
    regions = [each for each in towns.with_name(country.id, "".join(state)) if each.is_region]
    within = tuple(f"{each.geonames_code}." for each in regions) if state else ""
    names = [name for name in listed.split(",") if name.strip()]
    matches = (
        [
            each
            for each in towns.with_name(country.id, name)
            if each.geonames_code.startswith(within)
        ]
        for name in names
    )
    found = [each[0].geonames_id for each in matches if len(each) == 1]
    return found if len(found) > len(names) / 2 else []
