"""Simulates Environment Canada's weather alerts."""

from typing import Any

from tools.weather.sources import simulated_weather
from weathermcp.family.simulation import Incoming, Response

FRENCH = {"yellow": "jaune", "orange": "orange"}


def respond(call: Incoming) -> Response:
    if call.path != "/collections/weather-alerts/items":
        return Response({"code": "NotFound", "description": "Collection not found"}, 404)
    longitude, latitude, *_ = map(float, call.query["bbox"].split(","))
    level = simulated_weather.wind_level(call, latitude, longitude)
    features = [{"type": "Feature", "properties": _wind_warning(level)}] if level else []
    counts = dict.fromkeys(("numberMatched", "numberReturned"), len(features))
    return Response({"type": "FeatureCollection", "features": features} | counts)


def _wind_warning(level: str) -> dict[str, Any]:
    return {
        "alert_code": "WDW",
        "alert_type": "warning",
        "alert_name_en": "wind warning",
        "alert_name_fr": "avertissement de vent",
        "alert_text_en": "Simulated: strong gusts are expected.",
        "alert_text_fr": "Simulation : de fortes rafales sont prévues.",
        "risk_colour_en": level,
        "risk_colour_fr": FRENCH[level],
        "feature_id": "fea1-0",
        "feature_name_en": "Simulated region",
        "feature_name_fr": "Région simulée",
        "status_en": "issued",
        "status_fr": "émis",
        "publication_datetime": simulated_weather.hours_from_now(0),
        "validity_datetime": simulated_weather.hours_from_now(0),
        "expiration_datetime": simulated_weather.hours_from_now(2),
        "event_end_datetime": simulated_weather.hours_from_now(simulated_weather.WARNING_HOURS),
    }
