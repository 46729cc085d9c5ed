"""Asks the US National Weather Service for its alerts."""

import re

from tools.weather.domain.alerts import Alerts
from tools.weather.domain.location import Location, country_code_of, format_degrees
from tools.weather.sources.nws import parser
from weathermcp.family.datasets import Source, Wanted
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

COUNTRIES = {"US", "PR", "VI", "GU", "MP", "AS"}

# It has a limit, and does not say what that is.
QUOTA = Quota("nws", "US National Weather Service", {"minute": 300, "day": 0})

SERVICE = declare(
    Service(
        name="nws",
        title="US National Weather Service",
        serves=("warnings in the United States",),
        url_setting="NWS_URL",
        simulator="tools.weather.sources.nws.simulator.respond",
        probe=lambda: _active({"point": "38.9,-77"}),
        quota=lambda: QUOTA,
    )
)


def fetch_alerts(wanted: Wanted[Location, Alerts]) -> Alerts:
    """With a variant, for the whole state or territory that has that ISO code."""
    if wanted.variant:
        return _active({"area": wanted.variant.removeprefix("US-")})
    place = wanted.subject
    point = f"{format_degrees(place.latitude)},{format_degrees(place.longitude)}"
    return _active({"point": point}, wanted.priority)


def has_alerts_for_all_of(code: str) -> bool:
    """The whole country's are too many for one answer."""
    return code in COUNTRIES - {"US"} or re.fullmatch("US-[A-Z]{2}", code) is not None


def _active(where: dict[str, str], priority: Priority = LIVE) -> Alerts:
    headers = {"Accept": "application/geo+json"}
    request = Request("/alerts/active", where | {"status": "actual"}, headers)
    return call_service(SERVICE, request, _read, priority=priority)


def _read(reply: Reply) -> Alerts:
    if reply.status == 400 and reply.json()["detail"].endswith("out of bounds"):
        return Alerts(is_covered=False)
    ensure_success(reply)
    return parser.alerts(reply.json())


ALERTS_SOURCE: Source[Location, Alerts] = Source(
    "nws",
    "US National Weather Service; places from GeoNames, CC BY 4.0",
    fetch_alerts,
    # A point at sea has no country. The service itself says when one is outside its area.
    covers=lambda place: (country_code_of(place) or "US") in COUNTRIES,
)
