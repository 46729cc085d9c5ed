"""Builds the files of the Japan Meteorological Agency, in the form that it sends them."""

NOW = "2026-10-31T06:30:00Z"
NOTHING = {"status": "発表警報・注意報はなし"}

# The south, west, north and east edges of a few towns. Only their codes and names are real.
BOXES = {
    ("1310400", "Shinjuku City", "新宿区"): (35.6, 139.6, 35.8, 139.8),
    ("1312300", "Edogawa City", "江戸川区"): (35.6, 139.8, 35.8, 140.0),
    ("1320100", "Hachioji City", "八王子市"): (35.6, 139.2, 35.8, 139.6),
    ("1410011", "Northern Yokohama City", "横浜市北部"): (35.4, 139.5, 35.6, 139.7),
    ("1410012", "Southern Yokohama City", "横浜市南部"): (35.2, 139.5, 35.4, 139.7),
    ("2710000", "Osaka City", "大阪市"): (34.6, 135.4, 34.8, 135.6),
}
TOWNS = SHINJUKU, EDOGAWA, HACHIOJI, NORTH_YOKOHAMA, SOUTH_YOKOHAMA, OSAKA = [
    code for code, _, _ in BOXES
]


def outlines(boxes=BOXES):
    features = [
        {
            "geometry": {
                "type": "MultiPolygon",
                "coordinates": [[[[w, s], [e, s], [e, n], [w, n], [w, s]]]],
            },
            "properties": {"code": code, "name": japanese, "enName": english},
        }
        for (code, english, japanese), (s, w, n, e) in boxes.items()
    ]
    return {"type": "FeatureCollection", "features": features}


def report(report_type, kinds_by_town, at=NOW):
    items = [{"areaCode": town, "kinds": kinds} for town, kinds in kinds_by_town.items()]
    return {
        "controlDatetime": at,
        "reportDatetime": at,
        "headlineText": "注意してください。",
        "warning": {"class20Items": items},
        "dataTypeCode": report_type,
    }


def warning_map(warned=(), *, towns=TOWNS, status="発表", at=NOW):
    """Reports on all the towns. `warned` maps some of them to the code of a kind of warning."""
    calm = {town: [NOTHING] for town in towns}
    rain = calm | {town: [{"code": warned[town], "status": status}] for town in warned}
    return [report("VPWW55", rain, at), report("VPWW58", calm, at), report("VPWW61", calm, at)]


def flood(code="40", **changes):
    return {
        "status": "通常",
        "reportDatetime": NOW,
        "infoType": "発表",
        "riverName": "神田川",
        "class20Codes": [SHINJUKU],
        "item": {"code": code},
    } | changes
