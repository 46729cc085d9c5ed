"""Simulates JMA's files. A town is a square of the map, named after the largest city in it."""

import math
import time
from collections import defaultdict
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

from tools.weather import gazetteer
from tools.weather.gazetteer.file import select
from tools.weather.sources import simulated_weather
from tools.weather.sources.jma import client, parser
from weathermcp.family.simulation import Incoming, Response

Json = dict[str, Any]

SQUARE_DEGREES = 0.25
WIND_REPORT = "VPWW58"
WIND_CODES = {"yellow": "15", "orange": "05"}

_TILE_BY_PATH = {client.OUTLINES_PATH.format(tile): int(tile) for tile in client.TILES}


class _Town(NamedTuple):
    code: str
    name: str
    latitude: float
    longitude: float


def respond(call: Incoming) -> Response:
    this_minute = datetime.fromtimestamp(time.time() // 60 * 60, UTC).isoformat()
    if call.path == client.MAP_TIME_PATH:
        return Response({"latestControlDatetime": this_minute})
    if call.path == client.MAP_PATH:
        return Response(_reports(call, this_minute))
    if call.path == client.FLOODS_PATH:
        return Response([])
    if call.path in _TILE_BY_PATH:
        towns = _towns()[_TILE_BY_PATH[call.path] :: len(client.TILES)]
        return Response({"type": "FeatureCollection", "features": list(map(_feature, towns))})
    return Response(b"Not Found", 404)


@cache
def _towns() -> list[_Town]:
    regions = gazetteer.subdivisions("JP")
    prefectures = {each.geonames_id: each.iso_code[3:] for each in regions if each.is_region}
    cities = select(
        "SELECT name, latitude, longitude, region_id FROM city WHERE country_code = 'JP'"
        " ORDER BY population DESC, id"
    )
    by_square: dict[tuple[float, float], _Town] = {}
    for name, latitude, longitude, region in cities:
        if prefecture := prefectures.get(region):
            code = f"{prefecture}{400 + len(by_square)}00"
            town = _Town(code, name, latitude, longitude)
            by_square.setdefault(_corner(town), town)
    return list(by_square.values())


def _corner(town: _Town) -> tuple[float, float]:
    """The south and west edges of a town's square."""
    south, west = (math.floor(each / SQUARE_DEGREES) for each in (town.latitude, town.longitude))
    return south * SQUARE_DEGREES, west * SQUARE_DEGREES


def _feature(town: _Town) -> Json:
    south, west = _corner(town)
    north, east = south + SQUARE_DEGREES, west + SQUARE_DEGREES
    ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
    return {
        "type": "Feature",
        "geometry": {"type": "MultiPolygon", "coordinates": [[ring]]},
        "properties": {"code": town.code, "name": f"{town.name}市", "enName": f"{town.name} City"},
    }


def _reports(call: Incoming, updated: str) -> list[Json]:
    """Each prefecture's reports. Only those on wind have warnings."""
    items = defaultdict(list)
    for town in _towns():
        level = simulated_weather.wind_level(call, town.latitude, town.longitude)
        for report_type in sorted(parser.REPORTS_OF_EVERY_TOWN):
            kind = {"status": parser.NOTHING_IN_FORCE}
            if level and report_type == WIND_REPORT:
                kind = {"code": WIND_CODES[level], "status": "継続"}
            items[town.code[:2], report_type].append({"areaCode": town.code, "kinds": [kind]})
    return [
        {
            "controlDatetime": updated,
            "reportDatetime": simulated_weather.hours_from_now(0),
            "infoType": "発表",
            "publishingOffice": "模擬気象台",
            "headlineText": "Simulated: 強風に注意してください。",
            "warning": {"class20Items": towns},
            "dataTypeCode": report_type,
        }
        for (_, report_type), towns in items.items()
    ]
