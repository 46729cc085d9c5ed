"""Asks the operator's Photon server."""

from django.conf import settings

from tools.weather.sources.photon import parser
from tools.weather.sources.photon.parser import Landmark
from weathermcp.family.upstream import (
    Reply,
    Request,
    Service,
    call_service,
    declare,
    ensure_success,
    seconds_left,
)

LANGUAGES = ("de", "en", "fr")  # It refuses any other.
MAX_HITS = 5
KEPT_FOR_WEATHER_SECONDS = 6.0
SECONDS = 3.0


def is_on() -> bool:
    return bool(settings.PHOTON_URL)


SERVICE = declare(
    Service(
        name="photon",
        title="Photon landmark search",
        serves=("landmarks and addresses",),
        url_setting="PHOTON_URL",
        simulator="tools.weather.sources.photon.simulator.respond",
        probe=lambda: _call("Reykjavik", "en", SECONDS),
        is_configured=is_on,
    )
)


def search(text: str, language: str) -> list[Landmark]:
    seconds = min(SECONDS, seconds_left() - KEPT_FOR_WEATHER_SECONDS)
    # "default" gives each place's local name, which is likelier to be the caller's than English.
    return _call(text, language if language in LANGUAGES else "default", seconds)


def _call(text: str, language: str, seconds: float) -> list[Landmark]:
    request = Request("/api", {"q": text, "limit": MAX_HITS, "lang": language})
    return call_service(SERVICE, request, _read, seconds=seconds)


def _read(reply: Reply) -> list[Landmark]:
    ensure_success(reply)
    return parser.landmarks(reply.json())
