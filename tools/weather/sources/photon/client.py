"""Asks the operator's Photon server for landmarks and addresses, and reads its GeoJSON."""

from contextlib import suppress
from typing import NamedTuple

from tools.weather.domain.location import Location, point_at
from tools.weather.domain.names import label, tidy
from tools.weather.sources.open_meteo.parser import Json
from weathermcp.family import url_setting
from weathermcp.family.upstream import (
    Reply,
    Request,
    Service,
    call_service,
    declare,
    ensure_success,
    seconds_left,
)

LANGUAGES = ("de", "en", "fr")  # Photon refuses any other.
MAX_HITS = 5
TIMEOUT_SECONDS = 3.0
RESERVED_SECONDS = 6.0  # A search leaves this much of a call's time for the weather.
ID_PREFIX = "osm:"
LONGEST_FIELD = 80  # Longer text is cut, since anyone can edit OpenStreetMap.

# OpenStreetMap's tag values, as GeoNames feature codes.
_FEATURES = {
    **dict.fromkeys(("city", "town", "village", "hamlet", "suburb", "neighbourhood"), "PPL"),
    **dict.fromkeys(("peak", "volcano", "saddle"), "MT"),
    **dict.fromkeys(("island", "islet"), "ISL"),
    **dict.fromkeys(("park", "national_park", "nature_reserve", "theme_park"), "PRK"),
    **dict.fromkeys(("administrative", "county", "state", "region"), "RGN"),
    "aerodrome": "AIRP",
}


class Landmark(NamedTuple):
    place: Location
    title: str  # Its name and its street, or whichever it has.
    address: str  # The title, with its town and country.
    areas: str  # Its locality, district, county, state and postcode.


URL = url_setting("PHOTON_URL")


def is_on() -> bool:
    return bool(URL.value)


SERVICE = declare(
    Service(
        name="photon",
        title="Photon landmark search",
        serves=("landmarks and addresses",),
        url_setting=URL.name,
        simulator="tools.weather.sources.photon.simulator.respond",
        probe=lambda: _call("Reykjavik", "en", TIMEOUT_SECONDS),
        is_configured=is_on,
    )
)


def search(text: str, language: str) -> list[Landmark]:
    seconds = min(TIMEOUT_SECONDS, seconds_left() - RESERVED_SECONDS)
    # "default" gives each place's local name, which is likelier to be the caller's than English.
    return _call(text, language if language in LANGUAGES else "default", seconds)


def _call(text: str, language: str, seconds: float) -> list[Landmark]:
    request = Request("/api", {"q": text, "limit": MAX_HITS, "lang": language})
    return call_service(SERVICE, request, _read, seconds=seconds)


def _read(reply: Reply) -> list[Landmark]:
    ensure_success(reply)
    return _landmarks(reply.json())


def _landmarks(document: Json) -> list[Landmark]:
    found = []
    for feature in document["features"]:
        with suppress(ValueError, LookupError):  # Skip a malformed entry, and keep the rest.
            found.append(_landmark(feature))
    return found


def _landmark(feature: Json) -> Landmark:
    def field(name: str) -> str:
        return tidy(str(feature["properties"].get(name) or ""))[:LONGEST_FIELD]

    longitude, latitude = feature["geometry"]["coordinates"]
    point = point_at(latitude, longitude)
    street = f"{field('housenumber')} {field('street')}".strip()
    if not (title := label(field("name"), street)):
        raise ValueError("The feature has neither a name nor a street.")
    details = {
        # Photon cannot look an id up, so the id that we give holds the coordinates.
        "id": f"{ID_PREFIX}{point.id}",
        "name": field("name") or street,
        "region": field("state"),
        "county": field("county"),
        "country": field("country"),
        "country_code": field("countrycode").upper(),
        "feature": _FEATURES.get(field("osm_value"), "OSM"),
    }
    return Landmark(
        point.model_copy(update=details),
        title,
        address=label(title, field("city"), field("country")),
        areas=label(*map(field, ("locality", "district", "county", "state", "postcode"))),
    )
