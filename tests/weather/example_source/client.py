"""Fetches and parses the warnings of an imaginary service."""

from tools.weather.domain.alerts import Alert, Alerts, parse_each, parse_grade
from tools.weather.domain.location import country_code_of
from tools.weather.sources.registry import WarningSource
from weathermcp.family import url_setting
from weathermcp.family.upstream import Request, Service, call_service, declare, ensure_success

URL = url_setting("EXAMPLE_WARNINGS_URL", "http://127.0.0.1:9")

SERVICE = declare(
    Service(
        name="example",
        title="Example weather service",
        serves=("warnings in Japan",),
        url_setting=URL.name,
        simulator="tools.weather.sources.example.simulator.respond",
        probe=None,
    )
)


def fetch_alerts(wanted):
    request = Request("/warnings", {"lat": wanted.subject.latitude})
    return call_service(SERVICE, request, _read, priority=wanted.priority)


def _read(reply):
    ensure_success(reply)
    alerts, is_whole = parse_each(reply.json(), _parse_alert)
    return Alerts(alerts=alerts, is_whole=is_whole)


def _parse_alert(message):
    return Alert(id=message["id"], event=message["hazard"], **parse_grade(message["colour"]))


WARNING_SOURCE = WarningSource(
    provider="example",
    credit="Example weather service",
    service=SERVICE,
    covers=lambda place: country_code_of(place) == "JP",
    territory="Japan",
    fetch=fetch_alerts,
)
