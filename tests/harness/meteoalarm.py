"""Model-written entries in the form of MeteoAlarm's feeds, for what no recorded reply has."""

import io
import json

from tools.weather.sources.meteoalarm.client import parse_feed
from weathermcp.simulation import Response

REQUIRED_WORDS = (
    "Time delays between this website and the www.meteoalarm.org website are possible. For the "
    "most up-to-date awareness information as published by the participating National "
    "Meteorological and Hydrological Services, please refer to www.meteoalarm.org."
)
LEVELS = {
    "green": "1; green; Minor",
    "yellow": "2; yellow; Moderate",
    "orange": "3; orange; Severe",
    "red": "4; red; Extreme",
}
# Glasgow is inside, and Edinburgh is not.
STRATHCLYDE = {
    "areaDesc": "Strathclyde",
    "polygon": ["55.5,-5 56.2,-5 56.2,-3.8 55.5,-3.8 55.5,-5"],
}


def coded(name, code, kind="EMMA_ID"):
    return {"areaDesc": name, "geocode": [{"valueName": kind, "value": code}]}


def info(level="orange", *, kind="1; Wind", parameters=(), **fields):
    named = {"awareness_level": LEVELS[level], "awareness_type": kind} | dict(parameters)
    return {
        "language": "en-GB",
        "event": "Storm",
        "severity": "Moderate",
        "senderName": "Met Office",
        "description": "Very strong winds.",
        "onset": "2026-12-25T09:00:00+00:00",
        "expires": "2026-12-25T18:00:00+00:00",
        "responseType": ["Prepare"],
        "parameter": [{"valueName": name, "value": named[name]} for name in named],
        "area": [STRATHCLYDE],
    } | fields


def message(*infos, **fields):
    return {
        "identifier": "first",
        "sender": "a@example.org",
        "sent": "2026-12-25T08:00:00+00:00",
        "status": "Actual",
        "msgType": "Alert",
        "info": list(infos) or [info()],
    } | fields


def document(*messages):
    return {"warnings": [{"uuid": "1", "alert": each} for each in messages]}


def parsed(feed, country):
    return parse_feed(io.BytesIO(json.dumps(feed).encode()), country)


def serving(*messages):
    """A handler for the simulator."""
    return lambda call: Response(document(*messages))
