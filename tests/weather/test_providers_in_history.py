"""A record names every provider whose data went into the answer."""

import csv
import io

import pytest
from django.core.management import call_command

from weathermcp.history.models import Record

BOTH = "met-norway, open-meteo"


def latest():
    return Record.objects.latest("id")


@pytest.mark.parametrize("cities", [["London", "Oslo"], ["Oslo", "London"]])
def test_a_comparison_with_one_place_from_the_fallback(mcp, http, primary, cities):
    mcp.answer("get_weather", city="London")
    primary.fault = "html"
    mcp.answer("compare_weather", cities=cities)
    assert (latest().provider, latest().used_a_fallback) == (BOTH, True)
    call_command("history", "export", "--format", "csv", stdout=(out := io.StringIO()))
    rows = csv.DictReader(io.StringIO(out.getvalue()))
    assert sorted(row["provider"] for row in rows) == [BOTH, "open-meteo"]
    recent = http.get("/health", headers={"Accept": "application/json"}).json()["last_five_minutes"]
    assert (recent["calls"], recent["from_a_fallback"]) == (2, 1)


def test_a_fallbacks_forecast_with_the_archives_normals(mcp, primary):
    primary.fault = "html"
    mcp.answer("get_forecast", city="Oslo", include=["normal"])
    assert latest().provider == BOTH


def test_one_provider_is_named_once(mcp):
    mcp.answer("compare_weather", cities=["London", "Oslo"], include=["normal"])
    assert latest().provider == "open-meteo"


def test_a_fallbacks_forecast_with_later_days_from_an_older_one(mcp, primary, clock):
    clock("2026-12-25T10:00Z")
    mcp.answer("compare_weather", cities=["London", "Oslo"])
    primary.fault = "html"
    clock("2026-12-25T11:00Z")
    mcp.answer("get_forecast", city="Oslo", days=14)
    assert latest().provider == BOTH
    mcp.answer("compare_weather", cities=["London", "Oslo"], days=14)
    assert latest().provider == BOTH
    mcp.answer("get_forecast", city="Oslo", start="tomorrow")
    assert latest().provider == "met-norway"
