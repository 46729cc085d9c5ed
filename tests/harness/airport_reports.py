"""Model-written entries in aviationweather.gov's wire format. Hours count from 25 December 2026."""

from datetime import datetime

MIDNIGHT = int(datetime.fromisoformat("2026-12-25T00:00Z").timestamp())


def at(hour):
    return MIDNIGHT + round(3600 * hour)


def layers(*coded):
    """`layers("BKN015", "NSC")`"""
    return [
        {"cover": each[:3], "base": 100 * int(each[3:]) if each[3:] else None} for each in coded
    ]


def metar(station="EGLL", lat=51.477, lon=-0.461, hour=9, **fields):
    place = {"icaoId": station, "name": f"{station} Arpt, EN, GB", "lat": lat, "lon": lon}
    return place | {"elev": 26, "obsTime": at(hour), "clouds": [], "rawOb": ""} | fields


def group(change, first, last, becomes=None, **fields):
    times = {"timeFrom": at(first), "timeTo": at(last), "timeBec": becomes and at(becomes)}
    unchanged = dict.fromkeys(("probability", "wdir", "wspd", "wgst", "vertVis", "wxString"))
    return times | unchanged | {"fcstChange": change, "visib": "", "clouds": []} | fields


def taf(*groups, station="EGLL", raw="", issued="2026-12-25T05:00:00.000Z"):
    return {
        "icaoId": station,
        "issueTime": issued,
        "validTimeFrom": min(each["timeFrom"] for each in groups),
        "validTimeTo": max(each["timeTo"] for each in groups),
        "rawTAF": raw,
        "fcsts": list(groups),
    }
