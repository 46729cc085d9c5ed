"""The ECB's three files of rates: the latest day, the last 90 days, and all since 1999."""

from datetime import date

from tools.finance.rates import RateTable
from weathermcp.family import Call, url_setting
from weathermcp.family.datasets import CachedDataset, DataKey, Fetched, Source, Wanted
from weathermcp.family.upstream import (
    Reply,
    Request,
    Service,
    call_service,
    declare,
    ensure_success,
)

DAY = 86_400
RECENT_DAYS = 80  # Which leaves the day before a holiday inside the file of 90.
MAX_FILE_BYTES = 32 * 2**20  # The whole history has some 8 MB, and grows.

URL = url_setting("ECB_URL", "https://www.ecb.europa.eu/stats/eurofxref")

SERVICE = declare(
    Service(
        name="ecb",
        title="European Central Bank",
        serves=("exchange rates",),
        url_setting=URL.name,
        simulator="tools.finance.simulator.respond",
        probe=lambda: _download("daily"),
        watched_once_used=True,  # It needs no key, so nothing else says whether it is wanted.
    )
)


def _download(file: str) -> RateTable:
    request = Request(f"/eurofxref-{file}.xml", most_reply_bytes=MAX_FILE_BYTES)
    return call_service(SERVICE, request, _read)


def _read(reply: Reply) -> RateTable:
    ensure_success(reply)
    return RateTable.from_xml(reply.body)


def _fetch(wanted: Wanted[DataKey, RateTable]) -> RateTable:
    return _download(wanted.subject)


SOURCES = [Source("ecb", "European Central Bank, euro foreign exchange reference rates", _fetch)]
RECENT = CachedDataset(
    "recent exchange rates",
    "The exchange rate",
    RateTable,
    SOURCES,
    fresh_seconds=900,
    usable_seconds=7 * DAY,
)
# It is asked only for days before the recent ones, which a copy of this age still has.
HISTORY = CachedDataset(
    "past exchange rates",
    "The exchange rate",
    RateTable,
    SOURCES,
    fresh_seconds=30 * DAY,
    usable_seconds=70 * DAY,
)


def table_with(day: date, today: date, call: Call) -> Fetched[RateTable]:
    """The smallest file that has the day's rates, or the last before it."""
    if (today - day).days <= RECENT_DAYS:
        recent = RECENT.get("daily" if day >= today else "hist-90d", call)
        if recent.data.latest_day(day):
            return recent
    return HISTORY.get("hist", call)
