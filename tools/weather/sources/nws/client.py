"""The US National Weather Service's alerts."""

from typing import Any

from tools.weather.domain.coordinates import degrees
from tools.weather.domain.readings import Alert, Alerts
from weathermcp.upstream import client
from weathermcp.upstream.services import Service, declare
from weathermcp.upstream.transport import Reply, Request

SERVICE = declare(
    Service(
        name="nws",
        title="US National Weather Service",
        url_setting="NWS_URL",
        simulator="tools.weather.sources.nws.simulator.respond",
        probe=lambda: fetch_alerts(38.9, -77),
    )
)


def fetch_alerts(latitude: float, longitude: float) -> Alerts:
    params = {"point": f"{degrees(latitude)},{degrees(longitude)}", "status": "actual"}
    return client.call(
        SERVICE, Request("/alerts/active", params, {"Accept": "application/geo+json"}), read
    )


def read(reply: Reply) -> Alerts:
    if reply.status == 400 and reply.json()["detail"].endswith("out of bounds"):
        return Alerts(provider="nws", is_covered=False)
    client.ensure_success(reply)
    messages = [feature["properties"] for feature in reply.json()["features"]]
    alerts = [_alert(message) for message in messages if message.get("messageType") != "Cancel"]
    return Alerts(provider="nws", alerts=alerts)


def _alert(message: dict[str, Any]) -> Alert:
    return Alert(
        id=message["id"],
        event=message["event"],
        severity=message.get("severity") or "Unknown",
        headline=message.get("headline"),
        area=message.get("areaDesc"),
        description=message.get("description"),
        instruction=message.get("instruction"),
        starts=message.get("onset") or message.get("effective"),
        ends=message.get("ends"),  # Not `expires`, which is only when the message goes stale.
    )
