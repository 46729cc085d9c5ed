"""The ECB's reference rates by day, and the arithmetic on them."""

from datetime import date
from decimal import ROUND_HALF_UP, Decimal, localcontext
from io import BytesIO
from typing import NamedTuple, Self

from defusedxml.ElementTree import ParseError, iterparse
from pydantic import BaseModel

FIRST_DAY = date(1999, 1, 4)
DIGITS = 8  # Significant ones. The ECB's own figures have five or six.
LEAST_DECIMALS = 6  # Of an amount, so that a caller who rounds it again gets the same cent.

_CUBE = "{http://www.ecb.int/vocabulary/2002-08-01/eurofxref}Cube"


class Converted(NamedTuple):
    rate: Decimal
    amount: Decimal
    to_the_cent: Decimal


class RateTable(BaseModel):
    """A day is one text, its rates in the order of `currencies`, so that decades are read fast."""

    currencies: list[str]
    days: dict[date, str]

    @classmethod
    def from_xml(cls, xml: bytes) -> Self:
        """Raises ValueError, or ArithmeticError for a rate that is no number."""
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
    """Each figure is rounded once, from the exact one."""
    with localcontext(prec=40, rounding=ROUND_HALF_UP):
        rate, exact = to_per_euro / from_per_euro, amount * to_per_euro / from_per_euro
        precise = round(exact, max(LEAST_DECIMALS, _decimals(exact)))
        return Converted(round(rate, _decimals(rate)), precise, round(exact, 2))


def _decimals(value: Decimal) -> int:
    return DIGITS - 1 - value.adjusted() if value else 0


def _is_quoted(code: str, rate: str) -> bool:
    is_a_code = len(code) == 3 and code.isascii() and code.isalpha()
    return is_a_code and rate != "N/A" and 0 < Decimal(rate) < 10**12
