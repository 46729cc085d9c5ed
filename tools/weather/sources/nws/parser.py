"""Reads the National Weather Service's alerts."""

from typing import Any

from tools.weather.domain.alerts import Alert, Alerts


def alerts(document: dict[str, Any]) -> Alerts:
    messages = [feature["properties"] for feature in document["features"]]
    return Alerts(alerts=[_alert(each) for each in messages if each.get("messageType") != "Cancel"])


def _alert(message: dict[str, Any]) -> Alert:
    return Alert(
        id=message["id"],
        event=message["event"],
        severity=message.get("severity") or "Unknown",
        headline=message.get("headline"),
        area=message.get("areaDesc"),
        description=message.get("description"),
        instruction=message.get("instruction"),
        sender=message.get("senderName"),
        issued=message.get("sent"),
        starts=message.get("onset") or message.get("effective"),
        ends=message.get("ends"),  # Not `expires`, which is only when the message goes stale.
        expires=None if message.get("ends") else message.get("expires"),
    )
