"""Calls are counted against a service's quota, and stop when it is spent."""

import pytest

from tests.harness.forecasts import provider
from tools.weather.sources.open_meteo import client as open_meteo
from tools.weather.sources.open_meteo import simulator as simulated
from weathermcp.upstream import budget, service_status


def test_a_spent_daily_quota_stops_calls_until_utc_midnight(mcp, primary, upstreams, clock):
    clock("2026-12-25T10:00Z")
    primary.script = [simulated.error("Daily API request limit exceeded.", 429)]
    assert provider(mcp) == "met-norway"
    service_status._breakers.clear()  # As another process would know nothing of it.
    clock("2026-12-25T23:59Z")
    assert provider(mcp, "Oslo") == "met-norway"
    assert "quota" in mcp.refusal("get_air_quality", city="Oslo")
    assert (len(primary.calls), len(upstreams["open_meteo_air_quality"].calls)) == (1, 0)
    clock("2026-12-26T00:00:30Z")
    assert provider(mcp, "Rome") == "open-meteo"


def test_calls_are_weighed_as_open_meteo_does(mcp, clock):
    clock("2026-12-25T10:00Z")
    provider(mcp)
    weight = 22 / 10 * 17 / 14  # 22 variables over 17 days.
    assert weight <= 2.7
    assert budget.used(open_meteo.quota())["day"] == pytest.approx(weight)
    mcp.answer("get_climate", city="London", month=1)
    assert budget.used(open_meteo.quota())["day"] == pytest.approx(weight + 3 / 10 * 3655 / 14)


def test_with_our_budget_spent_callers_overflow_to_the_backup(mcp, primary, clock):
    clock("2026-12-25T10:00Z")
    budget.spend(open_meteo.quota(), 599, budget.LIVE)
    assert provider(mcp) == "met-norway"
    assert not primary.calls
    assert budget.used(open_meteo.quota())["minute"] == 599
