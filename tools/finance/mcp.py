"""The get_exchange_rate tool."""

import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

from pydantic import Field

from tools.finance import ecb
from tools.finance.ecb import FIRST_DAY, convert
from weathermcp.family import Arguments, Call, ToolError, day_of, scope, tool
from weathermcp.family.datasets import SourcedAnswer

FINANCE = scope(
    "finance",
    "Exchange rates",
    instructions="get_exchange_rate: currencies. Say the rate's date.",
)

FRANKFURT = ZoneInfo("Europe/Berlin")
LONGEST_BREAK_DAYS = 5  # The longest wait for new rates is over Easter, until Tuesday afternoon.


class Conversion(Arguments):
    from_currency: str = Field(max_length=40, description="An ISO 4217 code, such as USD.")
    to_currency: str = Field(max_length=40, description="An ISO 4217 code, such as EUR.")
    amount: float = Field(1, ge=-(10**15), le=10**15, description="In from_currency. Default: 1.")
    date: str | None = Field(
        None, max_length=40, description="YYYY-MM-DD, from 1999-01-04. Default: the latest rate."
    )


class ExchangeRate(SourcedAnswer):
    from_currency: str
    to_currency: str
    amount: float
    rate: float = Field(description="Units of to_currency for one of from_currency.")
    converted: float
    date: datetime.date = Field(description="The day for which the ECB published the rate.")
    cross_rate: bool = Field(description="Whether it was computed from two rates for the euro.")


@tool(
    scope=FINANCE,
    title="Exchange rate",
    examples=[
        {"from_currency": "USD", "to_currency": "JPY", "amount": 250},
        {"from_currency": "EUR", "to_currency": "GBP", "date": "2016-06-25"},
    ],
)
def get_exchange_rate(arguments: Conversion, call: Call) -> ExchangeRate:
    """Converts an amount between two currencies at the European Central Bank's reference rate.

    There is one rate for each working day since 1999. They are not live or bank rates. Tell the
    user the rate's date, which can be before the day that they asked about.
    """
    today = datetime.datetime.now(FRANKFURT).date()
    asked = _asked_day(arguments.date, today)
    table, source = ecb.table_with(asked, today, call)
    if (day := table.latest_day(asked)) is None:
        raise ToolError(f"The ECB has no rates before {_in_words(min(table.days))}.")
    per_euro = table.per_euro(day)
    base, quote = (
        code.strip().upper() for code in (arguments.from_currency, arguments.to_currency)
    )
    for name, code in (("from_currency", base), ("to_currency", quote)):
        if code not in per_euro:
            raise ToolError(
                f"Unknown {name}. Give one of the ISO codes that the ECB quoted on "
                f"{_in_words(day)}: {', '.join(sorted(per_euro))}."
            )
    amount = Decimal(str(arguments.amount))
    rate, converted, to_the_cent = convert(amount, per_euro[base], per_euro[quote])
    money = f"{to_the_cent:,f}" if abs(converted) >= 1 else _plain(converted)
    is_cross_rate = "EUR" not in (base, quote) and base != quote
    sentences = [
        ("" if amount == 1 else f"{_plain(amount)} {base} = {money} {quote}, at ")
        + f"1 {base} = {_plain(rate)} {quote}, by the ECB's reference rates of {_in_words(day)}.",
        _why_that_day(day, asked, has_later=max(table.days) > asked),
        "This is a cross rate, computed from the two rates for the euro." if is_cross_rate else "",
        "It is computed as the inverse of the ECB's rate." if base != quote == "EUR" else "",
        "It is for information, and a bank's rate will differ.",
    ]
    return ExchangeRate(
        summary=" ".join(filter(None, sentences)),
        source=source,
        from_currency=base,
        to_currency=quote,
        amount=arguments.amount,
        rate=float(rate),
        converted=float(converted),
        date=day,
        cross_rate=is_cross_rate,
    )


def _asked_day(text: str | None, today: datetime.date) -> datetime.date:
    if text is None or text.strip().lower() in ("latest", "now"):
        return today
    try:
        day = day_of(text, today)
    except ValueError as error:
        raise ToolError(f"Invalid date. {error}") from None
    if day < FIRST_DAY:
        raise ToolError(f"The ECB's rates begin on {FIRST_DAY}, with the euro. Give a later date.")
    # It can already be tomorrow for a caller east of Frankfurt.
    if day > datetime.datetime.now(ZoneInfo("Pacific/Kiritimati")).date():
        raise ToolError("There is no rate for a future date. Leave date out for the latest rate.")
    return day


def _why_that_day(day: datetime.date, asked: datetime.date, *, has_later: bool) -> str:
    if day == asked:
        return ""
    if has_later:
        return f"None were published on {_in_words(asked)}, so these are the last before it."
    if (days := (asked - day).days) > LONGEST_BREAK_DAYS:
        return f"These are {days:,} days old, as no newer ones could be had."
    return "These are the latest to hand: new ones come at about 16:00 CET on working days."


def _in_words(day: datetime.date) -> str:
    return f"{day:%A} {day.isoformat()}"


def _plain(number: Decimal) -> str:
    return f"{number.normalize():,f}"
