"""A stand-in for Photon, with a few model-written landmarks.

Like the real one, it returns a landmark that shares as little as one word with the query.
"""

from typing import Any

from tools.weather.domain.names import words_of
from weathermcp.family.simulation import Incoming, Response

PARAMETERS = {"q", "limit", "lang", "lat", "lon", "countrycode", "layer", "bbox"}
FIELDS = ("name", "housenumber", "street", "city", "state", "country", "countrycode", "osm_value")
LANDMARKS = {
    (2.2945, 48.8583): "Eiffel Tower|5|Avenue Anatole France|Paris|Île-de-France|France|FR|tower",
    (-115.1722, 36.1125): "Eiffel Tower|||Las Vegas|Nevada|United States|US|attraction",
    (-0.1276, 51.5034): "|10|Downing Street|London|England|United Kingdom|GB|government",
    (-0.2796, 51.556): "Wembley Stadium|||London|England|United Kingdom|GB|stadium",
    (-122.4786, 37.8199): "Golden Gate Bridge|||San Francisco|California|United States|US|bridge",
    (151.2151, -33.8572): "Sydney Opera House|||Sydney|New South Wales|Australia|AU|theatre",
}


def respond(call: Incoming) -> Response:
    is_known_language = call.query.get("lang", "default") in ("default", "de", "en", "fr")
    if call.path != "/api" or not call.query.keys() <= PARAMETERS or not is_known_language:
        return Response({"message": "Unknown parameter or language."}, 400)
    asked = set(words_of(call.query.get("q", "")))
    shared = {point: len(asked & set(words_of(row))) for point, row in LANDMARKS.items()}
    points = sorted(filter(shared.get, shared), key=lambda point: -shared[point])
    features = [_feature(point) for point in points[: int(call.query.get("limit", 15))]]
    return Response({"type": "FeatureCollection", "features": features})


def _feature(point: tuple[float, float]) -> dict[str, Any]:
    properties = zip(FIELDS, LANDMARKS[point].split("|"), strict=True)
    return {
        "type": "Feature",
        "geometry": {"type": "Point", "coordinates": point},
        "properties": {name: value for name, value in properties if value},
    }
