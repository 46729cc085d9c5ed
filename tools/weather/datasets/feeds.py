"""Serves each country's feed of warnings, and keeps it fresh while people ask for it.

A feed can take longer to download than a call may last, so it is always fetched in the background.
"""

import time
from contextlib import suppress
from dataclasses import replace

from tools.weather.datasets import codec
from tools.weather.datasets.catalogue import OWNER
from tools.weather.sources.feeds.feed import Feed
from tools.weather.sources.registry import Country, WarningSource, service_for, warning_sources
from weathermcp.family import Call, Unavailable
from weathermcp.family.datasets import BackgroundFetch, Codec, Dataset, Served, Source, Wanted
from weathermcp.family.upstream import (
    Service,
    UpstreamError,
    failing_parts,
    health_check,
    note_part,
    run_all,
)

CALLER_RENEWS_AFTER = 210  # Seconds. A slow fetch still ends before the feed's 300 are over.
WORKER_RENEWS_AFTER = 120
RENEWED_AT_ONCE = 3  # By the worker. A large feed takes some 20 MB while it is being stored.
TICK_SECONDS = 60
IN_DEMAND_SECONDS = 30 * 60  # How long the worker renews a feed after the last question.


def _noting_gaps(source: WarningSource) -> Source[Country, Feed]:
    """Have each fetch note a feed that came incomplete or looks frozen, for the health check."""
    plain: Source[Country, Feed] = source.as_source()

    def fetch(wanted: Wanted[Country, Feed]) -> Feed:
        feed = plain.fetch(wanted)
        gap = "" if feed.is_whole else "some of its warnings could not be read"
        gap = "it may have stopped being updated" if feed.may_be_frozen else gap
        note_part(service_for(wanted.subject, _contents_of(source.service)), gap)
        return feed

    return replace(plain, fetch=fetch)


def _contents_of(service: Service) -> Service:
    """Name a feed's contents apart from its service, which is not failing and needs no probe."""
    return replace(service, name="feed_contents")


FEEDS: Dataset[Country, Feed] = Dataset(
    "warning feed",
    "The list of weather alerts",
    Codec(codec.encode_feed, codec.decode_feed),
    [_noting_gaps(source) for source in warning_sources() if source.feeds],
    fresh_for=300,  # MeteoAlarm's terms allow a delay of five minutes on average.
    usable_for=0,
    has_failover=False,
    prepare=Feed.prepare,
    timeout=max(source.feeds.seconds for source in warning_sources() if source.feeds),
    retry_after=30,  # A feed that cannot be read is still a large download.
    tracks_demand=True,
    owner=OWNER,
)


def get(country: Country, service: Service, call: Call) -> Served[Feed]:
    """Raises Unavailable if the feed fails, or does not come within the call's deadline."""
    asked_at, served = time.time(), None
    try:
        served = (
            peek(country, service)
            or FEEDS.get_in_background(country, service_for(country, service)).result()
        )
    except UpstreamError as error:
        raise FEEDS.unavailable(error) from None
    except TimeoutError:
        raise Unavailable(
            f"The warnings for {country.label} are still being fetched, which can take half a "
            "minute. This is not an all-clear. Try again in 15 s."
        ) from None
    finally:
        call.note_cache("hit" if served and served.encoded.fetched_at <= asked_at else "miss")
    return served


def peek(country: Country, service: Service) -> Served[Feed] | None:
    """The feed if it is fresh and in memory. One that will soon expire is renewed meanwhile."""
    served = FEEDS.peek(country)
    if served and served.age > CALLER_RENEWS_AFTER:
        prefetch(country, service, CALLER_RENEWS_AFTER)
    return served


def prefetch(
    country: Country, service: Service, older_than: float | None = None
) -> BackgroundFetch[Served[Feed]] | None:
    return FEEDS.prefetch(country, service_for(country, service), older_than=older_than)


def refresh_those_in_demand() -> None:
    countries = (country for country, _ in _every_feed().values())
    run_all(_refresh, FEEDS.in_demand(countries, IN_DEMAND_SECONDS), at_once=RENEWED_AT_ONCE)


def _refresh(country: Country) -> None:
    with suppress(UpstreamError):  # The failure is logged, and shows in the health checks.
        FEEDS.refresh(country, older_than=WORKER_RENEWS_AFTER)


@health_check("warning_feeds", "Countries' warning feeds")
def failing_feeds() -> str | None:
    feeds = _every_feed().values()
    reasons = {
        service: failing_parts(_contents_of(service)) | failing_parts(service)
        for service in {service for _, service in feeds}
    }
    failures = (
        f"{country.label}: {reason}"
        for country, service in feeds
        if (reason := reasons[service].get(f"/{country.id}"))
    )
    return "; ".join(sorted(failures)) or None


def _every_feed() -> dict[str, tuple[Country, Service]]:
    """Each country that has a feed, by its code, with the service of the first source of it."""
    return {
        country.id: (country, source.service)
        for source in reversed(warning_sources())
        if source.feeds
        for country in source.feeds.countries().values()
    }
