"""Simulates MeteoAlarm's feeds. Areas are given by code, name or polygon, as in the real ones."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Any

from tools.weather.domain.geometry import Point
from tools.weather.sources import simulated_weather
from tools.weather.sources.feeds import outlines
from tools.weather.sources.meteoalarm.countries import COUNTRIES, Country
from weathermcp.family.simulation import Incoming, Response

Json = dict[str, Any]

BY_NAME = {"BE", "BG", "FR", "HU", "MK", "RO"}  # Their codes are not MeteoAlarm's own.
# These countries get a polygon for each square degree within (south, north, west, east).
BY_POLYGON = {
    **{"AD": (42, 43, 1, 2), "CH": (45, 48, 5, 11), "EE": (57, 60, 21, 29)},
    **{"GB": (49, 61, -9, 2), "IL": (29, 34, 34, 36), "LU": (49, 51, 5, 7)},
    **{"LV": (55, 59, 20, 29), "SE": (55, 70, 10, 25), "UA": (44, 53, 22, 41)},
}
AWARENESS = {
    None: "1; green; Minor",
    "yellow": "2; yellow; Moderate",
    "orange": "3; orange; Severe",
}
TEXTS = {
    "de-DE": (
        "Sturmböen",
        "Simuliert: Es werden starke Böen erwartet.",
        "Sichern Sie lose Gegenstände.",
    ),
    "en-GB": ("Strong wind", "Simulated: strong gusts are expected.", "Secure loose objects."),
}

_BY_PATH = {f"/warnings/feeds-{country.slug}": country for country in COUNTRIES.values()}


def respond(call: Incoming) -> Response:
    if (country := _BY_PATH.get(call.path)) is None:
        return Response({"errors": {"detail": "Not Found"}}, 404)
    by_awareness = defaultdict(list)
    for middle, area in _areas(country):
        by_awareness[AWARENESS[simulated_weather.wind_level(call, *middle)]].append(area)
    messages = (_message(country, *each) for each in by_awareness.items())
    return Response(
        {"warnings": [{"uuid": each["identifier"], "alert": each} for each in messages]}
    )


def _areas(country: Country) -> Iterator[tuple[Point, Json]]:
    if country.id in BY_POLYGON:
        south, north, west, east = BY_POLYGON[country.id]
        for y, x in product(range(south, north), range(west, east)):
            corners = f"{y},{x} {y + 1},{x} {y + 1},{x + 1} {y},{x + 1} {y},{x}"
            yield (y + 0.5, x + 0.5), {"areaDesc": f"Square {y},{x}", "polygon": [corners]}
        return
    kind = "NUTS3" if country.id in BY_NAME else "EMMA_ID"
    for code, (name, shape, is_sea) in outlines.of_country(country.id).items():
        middle = (shape.south + shape.north) / 2, (shape.west + shape.east) / 2
        if not is_sea:
            yield (
                middle,
                {"areaDesc": name or code, "geocode": [{"valueName": kind, "value": code}]},
            )


def _message(country: Country, awareness: str, areas: list[Json]) -> Json:
    this_hour = simulated_weather.hours_from_now(0)
    facts = {
        "senderName": "Simulated weather service",
        "severity": awareness.rpartition(" ")[2],
        "responseType": ["Monitor"],
        "onset": this_hour,
        "expires": simulated_weather.hours_from_now(simulated_weather.WARNING_HOURS),
        "parameter": [
            {"valueName": "awareness_level", "value": awareness},
            {"valueName": "awareness_type", "value": "1; Wind"},
        ],
        "area": areas,
    }
    return {
        "identifier": f"2.49.0.0.{country.id}.{simulated_weather.this_hour()}.{awareness[0]}",
        "sender": "simulator",
        "sent": this_hour,
        "status": "Actual",
        "msgType": "Alert",
        "scope": "Public",
        "info": [
            {"language": language, "event": event, "description": text, "instruction": advice}
            | facts
            for language, (event, text, advice) in TEXTS.items()
        ],
    }
