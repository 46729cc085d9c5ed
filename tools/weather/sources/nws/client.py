"""Asks the US National Weather Service for its alerts."""

from tools.weather.domain.coordinates import degrees
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Alerts
from tools.weather.sources.nws import parser
from weathermcp.datasets.declarations import Source
from weathermcp.upstream import client
from weathermcp.upstream.services import Service, declare
from weathermcp.upstream.transport import Reply, Request

COUNTRIES = {"US", "PR", "VI", "GU", "MP", "AS"}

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
        SERVICE, Request("/alerts/active", params, {"Accept": "application/geo+json"}), _read
    )


def _read(reply: Reply) -> Alerts:
    if reply.status == 400 and reply.json()["detail"].endswith("out of bounds"):
        return Alerts(is_covered=False)
    client.ensure_success(reply)
    return parser.alerts(reply.json())


ALERTS_SOURCE: Source[Location, Alerts] = Source(
    "nws",
    "US National Weather Service; places from GeoNames, CC BY 4.0",
    fetch=lambda wanted: fetch_alerts(wanted.subject.latitude, wanted.subject.longitude),
    # A bare point has no country. The service itself says when one is outside its area.
    covers=lambda place: place.country_code in COUNTRIES or not place.country_code,
)
