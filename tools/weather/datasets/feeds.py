"""Serves each country's MeteoAlarm feed, and keeps it fresh while people ask for it.

A feed can take longer to download than a call may last, so it is always fetched in the background.
"""

import time
from contextlib import suppress

from tools.weather.datasets.catalogue import FEEDS
from tools.weather.sources.meteoalarm import client as meteoalarm
from tools.weather.sources.meteoalarm.countries import COUNTRIES, Country
from tools.weather.sources.meteoalarm.feed import Feed
from weathermcp.family import Call, Unavailable
from weathermcp.family.datasets import BackgroundFetch, Served
from weathermcp.family.upstream import UpstreamError, failing_parts, health_check, run_all

CALLER_RENEWS_AFTER = 210  # Seconds. A slow fetch still ends before the feed's 300 are over.
WORKER_RENEWS_AFTER = 120
RENEWED_AT_ONCE = 3  # By the worker. A large feed takes some 20 MB while it is being stored.
TICK_SECONDS = 60
IN_DEMAND_SECONDS = 30 * 60  # How long the worker renews a feed after the last question.


def get(country: Country, call: Call) -> Served[Feed]:
    """Raises Unavailable if the feed fails, or does not come within the call's deadline."""
    asked_at, served = time.time(), None
    try:
        served = (
            peek(country)
            or FEEDS.get_in_background(country, meteoalarm.service_of(country)).result()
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


def peek(country: Country) -> Served[Feed] | None:
    """The feed if it is fresh and in memory. One that will soon expire is renewed meanwhile."""
    served = FEEDS.peek(country)
    if served and served.age > CALLER_RENEWS_AFTER:
        prefetch(country, CALLER_RENEWS_AFTER)
    return served


def prefetch(
    country: Country, older_than: float | None = None
) -> BackgroundFetch[Served[Feed]] | None:
    return FEEDS.prefetch(country, meteoalarm.service_of(country), older_than=older_than)


def refresh_those_in_demand() -> None:
    countries = FEEDS.in_demand(COUNTRIES.values(), IN_DEMAND_SECONDS)
    run_all(_refresh, countries, at_once=RENEWED_AT_ONCE)


def _refresh(country: Country) -> None:
    with suppress(UpstreamError):  # The failure is logged, and shows in the health checks.
        FEEDS.refresh(country, older_than=WORKER_RENEWS_AFTER)


@health_check("warning_feeds", "MeteoAlarm's countries")
def failing_feeds() -> str | None:
    reasons = failing_parts(meteoalarm.SERVICE).items()
    return "; ".join(f"{COUNTRIES[part[1:]].label}: {reason}" for part, reason in reasons) or None
