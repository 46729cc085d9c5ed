"""The ECB's reference rates: fetches, parses and caches them, and converts amounts by them.

The ECB has three files: the latest day, the last 90 days, and all days since 1999.
"""

from datetime import date
from decimal import ROUND_HALF_UP, Decimal, localcontext
from io import BytesIO
from typing import NamedTuple, Self

from defusedxml.ElementTree import ParseError, iterparse
from pydantic import BaseModel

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

FIRST_DAY = date(1999, 1, 4)
DIGITS = 8  # The significant digits of a result. The ECB's own figures have five or six.
# An amount has at least this many, so that a caller who rounds it again gets the same cent.
MIN_DECIMALS = 6

DAY = 86_400
# Days up to this old are read from the 90-day file, which then also has the day before a holiday.
RECENT_DAYS = 80
MAX_FILE_BYTES = 32 * 2**20  # The whole history has some 8 MB, and grows.
_CUBE = "{http://www.ecb.int/vocabulary/2002-08-01/eurofxref}Cube"


URL = url_setting("ECB_URL", "https://www.ecb.europa.eu/stats/eurofxref")


class Converted(NamedTuple):
    rate: Decimal
    amount: Decimal
    to_the_cent: Decimal


class RateTable(BaseModel):
    """Rates by day. A day's are one string, in the order of `currencies`, which loads faster."""

    currencies: list[str]
    days: dict[date, str]

    @classmethod
    def from_xml(cls, xml: bytes) -> Self:
        """Parse one of the ECB's files. Raises ValueError, or ArithmeticError for a bad number."""
        currencies: dict[str, None] = {}
        days = {}
        try:
            for _, cube in iterparse(BytesIO(xml)):
                if cube.tag == _CUBE and "time" in cube.attrib:
                    rates = {each.attrib["currency"]: each.attrib["rate"] for each in cube}
                    rates = {code: rate for code, rate in rates.items() if _is_quoted(code, rate)}
                    currencies |= dict.fromkeys(rates)
                    days[cube.attrib["time"]] = ",".join(rates.get(code, "") for code in currencies)
                    cube.clear()
        except ParseError as error:
            raise ValueError("not XML") from error
        if not currencies:
            raise ValueError("no rates")
        return cls.model_validate({"currencies": list(currencies), "days": days})

    def latest_day(self, up_to: date) -> date | None:
        return max((day for day in self.days if day <= up_to), default=None)

    def per_euro(self, day: date) -> dict[str, Decimal]:
        rates = zip(self.currencies, self.days[day].split(","), strict=False)
        return {"EUR": Decimal(1)} | {code: Decimal(rate) for code, rate in rates if rate}


def convert(amount: Decimal, from_per_euro: Decimal, to_per_euro: Decimal) -> Converted:
    """Convert an amount by two rates for the euro. Each result is rounded only once."""
    with localcontext(prec=40, rounding=ROUND_HALF_UP):
        rate, exact = to_per_euro / from_per_euro, amount * to_per_euro / from_per_euro
        precise = round(exact, max(MIN_DECIMALS, _decimals(exact)))
        return Converted(round(rate, _decimals(rate)), precise, round(exact, 2))


def _decimals(value: Decimal) -> int:
    return DIGITS - 1 - value.adjusted() if value else 0


def _is_quoted(code: str, rate: str) -> bool:
    is_a_code = len(code) == 3 and code.isascii() and code.isalpha()
    return is_a_code and rate != "N/A" and 0 < Decimal(rate) < 10**12


SERVICE = declare(
    Service(
        name="ecb",
        title="European Central Bank",
        serves=("exchange rates",),
        url_setting=URL.name,
        simulator="tools.finance.simulator.respond",
        probe=lambda: _download("daily"),
        # It needs no key, so only a first call shows that this server uses it.
        watched_once_used=True,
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
# This is read only for days older than RECENT_DAYS, which a copy of 70 days ago still has.
HISTORY = CachedDataset(
    "past exchange rates",
    "The exchange rate",
    RateTable,
    SOURCES,
    fresh_seconds=30 * DAY,
    usable_seconds=70 * DAY,
)


def table_with(day: date, today: date, call: Call) -> Fetched[RateTable]:
    """Fetch the smallest file that has the day's rates, or those of the last day before it."""
    if (today - day).days <= RECENT_DAYS:
        recent = RECENT.get("daily" if day >= today else "hist-90d", call)
        if recent.data.latest_day(day):
            return recent
    return HISTORY.get("hist", call)
