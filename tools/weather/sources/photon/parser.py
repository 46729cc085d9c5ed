"""Reads Photon's replies, which are GeoJSON."""

from contextlib import suppress
from typing import NamedTuple

from tools.weather.domain.location import Location, point_at
from tools.weather.domain.names import label, tidy
from tools.weather.sources.open_meteo.parser import Json

ID_PREFIX = "osm:"
LONGEST_FIELD = 80  # Anyone can edit OpenStreetMap.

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
    areas: str  # Whatever else it lies in.


def landmarks(document: Json) -> list[Landmark]:
    found = []
    for feature in document["features"]:
        with suppress(ValueError, LookupError):  # One odd entry need not hide the rest.
            found.append(_landmark(feature))
    return found


def _landmark(feature: Json) -> Landmark:
    def field(name: str) -> str:
        return tidy(str(feature["properties"].get(name) or ""))[:LONGEST_FIELD]

    longitude, latitude = feature["geometry"]["coordinates"]
    point = point_at(latitude, longitude)
    street = f"{field('housenumber')} {field('street')}".strip()
    if not (title := label(field("name"), street)):
        raise ValueError("It has no name.")
    details = {
        # Photon cannot look an id up, so ours holds the point.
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
