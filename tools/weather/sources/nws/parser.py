"""Reads the National Weather Service's alerts."""

from typing import Any

from tools.weather.domain.alerts import Alert, Alerts, is_actual, moment, read_each


def alerts(document: dict[str, Any]) -> Alerts:
    found, is_whole = read_each(document["features"], _alert)
    has_more_pages = bool(document.get("pagination"))
    return Alerts(alerts=found, is_whole=is_whole and not has_more_pages)


def _alert(feature: dict[str, Any]) -> Alert | None:
    message = feature["properties"]
    if message.get("messageType") == "Cancel" or not is_actual(message.get("status") or "Actual"):
        return None
    ends = moment(message.get("ends"))  # Not `expires`, which is only when the message goes stale.
    return Alert(
        id=message["id"],
        event=message["event"],
        severity=message.get("severity") or "Unknown",
        headline=message.get("headline"),
        area=message.get("areaDesc"),
        description=message.get("description"),
        instruction=message.get("instruction"),
        sender=message.get("senderName"),
        issued=moment(message.get("sent")),
        starts=moment(message.get("onset") or message.get("effective")),
        ends=ends,
        expires=None if ends else moment(message.get("expires")),
    )
