"""Failover on a real server. Its clock cannot be set, so the stored rows are aged instead."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import pytest
from django.db.models import F

from tests.harness.programs import wait_until
from tools.weather.sources.open_meteo import simulator
from weathermcp.datasets import cache
from weathermcp.datasets.models import StoredData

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
