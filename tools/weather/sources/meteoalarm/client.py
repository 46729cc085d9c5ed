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
    call_service,
    declare,
    ensure_success,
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
        probe=lambda: fetch_feed(COUNTRIES["MT"], is_a_probe=True),  # The smallest.
        quota=lambda: QUOTA,
    )
)


def fetch_feed(country: Country, *, is_a_probe: bool = False) -> Feed:
    def read(reply: Reply) -> Feed:
        if reply.status == 404 and not is_a_probe:
            raise Rejected(f"it has no feed for {country.label}")
        ensure_success(reply)
        return parser.feed(reply.json(), country)

    request = Request(f"/warnings/feeds-{country.slug}", most_reply_bytes=MOST_BYTES)
    # One country's feed can be slow or broken alone.
    return call_service(replace(SERVICE, part=f"/{country.id}"), request, read, seconds=SECONDS)


SOURCE: Source[Country, Feed] = Source(
    "meteoalarm",
    f"Places from GeoNames, CC BY 4.0; {CREDIT}",
    lambda wanted: fetch_feed(wanted.subject),
)
