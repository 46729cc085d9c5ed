"""Fetches a country's CAP feed: its list, and then each document that is not stored yet.

One refresh fetches a bounded number of documents, newest first. They are stored one by one, so a
long list is read in full over a few refreshes. Until then the Feed says that it is not whole.
"""

import math
import time
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from hashlib import sha256
from itertools import count, zip_longest
from typing import NamedTuple, TypeVar

import orjson
import structlog

from tools.weather.domain.clock import DAY
from tools.weather.sources.cap import countries, documents, parser
from tools.weather.sources.cap.countries import Country
from tools.weather.sources.cap.documents import Item, Listing, parse_date
from tools.weather.sources.cap.parser import RECENT_SECONDS
from tools.weather.sources.feeds.feed import Feed
from tools.weather.sources.feeds.messages import Json
from tools.weather.sources.registry import Feeds, WarningSource, service_for
from weathermcp.family.datasets import Codec, Dataset, Source, Wanted
from weathermcp.family.upstream import (
    Priority,
    Quota,
    Reply,
    Request,
    Service,
    UpstreamError,
    call_service,
    declare,
    ensure_success,
    run_all,
    seconds_left,
)

T = TypeVar("T")

SECONDS = 60  # For one refresh.
LIST_SECONDS = 45  # The Philippines' list has taken 34.
DOCUMENT_SECONDS = 20
SECONDS_TO_STORE = 4  # What a refresh keeps back, to store what it has read.
MAX_BYTES = 2 * 1024 * 1024  # Of a list or a document.
MAX_BYTES_IN_ALL = 32 * 1024 * 1024  # Of the documents that make one Feed.
MAX_ITEMS = 500
MAX_FETCHES = 120  # Of documents, in one refresh.
FETCHED_AT_ONCE = 4
MAX_FAILED_POLYGONS = 3  # In one refresh.
# Lists keep expired items. Those that are not recent are read only if they are among this many.
ALWAYS_READ = 30
KEPT_SECONDS = RECENT_SECONDS + DAY  # How long a document is stored.
UNDATED_SECONDS = 300  # The same, if its list would not show that it changed.

# Argentina's server can answer with a web page unless it is asked for XML.
HEADERS = {"Accept": "application/rss+xml, application/atom+xml, application/xml, */*;q=0.1"}

log = structlog.get_logger()

# No issuer's limit is known. This lets each default country make a full refresh in one minute.
QUOTA = Quota("cap", "National CAP feeds", {"minute": 1500, "day": 0})

SERVICE = declare(
    Service(
        name="cap",
        title="National CAP feeds",
        url_setting="",
        simulator="tools.weather.sources.cap.simulator.respond",
        probe=None,  # The feeds have no host in common. Each is judged by its own last fetch.
        quota=lambda: QUOTA,
        is_configured=lambda: bool(countries.switched_on()),
        has_many_parts=True,
    )
)


class Document(NamedTuple):
    """One version of a linked document, as the subject of DOCUMENTS."""

    id: str
    label: str
    fetch: Callable[[], Json]


def _unpack(packed: bytes) -> Json:
    try:
        return dict(orjson.loads(zlib.decompress(packed)))
    except (zlib.error, TypeError) as error:
        raise ValueError("it is damaged") from error


DOCUMENTS: Dataset[Document, Json] = Dataset(
    "CAP document",
    "A warning",
    Codec(lambda document: zlib.compress(orjson.dumps(document)), _unpack),
    [Source("cap", "", lambda wanted: wanted.subject.fetch())],
    fresh_for=KEPT_SECONDS,
    usable_for=0,
)
# India's linked polygons can be 500 kB each, and are needed only while their warning holds.
POLYGONS = replace(DOCUMENTS, name="CAP polygons", fresh_for=2 * DAY)


def fetch_feed(wanted: Wanted[Country, Feed]) -> Feed:
    country, service = wanted.subject, service_for(wanted.subject, SERVICE)
    listing = _get(service, country.url, documents.parse_list, LIST_SECONDS, wanted.priority)
    items = _worth_reading(listing, country)
    reader = _Reader(country, wanted.priority)
    read = run_all(reader.message, items[:MAX_ITEMS], at_once=FETCHED_AT_ONCE)
    sent = [message for message in read if message is not None]
    entries, are_readable = parser.parse_messages(sent, country, reader.polygons)
    unread = [item for item, message in zip_longest(items, read) if message is None]
    if missing := sum(map(_is_recent, unread)):
        log.warning("warning feed partly read", country=country.id, unread=missing)
    is_cut = listing.has_more_pages or _has_overflowed(listing, sent, country)
    return Feed(
        country_code=country.id,
        entries=entries,
        is_whole=are_readable and not is_cut and not missing,
        may_be_frozen=_may_be_frozen(listing, sent, country) or _is_overdue(sent, country),
        is_for_land=True,
        credit=country.credit,
    )


def _worth_reading(listing: Listing, country: Country) -> list[Item]:
    """The newest item of each link, newest first."""
    if [item.link for item in listing.items] == [country.url]:
        return []  # Jamaica's quiet list has one item, which links to the list itself.
    by_link: dict[str, Item] = {}
    for item in sorted(listing.items, key=lambda item: -(item.dated or math.inf)):
        by_link.setdefault(item.link, item)
    items = by_link.values()
    return [item for number, item in enumerate(items) if number < ALWAYS_READ or _is_recent(item)]


def _is_recent(item: Item) -> bool:
    return item.dated is None or time.time() - item.dated < RECENT_SECONDS


def _has_overflowed(listing: Listing, sent: list[Json], country: Country) -> bool:
    """Whether a warning that still holds may have dropped off a list of only the latest items.

    Such a list must reach back a day, and for as long as any of its own messages lasts.
    """
    if not 0 < country.window <= len(listing.items):
        return False
    lives = (
        ends - issued
        for message in sent
        for info in message["info"]
        if (ends := parse_date(info.get("expires", "")))
        and (issued := parse_date(message.get("sent", "")))
    )
    since = time.time() - max([DAY, *lives])
    return not any(item.dated and item.dated < since for item in listing.items)


def _may_be_frozen(listing: Listing, sent: list[Json], country: Country) -> bool:
    """Whether nothing in the feed is dated lately.

    Any date counts: India's list has an old date above new items, and New Zealand's may have a new
    date and no item. One that is far in the future is a mistake, and shows nothing.
    """
    dates = [
        *listing.dates,
        *(item.dated for item in listing.items),
        *(parse_date(message.get("sent", "")) for message in sent),
    ]
    return not any(date and abs(time.time() - date) < country.quiet_days * DAY for date in dates)


def _is_overdue(sent: list[Json], country: Country) -> bool:
    """Whether the newest bulletin expired in the last day, and the one that was due has not come.

    A typhoon can stop a feed, and its last bulletin must not then turn into an all-clear.
    """
    if country.gives_ends or not sent or sent[0].get("msgType") == "Cancel":
        return False
    standing = (info for info in sent[0]["info"] if "AllClear" not in info.get("responseType", ()))
    due = (parse_date(info.get("expires", "")) for info in standing)
    return any(date and 0 <= time.time() - date < DAY for date in due)


class _Reader:
    """Reads the documents of one refresh, from the store or else within the refresh's limits."""

    def __init__(self, country: Country, priority: Priority) -> None:
        self._country, self._priority = country, priority
        # With a circuit breaker, a few broken documents would hold all the others back.
        self._service = replace(SERVICE, part=f"/{country.id}/documents", has_breaker=False)
        self._fetches = count(1)
        self._sizes: list[int] = []
        self._failed_polygons = 0

    def message(self, item: Item) -> Json | None:
        if self._country.has_fixed_documents:
            return self._read(DOCUMENTS, item.link, "")
        return self._read(DOCUMENTS, item.link, item.version, is_dated=bool(item.dated))

    def polygons(self, message: Json, link: str) -> list[str]:
        """India blocks an address that asks for many of these, so a few failures end the asking."""
        version = f"{message['identifier']}\n{message.get('sent')}"
        found = self._read(POLYGONS, link, version) or {}
        self._failed_polygons += not found
        return list(found.get("polygon", ()))

    def _read(
        self, store: Dataset[Document, Json], link: str, version: str, *, is_dated: bool = True
    ) -> Json | None:
        url = self._country.own_url(link)
        if url is None or sum(self._sizes) > MAX_BYTES_IN_ALL:
            return None

        fetch = partial(_get, self._service, url, documents.parse_document, priority=self._priority)
        digest = sha256(f"{url}\n{version}".encode()).hexdigest()
        seconds = min(DOCUMENT_SECONDS, seconds_left() - SECONDS_TO_STORE)
        document = Document(digest, self._country.label, lambda: fetch(seconds))
        max_age = store.fresh_seconds() if is_dated else UNDATED_SECONDS
        served = store.stored(document)
        if served is None or served.age > max_age:
            may_fetch = seconds >= 1 and self._failed_polygons < MAX_FAILED_POLYGONS
            if not may_fetch or next(self._fetches) > MAX_FETCHES:
                return None
            try:
                served = store.refresh(document, older_than=max_age)
            except UpstreamError:
                return None
        self._sizes.append(len(orjson.dumps(served.data)))
        return served.data


def _get(
    service: Service, url: str, parse: Callable[[bytes], T], seconds: float, priority: Priority
) -> T:
    """The shared client follows a redirect only within the host that was asked."""

    def read(reply: Reply) -> T:
        ensure_success(reply)
        return parse(reply.body)

    request = Request(url, headers=HEADERS, most_reply_bytes=MAX_BYTES)
    return call_service(service, request, read, seconds=seconds, priority=priority)


WARNING_SOURCE = WarningSource(
    provider="cap",
    credit="Places from GeoNames, CC BY 4.0",  # Each Feed has its issuer's credit.
    service=SERVICE,
    covers=lambda place: countries.country_of(place) is not None,
    how_to_cover=countries.how_to_cover,
    fetch=fetch_feed,
    feeds=Feeds(countries.switched_on, countries.country_of, SECONDS),
)
