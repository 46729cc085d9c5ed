"""Simulates the ECB's files, with made-up rates on the ECB's own calendar."""

import math
from datetime import date, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from dateutil.easter import easter

from tools.finance.ecb import FIRST_DAY
from weathermcp.family.simulation import Incoming, Response

# The made-up rates swing around these round figures.
PER_EURO = {
    **{"USD": 1.15, "JPY": 160, "CZK": 25, "DKK": 7.5, "GBP": 0.85, "HUF": 380, "PLN": 4.3},
    **{"RON": 5, "SEK": 11, "CHF": 1, "ISK": 145, "NOK": 11.5, "TRY": 50, "AUD": 1.7, "BRL": 6},
    **{"CAD": 1.5, "CNY": 8, "HKD": 9, "IDR": 18_000, "ILS": 4, "INR": 100, "KRW": 1600},
    **{"MXN": 21, "MYR": 4.8, "NZD": 1.9, "PHP": 65, "SGD": 1.5, "THB": 38, "ZAR": 20},
    **{"BGN": 2, "RUB": 70},
}
LAST_QUOTED = {"BGN": date(2025, 12, 31), "RUB": date(2022, 3, 1)}
DAYS_IN = {"/eurofxref-daily.xml": 0, "/eurofxref-hist-90d.xml": 90, "/eurofxref-hist.xml": 40_000}


def respond(call: Incoming) -> Response:
    if call.path not in DAYS_IN:
        return Response(b"<html>Not found</html>", 404)
    # A day's rates come out at 16:00.
    latest = (datetime.now(ZoneInfo("Europe/Berlin")) - timedelta(hours=16)).date()
    while not _is_a_working_day(latest):
        latest -= timedelta(days=1)
    return Response(_file(latest, DAYS_IN[call.path]), headers={"Content-Type": "text/xml"})


@lru_cache(3)
def _file(latest: date, days_before: int) -> bytes:
    count = min(days_before, (latest - FIRST_DAY).days) + 1
    days = filter(_is_a_working_day, (latest - timedelta(days=ago) for ago in range(count)))
    return (
        '<?xml version="1.0" encoding="UTF-8"?>'
        '<gesmes:Envelope xmlns:gesmes="http://www.gesmes.org/xml/2002-08-01" '
        'xmlns="http://www.ecb.int/vocabulary/2002-08-01/eurofxref">'
        f"<Cube>{''.join(map(_cube, days))}</Cube></gesmes:Envelope>"
    ).encode()


def _cube(day: date) -> str:
    rates = (
        f'<Cube currency="{code}" rate="{usual * _swing(day, number):.5g}"/>'
        for number, (code, usual) in enumerate(PER_EURO.items())
        if day <= LAST_QUOTED.get(code, day)
    )
    return f'<Cube time="{day}">{"".join(rates)}</Cube>'


def _swing(day: date, number: int) -> float:
    return 1 + 0.05 * math.sin(day.toordinal() / 40 + number)


def _is_a_working_day(day: date) -> bool:
    is_fixed_holiday = (day.month, day.day) in ((1, 1), (5, 1), (12, 25), (12, 26))
    is_easter = (day - easter(day.year)).days in (-2, 1)
    return day.weekday() < 5 and not is_fixed_holiday and not is_easter
