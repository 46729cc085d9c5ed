"""Simulates the National Weather Service's active alerts."""

from tools.weather.sources import simulated_weather
from weathermcp.family.simulation import Incoming, Response

# South, north, west, east: the lower 48 states, Alaska, Hawaii and Puerto Rico, roughly.
COVERED = ((24.4, 49, -125, -66.9), (51, 72, -180, -141), (18, 23, -161, -154), (17, 19, -68, -64))


def respond(call: Incoming) -> Response:
    if call.path != "/alerts/active" or not call.query.keys() <= {"point", "area", "status"}:
        return _problem("Query parameter is not recognized")
    # A request for a state gets the weather of the middle of the country.
    latitude, longitude = map(float, call.query.get("point", "39.8,-98.6").split(","))
    if not any(s <= latitude <= n and w <= longitude <= e for s, n, w, e in COVERED):
        return _problem('Parameter "point" is invalid: out of bounds')

    advisory = {
        "id": f"urn:oid:2.49.0.1.840.0.{simulated_weather.this_hour()}",
        "event": "Wind Advisory",
        "headline": "Simulated Wind Advisory",
        "description": "* WHAT...Simulated strong gusts.",
        "instruction": "Secure outdoor objects.",
        "severity": "Moderate",
        "status": "Actual",
        "messageType": "Alert",
        "onset": simulated_weather.hours_from_now(0),
        "expires": simulated_weather.hours_from_now(2),
        "ends": simulated_weather.hours_from_now(simulated_weather.WARNING_HOURS),
    }
    is_windy = simulated_weather.wind_level(call, latitude, longitude)
    features = [{"type": "Feature", "geometry": None, "properties": advisory}] if is_windy else []
    headers = {"Content-Type": "application/geo+json"}
    return Response({"type": "FeatureCollection", "features": features}, headers=headers)


def _problem(detail: str) -> Response:
    kind = "https://api.weather.gov/problems/InvalidParameter"
    return Response(
        {"title": "Invalid Parameter", "type": kind, "status": 400, "detail": detail}, 400
    )
