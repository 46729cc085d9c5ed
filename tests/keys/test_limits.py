"""A key's limits of calls a minute and a day."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness.client import Client, message
from weathermcp.keys.models import ApiKey
from weathermcp.storage.counters import window
from weathermcp.storage.models import Counter

SOURCES = {"uri": "weather://sources"}


def test_limits_count_calls_reads_and_prompts_but_leave_listing_open(http, make_key, clock):
    clock("2026-12-25T10:00:15Z")
    mcp = Client(http, make_key(per_minute=3, per_day=4))
    assert mcp.call("get_weather").status_code == 200
    assert mcp.rpc("resources/read", SOURCES).status_code == 200
    assert mcp.rpc("prompts/get", {"name": "trip_plan"}).status_code == 200
    over = mcp.call("get_weather")
    assert over.status_code == 429
    assert 30 <= int(over.headers["Retry-After"]) <= 45
    assert [mcp.rpc(method).status_code for method in ("initialize", "tools/list")] == [200, 200]

    clock("2026-12-25T23:00:00Z")
    assert mcp.call("get_weather").status_code == 200
    over = mcp.call("get_weather")
    assert "4 calls a day" in over.json()["error"]["message"]
    assert 3580 <= int(over.headers["Retry-After"]) <= 3600
    clock("2026-12-26T00:00:01Z")
    assert mcp.call("get_weather").status_code == 200


def test_each_item_of_a_batch_is_charged(http, make_key, clock):
    clock("2026-12-25T10:00:00Z")
    mcp = Client(http, make_key(per_minute=2))
    batch = [message("resources/read", SOURCES) for _ in range(3)]
    assert ["result" in each for each in mcp.post(batch).json()] == [True, True, False]
    assert mcp.post(batch).status_code == 429


def test_simultaneous_calls_get_exactly_the_limit(http, make_key, clock):
    clock("2026-12-25T10:00:00Z")
    mcp = Client(http, make_key(per_minute=25))
    with ThreadPoolExecutor(20) as pool:
        statuses = list(
            pool.map(lambda _: mcp.rpc("resources/read", SOURCES).status_code, range(60))
        )
    assert (statuses.count(200), statuses.count(429)) == (25, 35)


def test_a_daily_limits_refusal_gives_a_time_to_read(http, make_key, clock):
    clock("2026-12-25T17:08Z")
    limited = Client(http, make_key(per_day=1))
    limited.call("get_weather")
    said = limited.call("get_weather").json()["error"]["message"]
    assert said.endswith("Try again at 00:00 UTC on 26 December.")


@pytest.mark.drill
@pytest.mark.once
@pytest.mark.usefixtures("far_from_midnight")
def test_a_window_that_a_wrong_clock_began_resets(serve, make_key):
    client = serve("--only", "web").ready().client(make_key("alice", per_minute=2, per_day=3))
    for period in ("minute", "day"):
        name, starts = window(
            f"key:{ApiKey.objects.get(name='alice').pk}", period, time.time() + 86_400
        )
        Counter.objects.create(name=name, starts=starts, total=3)
    assert [client.call("get_weather").status_code for _ in range(2)] == [200] * 2
    assert Counter.objects.get(name=name).total == 2
