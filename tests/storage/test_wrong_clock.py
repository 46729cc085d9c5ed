"""The clock runs a day ahead for a moment, and is corrected."""

from tests.harness.client import Client
from weathermcp.keys import limits
from weathermcp.storage import leases

AHEAD, RIGHT = "2026-12-26T10:00Z", "2026-12-25T10:00Z"


def test_a_keys_windows_reset(http, make_key, clock):
    client = Client(http, make_key(per_minute=2, per_day=100))
    clock(AHEAD)
    client.call("get_weather")
    for minute in range(3):
        clock(f"2026-12-25T10:0{minute}Z")
        limits._usage.clear()  # As another process would see it.
        assert [client.call("get_weather").status_code for _ in range(3)] == [200, 200, 429]


def test_a_clock_that_is_a_little_behind_resets_nothing(http, make_key, clock):
    client = Client(http, make_key(per_minute=2))
    clock("2026-12-25T10:01:00Z")
    assert [client.call("get_weather").status_code for _ in range(2)] == [200] * 2
    clock("2026-12-25T10:00:55Z")
    assert client.call("get_weather").status_code == 429


def test_a_lease_and_a_forecast_from_the_future_do_not_last(mcp, upstreams, clock):
    clock(AHEAD)
    mcp.answer("get_weather", city="London")
    assert leases.take("left behind", 10)
    clock(RIGHT)
    assert leases.take("left behind", 10)
    assert mcp.answer("get_weather", city="London")["source"]["fetched_at"].startswith(RIGHT[:13])
    assert len(upstreams["open_meteo_forecast"].calls) == 2
