"""Fetches the warnings of the Japan Meteorological Agency (JMA), from the files of its website.

Those files are for all of Japan, so each is cached once, and a place's warnings are picked from it.
"""

import time
import zlib
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Any, TypeVar

from pydantic import TypeAdapter

from tools.weather.domain.alerts import Alerts
from tools.weather.domain.clock import DAY, HOUR
from tools.weather.domain.geometry import Shape
from tools.weather.domain.location import Location, country_code_of
from tools.weather.domain.readings import Readings
from tools.weather.sources.jma import parser
from tools.weather.sources.jma.parser import Bulletins, WarningMap
from tools.weather.sources.jma.towns import Japan, Outline, Town, parse_outlines
from tools.weather.sources.registry import WarningSource
from weathermcp.family import url_setting
from weathermcp.family.datasets import Codec, DataKey, Dataset, Source, Wanted
from weathermcp.family.upstream import (
    Busy,
    Outage,
    Quota,
    Reply,
    Request,
    Service,
    UpstreamError,
    call_service,
    declare,
    ensure_success,
)

T = TypeVar("T")

# The older files under /warning/data/warning still answer, but stopped changing in May 2026.
MAP_PATH = "/warning/data/r8/map.json"
MAP_TIME_PATH = "/warning/data/r8/map_time.json"
FLOODS_PATH = "/flood/data/r8/flood_xml.json"
OUTLINES_PATH = "/common/const/geojson/class20s_{}.json"

TILES = [DataKey(number) for number in range(10)]  # The outlines come in ten files, 3 MB in all.
TILE_SECONDS = 45
MAX_BYTES = 8 * 1024 * 1024  # The map, which is the largest file, has about 1 MB.
FROZEN_SECONDS = 6 * HOUR  # Some office reports more often than this, even on a calm day.

# The Public Data License 1.0 asks for the source in these words, and for a note of any editing.
CREDIT = (
    "出典：気象庁ホームページ (https://www.jma.go.jp/bosai/) を加工して作成. Warnings by the Japan "  # noqa: RUF001
    "Meteorological Agency, edited and translated by weathermcp, Public Data License 1.0; "
    "places from GeoNames, CC BY 4.0"
)

# No limit is known. However many places are asked about, a minute takes three calls.
QUOTA = Quota("jma", "Japan Meteorological Agency", {"minute": 120, "day": 20_000})

URL = url_setting("JMA_URL", "https://www.jma.go.jp/bosai")

SERVICE: Service = declare(
    Service(
        name="jma",
        title="Japan Meteorological Agency",
        serves=("warnings in Japan",),
        url_setting=URL.name,
        simulator="tools.weather.sources.jma.simulator.respond",
        probe=lambda: _fetch_map(None),
        quota=lambda: QUOTA,
        watched_once_used=True,
        has_many_parts=True,  # Forecasts still wait for the other warnings if the floods fail.
    )
)


def _get(path: str, parse: Callable[[Any], T], service: Service = SERVICE, **options: Any) -> T:
    def read(reply: Reply) -> T:
        ensure_success(reply)
        return parse(reply.json())

    return call_service(service, Request(path, most_reply_bytes=MAX_BYTES), read, **options)


# The warnings.


class Snapshot(Readings):
    weather: WarningMap
    floods: Bulletins


def _fetch_snapshot(wanted: Wanted[DataKey, Snapshot]) -> Snapshot:
    weather = _fetch_map(wanted.earlier.weather if wanted.earlier else None)
    try:
        floods = _get(FLOODS_PATH, parser.parse_floods, replace(SERVICE, part="/floods"), seconds=4)
    except UpstreamError:  # The other warnings are still worth giving, but are no all-clear.
        floods = Bulletins(is_whole=False)
    return Snapshot(weather=weather, floods=floods)


def _fetch_map(earlier: WarningMap | None) -> WarningMap:
    """Download the map, unless the small file beside it says that `earlier` is still current.

    That file is compared with the map's own newest report, since a cache on the way may serve the
    new time with the old map.
    """

    def read_time(document: dict[str, str]) -> datetime:
        updated = parser.parse_moment(document["latestControlDatetime"])
        _refuse_if_frozen(updated)
        return updated

    def read_map(reports: list[Any]) -> WarningMap:
        found = parser.parse_map(reports)
        _refuse_if_frozen(found.updated)
        return found

    if earlier and _get(MAP_TIME_PATH, read_time) == earlier.updated:
        return earlier
    return _get(MAP_PATH, read_map)


def _refuse_if_frozen(updated: datetime) -> None:
    if abs(time.time() - updated.timestamp()) > FROZEN_SECONDS:
        raise Outage("its warnings have not been updated in the last six hours")


SNAPSHOT: Dataset[DataKey, Snapshot] = Dataset(
    "warnings in Japan",
    "The list of weather alerts",
    Codec(lambda snapshot: snapshot.model_dump_json().encode(), Snapshot.model_validate_json),
    [Source("jma", CREDIT, _fetch_snapshot)],
    fresh_for=60,
    usable_for=0,
)


# The outlines.

_STORED_OUTLINES = TypeAdapter(list[Outline])


def _fetch_tile(wanted: Wanted[DataKey, Any]) -> list[Outline]:
    return _get(OUTLINES_PATH.format(wanted.subject), parse_outlines, seconds=TILE_SECONDS)


def _decode_tile(encoded: bytes) -> list[Town]:
    try:
        outlines = _STORED_OUTLINES.validate_json(zlib.decompress(encoded))
    except zlib.error as error:
        raise ValueError("it is damaged") from error
    return [Town(code, name, name_ja, Shape(rings)) for code, name, name_ja, rings in outlines]


OUTLINES: Dataset[DataKey, Any] = Dataset(
    "outlines of Japan's towns",
    "The map of Japan's towns",
    Codec(lambda outlines: zlib.compress(_STORED_OUTLINES.dump_json(outlines)), _decode_tile),
    [Source("jma", CREDIT, _fetch_tile)],
    fresh_for=30 * DAY,
    usable_for=0,
    prepare=lambda towns: None,  # With this, memory holds the towns and not their stored form.
    timeout=TILE_SECONDS,
)


def fetch_alerts(wanted: Wanted[Location, Alerts]) -> Alerts:
    """Pick the warnings of a place or area. Outlines that come too late are kept for next time."""
    in_memory = {tile: OUTLINES.peek(tile) for tile in TILES}
    fetches = [OUTLINES.get_in_background(tile, SERVICE) for tile in TILES if not in_memory[tile]]
    snapshot = SNAPSHOT.refresh(DataKey("JP")).data
    try:
        tiles = [*filter(None, in_memory.values()), *(fetch.result() for fetch in fetches)]
    except TimeoutError:
        raise Busy("the outlines of Japan's towns are still being fetched", wait=15) from None
    towns = {town.code: town for tile in tiles for town in tile.data}
    japan = Japan(towns, snapshot.weather, snapshot.floods)
    return japan.across(wanted.variant) if wanted.variant else japan.at(wanted.subject)


WARNING_SOURCE = WarningSource(
    provider="jma",
    credit=CREDIT,
    service=SERVICE,
    covers=lambda place: country_code_of(place) == "JP",
    territory="Japan",
    fetch=fetch_alerts,
    # A prefecture's warnings cost no more than a town's, so forecasts get all of them too.
    countries={"JP", *(f"JP-{number:02}" for number in range(1, 48))},
)
