"""Reads Environment Canada's alerts. It sends one feature for each alert and area."""

import time
from collections import defaultdict
from typing import Any

from tools.weather.domain.alerts import Alert, Alerts, AlertText, graded

Json = dict[str, Any]


def alerts(document: Json) -> Alerts:
    features = document["features"]
    if document.get("numberMatched", 0) > len(features):
        raise ValueError("some alerts are missing")
    same_alert = defaultdict(list)
    for feature in features:
        each = feature["properties"]
        if each.get("status_en") != "ended":
            facts = ("alert_code", "risk_colour_en", "validity_datetime", "event_end_datetime")
            same_alert[tuple(map(each.get, facts))].append(each)
    found = map(_alert, same_alert.values())
    current = [each for each in found if not each.expires or each.expires.timestamp() > time.time()]
    return Alerts(alerts=current, is_verbatim=True)


def _alert(areas: list[Json]) -> Alert:
    first = areas[0]
    ends = first.get("event_end_datetime")
    return Alert(
        id=f"{first['alert_code']}-{first['feature_id']}",  # Its own id changes at each reissue.
        **graded(first.get("risk_colour_en")),  # A statement has none.
        issued=first.get("publication_datetime"),
        starts=first.get("validity_datetime"),
        ends=ends,
        expires=None if ends else first.get("expiration_datetime"),
        translations={"fr": _text(areas, "fr")} if first.get("alert_name_fr") else {},
        **_text(areas, "en").model_dump(),
    )


def _text(areas: list[Json], language: str) -> AlertText:
    names = (area.get(f"feature_name_{language}") for area in areas)
    return AlertText(
        event=areas[0][f"alert_name_{language}"],
        description=areas[0].get(f"alert_text_{language}"),
        area="; ".join(filter(None, names)) or None,
    )
