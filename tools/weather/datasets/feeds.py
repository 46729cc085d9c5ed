"""Keeps one parsed copy of each country's MeteoAlarm feed, and renews it while people ask.

MeteoAlarm's terms allow a delay of five minutes on average and ten at most, so an older copy is
never served. A feed takes longer than a call may, so callers fetch it by an errand.
"""

import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from tools.weather.datasets import codec
from tools.weather.sources.meteoalarm import client as meteoalarm
from tools.weather.sources.meteoalarm.countries import COUNTRIES, Country
from tools.weather.sources.meteoalarm.feed import Feed
from weathermcp.core.deadline import Deadline
from weathermcp.datasets import cache, errands, table
from weathermcp.datasets.cache import Served
from weathermcp.datasets.declarations import Dataset, Encoded
from weathermcp.family import Call, Unavailable
from weathermcp.family.datasets import Wanted
from weathermcp.family.upstream import UpstreamError, failing_parts, health_check, run_all
from weathermcp.storage import availability, counters, leases
from weathermcp.storage.memory import Memory
from weathermcp.storage.models import Counter
from weathermcp.upstream import single_flight

FRESH_SECONDS = 300
CALLER_RENEWS_AFTER = 210  # Which leaves time for a slow fetch.
WORKER_RENEWS_AFTER = 120
TICK_SECONDS = 60
REST_SECONDS = 30  # After a failure. A feed that cannot be read is still a large download.
IN_DEMAND_SECONDS = 30 * 60  # After the last question.


@dataclass(frozen=True, eq=False)
class FeedDataset(Dataset[Country, Feed]):
    def encode(self, data: Feed) -> bytes:
        return codec.encode(data)

    def decode(self, encoded: bytes) -> Feed:
        return codec.decode(Feed, encoded)


FEEDS = FeedDataset(
    "warning feed",
    "The list of weather alerts",
    [meteoalarm.SOURCE],
    fresh_seconds=lambda: FRESH_SECONDS,
    usable_seconds=lambda: 0,
)

# The number of countries bounds it. A copy that was pushed out would only be parsed again.
in_memory: Memory[str, Served[Feed]] = Memory("feeds", megabytes=1, size_of=lambda _: 0)


def get(country: Country, call: Call) -> Served[Feed]:
    """Raises Unavailable if the feed fails, or does not come within the call's deadline."""
    asked_at, served = time.time(), None
    try:
        served = in_hand(country) or errands.start(order(country)).result()
    except UpstreamError as error:
        raise cache.unavailable(FEEDS, error) from None
    except TimeoutError:
        raise Unavailable(
            f"The warnings for {country.label} are still being fetched, which can take half a "
            "minute. This is not an all-clear. Try again in 15 s."
        ) from None
    finally:
        call.note_cache("hit" if served and served.encoded.fetched_at <= asked_at else "miss")
    return served


def in_hand(country: Country) -> Served[Feed] | None:
    """It never waits. A copy that will soon be too old is renewed meanwhile."""
    served = in_memory.get(country.id)
    if served is None or not served.encoded.is_younger_than(FRESH_SECONDS):
        return None
    if not served.encoded.is_younger_than(CALLER_RENEWS_AFTER):
        errands.start_if_welcome(order(country, CALLER_RENEWS_AFTER))
    return served


def order(country: Country, younger_than: float = FRESH_SECONDS) -> errands.Order[Served[Feed]]:
    def work() -> Served[Feed]:
        try:
            _note_demand(country)
            return _keep(country, _stored_or_fetched(country, younger_than))
        except UpstreamError as error:
            raise cache.unavailable(FEEDS, error) from None

    def stored() -> Served[Feed] | None:
        _note_demand(country)
        encoded = _stored(country, younger_than)
        return encoded and _keep(country, encoded)

    name, service = FEEDS.lease_name(country), meteoalarm.service_of(country)
    return errands.Order(name, name, service, meteoalarm.SECONDS, work, stored, REST_SECONDS)


@health_check("warning_feeds", "MeteoAlarm's countries")
def failing_feeds() -> str | None:
    reasons = failing_parts(meteoalarm.SERVICE).items()
    return "; ".join(f"{COUNTRIES[part[1:]].label}: {reason}" for part, reason in reasons) or None


def refresh_those_in_demand() -> None:
    countries = {_demand(country).name: country for country in COUNTRIES.values()}
    asked = Counter.objects.filter(name__in=countries, starts__gt=time.time() - IN_DEMAND_SECONDS)
    run_all(_refresh, [countries[counter.name] for counter in asked])


def _refresh(country: Country) -> None:
    # The client has logged a failure, and told the health checks.
    with suppress(UpstreamError), Deadline.after(meteoalarm.SECONDS):
        _stored_or_fetched(country, WORKER_RENEWS_AFTER)


def _demand(country: Country) -> counters.Window:
    """A counter holds only its latest minute, and so tells when the feed was last wanted."""
    return counters.window(leases.in_this_mode(f"feed:{country.id}"), "minute", time.time())


def _note_demand(country: Country) -> None:
    availability.if_possible(lambda: counters.add({_demand(country): 1}))


def _keep(country: Country, encoded: Encoded) -> Served[Feed]:
    served = Served(FEEDS, encoded)
    served.data.prepare()
    in_memory.put(country.id, served)
    return served


def _stored(country: Country, younger_than: float) -> Encoded | None:
    return availability.either(
        lambda: table.read(FEEDS, country, younger_than=younger_than), otherwise=lambda: None
    )


def _stored_or_fetched(country: Country, younger_than: float) -> Encoded:
    def fetch() -> Encoded:
        feed = meteoalarm.SOURCE.fetch(Wanted(country))
        return table.write(FEEDS, meteoalarm.SOURCE, {country: feed})[country]

    stored = partial(_stored, country, younger_than)
    return stored() or single_flight.once(FEEDS.lease_name(country), stored=stored, fetch=fetch)
