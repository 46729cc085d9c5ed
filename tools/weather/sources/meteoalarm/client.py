"""Asks MeteoAlarm for a country's feed, which can be 12 MB and take 30 s."""

from dataclasses import replace

from tools.weather.sources.meteoalarm import parser
from tools.weather.sources.meteoalarm.countries import COUNTRIES, Country
from tools.weather.sources.meteoalarm.feed import Feed
from weathermcp.family.datasets import Source
from weathermcp.family.upstream import (
    Quota,
    Rejected,
    Reply,
    Request,
    Service,
    UpstreamError,
    call_service,
    declare,
    ensure_success,
    seconds_left,
)

SECONDS = 45
MOST_BYTES = 32 * 1024 * 1024

# Its terms require the link, and the last two sentences word for word.
CREDIT = (
    "Warnings through EUMETNET \N{EN DASH} MeteoAlarm, CC BY 4.0. Time delays between this website "
    "and the www.meteoalarm.org website are possible. For the most up-to-date awareness "
    "information as published by the participating National Meteorological and Hydrological "
    "Services, please refer to www.meteoalarm.org."
)

# No limit is known. This lets every country be fetched within one minute, and retried.
QUOTA = Quota("meteoalarm", "MeteoAlarm", {"minute": 120, "day": 0})

SERVICE: Service = declare(
    Service(
        name="meteoalarm",
        title="MeteoAlarm",
        serves=("warnings in Europe",),
        url_setting="METEOALARM_URL",
        simulator="tools.weather.sources.meteoalarm.simulator.respond",
        probe=lambda: _probe(),
        quota=lambda: QUOTA,
        has_many_parts=True,
    )
)


def service_of(country: Country) -> Service:
    """One country's feed can be slow or broken alone."""
    return replace(SERVICE, part=f"/{country.id}")


def fetch_feed(country: Country) -> Feed:
    return _fetch(country, service_of(country), SECONDS)


def _probe() -> Feed:
    """By two small feeds. MeteoAlarm as a whole is down only if both fail."""
    try:
        return _fetch(COUNTRIES["MT"], service_of(COUNTRIES["MT"]), seconds_left() / 2)
    except UpstreamError:
        return _fetch(COUNTRIES["CY"], SERVICE, SECONDS)


def _fetch(country: Country, service: Service, seconds: float) -> Feed:
    def read(reply: Reply) -> Feed:
        if reply.status == 404 and service.part:
            raise Rejected(f"it has no feed for {country.label}")
        ensure_success(reply)
        return parser.feed(reply.json(), country)

    request = Request(f"/warnings/feeds-{country.slug}", most_reply_bytes=MOST_BYTES)
    return call_service(service, request, read, seconds=seconds)


SOURCE: Source[Country, Feed] = Source(
    "meteoalarm",
    f"Places from GeoNames, CC BY 4.0; {CREDIT}",
    lambda wanted: fetch_feed(wanted.subject),
)
