from datetime import UTC, datetime

import pytest

from tests.harness.needs import facts
from weathermcp.health.tasks import check_health
from weathermcp.history.models import Record
from weathermcp.simulation import Response

RATES = {
    "2026-12-28": {"USD": "1.25", "JPY": "160", "GBP": "0.8"},
    "2026-12-24": {"USD": "1.1", "JPY": "165", "GBP": "0.9"},
    "2022-03-02": {"USD": "1.11"},
    "2022-03-01": {"USD": "1.12", "RUB": "117.201"},
    "1999-01-04": {"USD": "1.1789", "TRL": "372274"},
}


def xml(days):
    cubes = "".join(
        f"<Cube time='{day}'>"
        + "".join(f"<Cube currency='{code}' rate='{rate}'/>" for code, rate in RATES[day].items())
        + "</Cube>"
        for day in days
    )
    namespace = "http://www.ecb.int/vocabulary/2002-08-01/eurofxref"
    return f"<Envelope xmlns='{namespace}'><Cube>{cubes}</Cube></Envelope>".encode()


@pytest.fixture
def ecb(upstreams, clock):
    clock("2026-12-28T16:00Z")
    counts = {"/eurofxref-daily.xml": 1, "/eurofxref-hist-90d.xml": 2, "/eurofxref-hist.xml": 5}
    upstreams["ecb"].handler = lambda call: Response(xml(list(RATES)[: counts[call.path]]))
    return upstreams["ecb"]


@pytest.fixture
def mcp(client_with):
    return client_with("finance")


def rate(mcp, pair, **more):
    base, quote = pair.split("/")
    return mcp.answer("get_exchange_rate", from_currency=base, to_currency=quote, **more)


def refusal(mcp, pair, **more):
    base, quote = pair.split("/")
    return mcp.refusal("get_exchange_rate", from_currency=base, to_currency=quote, **more)


@pytest.mark.once
@pytest.mark.parametrize(
    ("pair", "amount", "date", "expected", "words"),
    [
        ("EUR/USD", 3, "2026-12-24", (1.1, 3.3, False), "3 EUR = 3.30 USD"),
        (" usd / Eur", 100, None, (0.8, 80, False), "inverse"),
        ("USD/JPY", 2.5, None, (128, 320, True), "cross rate"),
        ("JPY/GBP", 1, None, (0.005, 0.005, True), "1 JPY = 0.005 GBP"),
        ("USD/EUR", 11000.0054, "2026-12-24", (0.90909091, 10000.004909, False), "= 10,000.00 EUR"),
        ("USD/USD", -7, None, (1, -7, False), "-7 USD = -7.00 USD"),
        ("EUR/USD", 0, None, (1.25, 0, False), "0 EUR = 0 USD"),
        ("EUR/TRL", 1e15, "1999-01-04", (372274, 3.72274e20, False), "Monday 1999-01-04"),
    ],
)
def test_conversions(mcp, ecb, pair, amount, date, expected, words):
    answer = rate(mcp, pair, amount=amount, date=date)
    assert (answer["rate"], answer["converted"], answer["cross_rate"]) == expected
    assert words in answer["summary"]
    assert ("cross rate" in answer["summary"]) == answer["cross_rate"]


@pytest.mark.once
@pytest.mark.parametrize(
    "date", ["2026-12-25", "2026/12/26", "yesterday", "27 Dec 2026", "2026-12-27T23:30:00-05:00"]
)
def test_a_holiday_or_a_weekend_gets_the_last_rate_before_it_and_its_date(mcp, ecb, date):
    answer = rate(mcp, "EUR/USD", date=date)
    assert (answer["date"], answer["rate"]) == ("2026-12-24", 1.1)
    assert "Thursday 2026-12-24" in answer["summary"]
    assert "None were published" in answer["summary"]


@pytest.mark.once
def test_before_the_days_rates_are_out_it_does_not_say_that_there_are_none(mcp, ecb, clock):
    clock("2026-12-29T08:00Z")
    answer = rate(mcp, "EUR/USD", date="today")
    assert answer["date"] == "2026-12-28"
    assert "16:00 CET" in answer["summary"]
    assert "None were published" not in answer["summary"]


@pytest.mark.once
def test_a_currency_that_was_dropped_never_gets_an_older_days_rate(mcp, ecb):
    assert rate(mcp, "EUR/RUB", date="2022-03-01")["rate"] == 117.201
    assert refusal(mcp, "EUR/RUB", date="2022-03-02").endswith("Wednesday 2022-03-02: EUR, USD.")


@pytest.mark.once
@pytest.mark.parametrize(
    ("pair", "more", "words"),
    [
        (
            "<b>$/EUR",
            {},
            "Unknown from_currency. Give one of the ISO codes",
        ),
        ("EUR/BTC", {}, "EUR, GBP, JPY, USD."),
        ("EUR/USD", {"date": "1999-01-03"}, "begin on 1999-01-04"),
        ("EUR/USD", {"date": "2026-12-30"}, "future"),
        ("EUR/USD", {"date": "01/02/2026"}, "year first"),
        ("EUR/USD", {"date": "2026-02-30"}, "real date"),
        ("EUR/USD", {"amount": "1,000"}, "Invalid amount"),
    ],
)
def test_what_cannot_be_answered_says_why(mcp, ecb, pair, more, words):
    text = refusal(mcp, pair, **more)
    assert words in text
    assert "<b>" not in text


def test_each_file_is_fetched_once_and_only_when_it_is_needed(mcp, ecb):
    for date in (None, "today", "2026-12-24", "2026-12-26", "2022-03-01", "1999-01-04"):
        rate(mcp, "EUR/USD", date=date)
    files = [call.path.removeprefix("/eurofxref-") for call in ecb.calls]
    assert files == ["daily.xml", "hist-90d.xml", "hist.xml"]


@pytest.mark.parametrize("fault", ["error", "html", "half"])
def test_in_an_outage_the_kept_rate_is_labelled_stale(mcp, ecb, clock, fault):
    rate(mcp, "EUR/USD")
    clock("2026-12-29T18:00Z")
    ecb.fault = fault
    answer = rate(mcp, "EUR/USD")
    assert (answer["date"], answer["source"]["stale"]) == ("2026-12-28", True)
    assert answer["summary"].startswith("Stale: this data is 1 day old")
    record = Record.objects.latest("time")
    assert (record.cache, record.provider, record.answer) == ("stale", "ecb", answer["summary"])
    assert "unavailable right now" in refusal(mcp, "EUR/USD", date="2022-03-01")


@pytest.mark.once
def test_the_recorded_file_is_read_and_its_age_is_told(mcp, ecb):
    ecb.script = [Response((facts() / "captures/ecb/daily.xml").read_bytes())]
    answer = rate(mcp, "GBP/USD", amount=100)
    # 1.1790 / 0.88180
    assert (answer["date"], answer["rate"], answer["converted"]) == (
        "2018-06-11",
        1.3370379,
        133.703788,
    )
    assert "days old" in answer["summary"]


@pytest.mark.once
def test_the_simulator_keeps_the_ecbs_calendar(mcp, clock):
    clock(datetime(2026, 4, 7, 10, tzinfo=UTC).isoformat())  # The morning after Easter Monday.
    assert rate(mcp, "EUR/CHF")["date"] == "2026-04-02"
    clock("2026-01-15T10:00Z")  # The 90-day file has New Year, and is far smaller than the history.
    assert rate(mcp, "EUR/CHF", date="2026-01-01")["date"] == "2025-12-31"


def test_the_ecb_is_checked_only_once_a_rate_has_been_asked_for(mcp, http, ecb):
    def checks():
        check_health()
        return http.get("/health", headers={"Accept": "application/json"}).json()["checks"]

    assert "ecb" not in checks()
    assert not ecb.calls
    rate(mcp, "EUR/USD")
    assert checks()["ecb"]["status"] == "ok"
