"""Failover, wrong clocks, retention and the writer's thread, on real servers.

Their clocks cannot be set, so rows are moved in time instead. tests/weather/test_failover.py and
tests/service have the finer points.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest
from django.db.models import F

from tests.harness.programs import wait_until
from tools.weather.models import Place
from tools.weather.sources.open_meteo import simulator
from weathermcp.datasets import cache
from weathermcp.datasets.models import StoredData
from weathermcp.history import usage
from weathermcp.history.models import Record, UsageRollup
from weathermcp.keys.models import ApiKey
from weathermcp.storage.counters import window
from weathermcp.storage.models import Counter

pytestmark = [pytest.mark.drill, pytest.mark.once]

WEB = ("--only", "web")


def age_the_stored_data(**by):
    StoredData.objects.update(fetched_at=F("fetched_at") - timedelta(**by))
    cache.invalidate_datasets()


def test_failover_keeps_the_later_days_and_ends_soon(serve, make_key, upstreams):
    client = serve(*WEB).ready().client(make_key())
    primary, backup = upstreams["open_meteo_forecast"], upstreams["met_norway"]

    def forecast_from(provider):
        answer = client.answer("get_forecast", city="DEN", days=15)
        return answer["source"]["provider"] == provider and answer

    dates = [day["date"] for day in forecast_from("open-meteo")["daily"]]
    primary.script = ["html"]
    age_the_stored_data(minutes=31)
    merged = wait_until(lambda: forecast_from("met-norway"))
    with_figures = [day["date"] for day in merged["daily"] if "temperature_max" in day]
    assert date.fromisoformat(dates[-1]) <= date.fromisoformat(with_figures[-1])
    assert "fetched 31 minutes ago" in merged["summary"]
    assert backup.calls[0].query["altitude"] == "1656"
    age_the_stored_data(minutes=1)
    assert "older" not in wait_until(lambda: forecast_from("open-meteo"))["summary"]

    fetched_at = client.answer("get_alerts", city="Oslo")["source"]["fetched_at"]
    age_the_stored_data(minutes=3)
    wait_until(
        lambda: client.answer("get_alerts", city="Oslo")["source"]["fetched_at"] < fetched_at
    )
    assert len(backup.calls) == 2  # Its alerts had not expired.


def test_a_rejected_place_harms_neither_its_batch_nor_health(serve, make_key, upstreams):
    server = serve(*WEB).ready()
    client, primary = server.client(make_key()), upstreams["open_meteo_forecast"]

    def reject_one(call):
        is_among_them = "41" in call.query["latitude"].split(",")
        return simulator.error("Invalid timezone") if is_among_them else simulator.forecast(call)

    primary.handler, primary.delay = reject_one, 0.1
    with ThreadPoolExecutor(12) as pool:
        answers = pool.map(lambda n: client.answer("get_weather", city=f"{n},5"), range(32, 44))
        providers = [answer["source"]["provider"] for answer in answers]
    assert providers == ["open-meteo"] * 9 + ["met-norway"] + ["open-meteo"] * 2
    assert server.health()["checks"]["open_meteo_forecast"]["status"] == "ok"


@pytest.mark.usefixtures("far_from_midnight")
def test_a_window_that_a_wrong_clock_began_resets(serve, make_key):
    client = serve(*WEB).ready().client(make_key("alice", per_minute=2, per_day=3))
    for period in ("minute", "day"):
        name, starts = window(
            f"key:{ApiKey.objects.get(name='alice').pk}", period, time.time() + 86_400
        )
        Counter.objects.create(name=name, starts=starts, total=3)
    assert [client.call("get_weather").status_code for _ in range(2)] == [200] * 2
    assert Counter.objects.get(name=name).total == 2


def test_400_days_later_no_coordinates_are_left(serve, make_key, upstreams):
    client = serve(*WEB).ready().client(make_key())
    client.answer("get_climate", city="12.3456,1")
    upstreams["open_meteo_forecast"].fault = upstreams["met_norway"].fault = "html"
    client.refusal("compare_weather", cities=["12.3456,2", "12.3456,3"])
    long_ago = timedelta(days=400)
    Record.objects.update(time=F("time") - long_ago)
    UsageRollup.objects.update(starts=F("starts") - long_ago.total_seconds())
    Place.objects.update(stored_at=F("stored_at") - long_ago)
    age_the_stored_data(days=400)

    def traces():
        models = (Record, UsageRollup, StoredData, Place)
        return [model for model in models if "12.3456" in str(list(model.objects.values()))]

    assert len(traces()) == 4
    serve()  # Its worker prunes at the start.
    wait_until(lambda: not traces(), 90)
    assert sum(row.calls for row in usage.ranking(usage.all_time(), "outcome")) == 2


ENDS_THE_WRITER = """
import threading
import structlog
from weathermcp.settings import *

def end_the_writer(logger, method, event):
    if event.get("key") == "fatal" and threading.current_thread().name == "history-writer":
        raise SystemExit
    return event

structlog.get_config()["processors"].insert(0, end_the_writer)
"""


def test_the_writers_thread_is_started_again(serve, make_key, tmp_path):
    (tmp_path / "mortal.py").write_text(ENDS_THE_WRITER)
    server = serve(*WEB, PYTHONPATH=tmp_path, DJANGO_SETTINGS_MODULE="mortal").ready()
    fatal, other = server.client(make_key("fatal")), server.client(make_key("other"))
    replies = [client.rpc("ping") for client in (fatal, other, fatal, other, other)]
    assert [reply.status_code for reply in replies] == [200] * 5
    wait_until(lambda: len(server.events("request")) == 5 and Record.objects.count() == 5)
    was_spooled = ["spooled" in event for event in server.events("request")]
    assert (was_spooled[0], was_spooled[-1]) == (True, False)
    assert sum(row.calls for row in usage.ranking(usage.all_time(), "outcome")) == 5
