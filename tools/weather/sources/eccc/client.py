"""Asks Environment and Climate Change Canada for the alerts at a point."""

from tools.weather.domain.alerts import Alerts
from tools.weather.domain.location import Location, country_code_of, format_degrees
from tools.weather.sources.eccc import parser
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

# Its usage policy asks for fewer than 86,400 requests a day.
QUOTA = Quota("eccc", "Environment Canada", {"minute": 300, "day": 80_000})

SERVICE = declare(
    Service(
        name="eccc",
        title="Environment Canada",
        serves=("warnings in Canada",),
        url_setting="ECCC_URL",
        simulator="tools.weather.sources.eccc.simulator.respond",
        probe=lambda: _at(45.42, -75.7, LIVE),
        quota=lambda: QUOTA,
    )
)


def fetch_alerts(wanted: Wanted[Location, Alerts]) -> Alerts:
    return _at(wanted.subject.latitude, wanted.subject.longitude, wanted.priority)


def _at(latitude: float, longitude: float, priority: Priority) -> Alerts:
    """The service tests a box of no size against each alert's polygon."""
    corner = f"{format_degrees(longitude)},{format_degrees(latitude)}"
    params = {"f": "json", "bbox": f"{corner},{corner}", "limit": "50"}
    request = Request("/collections/weather-alerts/items", params)
    return call_service(SERVICE, request, _read, priority=priority)


def _read(reply: Reply) -> Alerts:
    ensure_success(reply)
    return parser.alerts(reply.json())


ALERTS_SOURCE: Source[Location, Alerts] = Source(
    "eccc",
    "Data Source: Environment and Climate Change Canada; places from GeoNames, CC BY 4.0",
    fetch_alerts,
    # For a point abroad it gives an empty list, which would look like an all-clear.
    covers=lambda place: country_code_of(place) == "CA",
)
