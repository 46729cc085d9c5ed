"""Fetches and parses the warnings of the US National Weather Service."""

import re
from typing import Any

from tools.weather.domain.alerts import Alert, Alerts, is_actual, parse_each, parse_time
from tools.weather.domain.location import Location, country_code_of, format_degrees
from tools.weather.sources.registry import WarningSource
from weathermcp.family import url_setting
from weathermcp.family.datasets import Wanted
from weathermcp.family.upstream import (
    LIVE,
    Priority,
    Quota,
    Reply,
    Request,
    Service,
    call_service,
    declare,
    ensure_success,
)

Json = dict[str, Any]

COUNTRIES = {"US", "PR", "VI", "GU", "MP", "AS"}

# The service has a rate limit but does not publish it, so this one is a guess.
QUOTA = Quota("nws", "US National Weather Service", {"minute": 300, "day": 0})

URL = url_setting("NWS_URL", "https://api.weather.gov")

SERVICE = declare(
    Service(
        name="nws",
        title="US National Weather Service",
        serves=("warnings in the United States",),
        url_setting=URL.name,
        simulator="tools.weather.sources.nws.simulator.respond",
        probe=lambda: _get_active({"point": "38.9,-77"}),
        quota=lambda: QUOTA,
    )
)


def fetch_alerts(wanted: Wanted[Location, Alerts]) -> Alerts:
    """Fetch the warnings at a point, or those of the state or territory named by the variant."""
    if wanted.variant:
        return _get_active({"area": wanted.variant.removeprefix("US-")})
    place = wanted.subject
    point = f"{format_degrees(place.latitude)},{format_degrees(place.longitude)}"
    return _get_active({"point": point}, wanted.priority)


def _is_state_or_territory(code: str) -> bool:
    """Whether an ISO code is of a state or territory. The whole US has too many warnings."""
    return code in COUNTRIES - {"US"} or re.fullmatch("US-[A-Z]{2}", code) is not None


def _get_active(where: dict[str, str], priority: Priority = LIVE) -> Alerts:
    headers = {"Accept": "application/geo+json"}
    request = Request("/alerts/active", where | {"status": "actual"}, headers)
    return call_service(SERVICE, request, _read, priority=priority)


def _read(reply: Reply) -> Alerts:
    if reply.status == 400 and reply.json()["detail"].endswith("out of bounds"):
        return Alerts(is_covered=False)
    ensure_success(reply)
    return parse_alerts(reply.json())


WARNING_SOURCE = WarningSource(
    provider="nws",
    credit="US National Weather Service; places from GeoNames, CC BY 4.0",
    service=SERVICE,
    # A point at sea has no country. The service itself says when one is outside its area.
    covers=lambda place: (country_code_of(place) or "US") in COUNTRIES,
    territory="the United States",
    fetch=fetch_alerts,
    has_state=_is_state_or_territory,
)


def parse_alerts(document: Json) -> Alerts:
    found, is_whole = parse_each(document["features"], _parse_alert)
    has_more_pages = bool(document.get("pagination"))
    return Alerts(alerts=found, is_whole=is_whole and not has_more_pages)


def _parse_alert(feature: Json) -> Alert | None:
    message = feature["properties"]
    if message.get("messageType") == "Cancel" or not is_actual(message.get("status") or "Actual"):
        return None
    # `ends` is when the hazard ends. `expires` is only when the message goes stale.
    ends = parse_time(message.get("ends"))
    return Alert(
        id=message["id"],
        event=message["event"],
        severity=message.get("severity") or "Unknown",
        headline=message.get("headline"),
        area=message.get("areaDesc"),
        description=message.get("description"),
        instruction=message.get("instruction"),
        sender=message.get("senderName"),
        issued=parse_time(message.get("sent")),
        starts=parse_time(message.get("onset") or message.get("effective")),
        ends=ends,
        expires=None if ends else parse_time(message.get("expires")),
    )
