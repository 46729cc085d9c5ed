"""What one key, or a stranger, cannot take from the others."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import psycopg
import pytest
from django.conf import settings
from django.utils import timezone

from tests.harness.client import message
from tests.harness.programs import wait_until
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.open_meteo import simulator
from weathermcp.history import usage
from weathermcp.history.models import Record
from weathermcp.keys.models import ApiKey
from weathermcp.storage import counters
from weathermcp.upstream import budget

pytestmark = pytest.mark.drill

WEB = ("--only", "web")


def ten_points(number):
    return [f"{40 + number / 10},{longitude}" for longitude in range(10)]


@pytest.mark.usefixtures("far_from_midnight")
def test_one_key_leaves_half_of_a_quota_to_a_key_on_another_node(serve, make_key, upstreams):
    """Of the day's, since a real minute could end in mid-test."""
    nodes = [node.ready() for node in (serve(*WEB), serve(*WEB))]
    greedy, polite = nodes[0].client(make_key("greedy")), nodes[1].client(make_key())
    polite.rpc("ping")
    key_id = ApiKey.objects.get(name="greedy").pk
    counters.add({counters.window(f"share:open-meteo:key:{key_id}", "day", time.time()): 4906})

    greedy.answer("get_climate", city="10,10")  # It weighs 78.3.
    refusal = greedy.refusal("get_climate", city="11,10")
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    assert "its half of the calls for this day" in refusal
    assert refusal.endswith(f"Try again at 00:00 UTC on {tomorrow.day} {tomorrow:%B}.")
    greedy.answer("compare_weather", cities=ten_points(0))
    asked = [call.query["latitude"] for call in upstreams["open_meteo_forecast"].calls]
    assert len(",".join(asked).split(",")) <= 5  # 15.7 were left, and each weighs 2.67.

    assert polite.answer("get_weather", city="Oslo")["source"]["provider"] == "open-meteo"
    polite.answer("get_climate", city="11,10")
    assert budget.used(open_meteo.quota())["day"] < 180  # What was refused cost nothing.


@pytest.mark.once
@pytest.mark.parametrize("others_are_active", [True, False])
def test_one_key_never_takes_the_waiting_places_of_another(
    serve, make_key, upstreams, others_are_active
):
    server = serve(*WEB, OPEN_METEO_API_KEY="made-up-paid-key").ready()
    greedy, polite = server.client(make_key()), server.client(make_key("polite"))
    ago = timedelta(minutes=9 if others_are_active else 11)
    ApiKey.objects.filter(name="polite").update(last_used_at=timezone.now() - ago)
    greedy.answer("get_weather", city="0,0")
    may_answer = threading.Event()
    upstreams["open_meteo_forecast"].handler = lambda call: (
        may_answer.wait(30) and simulator.forecast(call)
    )
    with ThreadPoolExecutor(250) as pool:
        calls = [
            pool.submit(greedy.result, "compare_weather", cities=ten_points(0)) for _ in range(32)
        ]
        probes = []

        def a_refusal():
            """A probe that is let in waits too, and so takes any place that is left."""
            probes.append(pool.submit(greedy.result, "get_weather", city="40,0"))
            return next((probe.result() for probe in probes if probe.done()), None)

        refused = wait_until(a_refusal)["content"][0]["text"]
        assert polite.answer("get_marine", city="54,4")["summary"]
        may_answer.set()
        for call in calls:
            call.result()
    expected = (
        "this key has 160 calls waiting" if others_are_active else "too many callers are waiting"
    )
    assert expected in refused
    assert refused.endswith("Try again in 12 s.")


@pytest.mark.once
def test_pings_and_notifications_past_their_cap_are_only_counted(serve, make_key):
    if (seconds_left := -time.time() % 3600) < 60:
        time.sleep(seconds_left)
    server = serve(*WEB).ready()
    client, other = server.client(make_key("chatty")), server.client(make_key())
    notification = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    batch = [message("ping"), message("tools/list"), message("no/such"), notification] * 5
    assert {client.post(batch).status_code for _ in range(32)} == {200}
    client.answer("get_weather", city="London")
    assert "result" in client.rpc("resources/read", {"uri": "weather://current/Oslo"}).json()
    other.rpc("ping")
    assert Record.objects.filter(key_name="chatty").count() == 600 + 2
    assert Record.objects.count() == 600 + 2 + 1
    assert sum(row.calls for row in usage.ranking(usage.all_time(), "outcome")) == 640 + 2 + 1


@pytest.mark.postgresql
def test_strangers_hold_few_of_the_databases_connections(serve, make_key):
    """Their queries are made to wait, as they would behind a crowd of their own."""
    server = serve(*WEB).ready()
    client = server.client(make_key())
    client.answer("get_weather", city="London")
    waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted"
    with ThreadPoolExecutor(60) as pool, psycopg.connect(settings.POSTGRES.url()) as blocker:
        blocker.execute("LOCK TABLE keys_apikey, health_incident")
        visits = [pool.submit(server.client(f"wmcp_{n}").rpc, "ping") for n in range(30)]
        visits += [pool.submit(server.http.get, "/health") for _ in range(30)]
        wait_until(lambda: blocker.execute(waiting).fetchone() >= (3,))
        assert client.answer("get_weather", city="London")["place"]["name"] == "London"
        assert blocker.execute(waiting).fetchone() == (3,)  # Two for keys, and one for the page.
    assert [visit.result().status_code for visit in visits] == [401] * 30 + [200] * 30
