"""What is pruned after HISTORY_RETENTION_DAYS, and what is kept."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from tests.harness.history import counted, exported
from tests.harness.programs import wait_until
from tools.weather import tasks as weather_tasks
from tools.weather.models import Lookup, Place
from weathermcp.datasets.models import StoredData
from weathermcp.history import recording, tasks, usage
from weathermcp.history.entries import Entry
from weathermcp.history.models import Record, Topic, UsageRollup


def test_pruning_keeps_recent_records_and_the_totals(monkeypatch):
    monkeypatch.setattr("weathermcp.storage.bulk.DELETE_BATCH", 2)
    entries = [Entry(time=timezone.now() - timedelta(days=ago)) for ago in (300, 92, 91, 89)]
    recording.write(entries, 5)
    tasks.prune_history()
    assert [row["request_id"] for row in exported()] == [entries[-1].request_id]
    assert counted("outcome") == {"ok": 4}


@pytest.mark.parametrize("retention", [1, 90])
def test_nothing_about_a_place_outlives_the_retention(mcp, upstreams, clock, settings, retention):
    settings.HISTORY_RETENTION_DAYS = retention
    clock("2026-01-05T10:00Z")
    mcp.answer("get_climate", city="12.3456,65.4321")
    mcp.answer("get_weather", city="Zermatt")
    upstreams["open_meteo_forecast"].fault = upstreams["met_norway"].fault = "html"
    mcp.refusal("compare_weather", cities=["12.3456,1", "12.3456,2"])

    def traces_after(days):
        clock((datetime(2026, 1, 5, 10, tzinfo=UTC) + timedelta(days=days)).isoformat())
        tasks.prune_history()
        weather_tasks.prune_reports()
        models = (Record, UsageRollup, Topic, StoredData, Place, Lookup)
        rows = {model.__name__: str(list(model.objects.values())) for model in models}
        return {name for name, text in rows.items() if re.search("(?i)12.3456|zermatt", text)}

    assert traces_after(retention - 0.5) >= {
        "Record",
        "UsageRollup",
        "Topic",
        "StoredData",
        "Place",
    }
    assert traces_after(retention + 1) == set()
    assert counted("tool") == {"get_climate": 1, "get_weather": 1, "compare_weather": 1}


@pytest.mark.drill
@pytest.mark.once
def test_400_days_later_no_coordinates_are_left(serve, make_key, upstreams):
    client = serve("--only", "web").ready().client(make_key())
    client.answer("get_climate", city="12.3456,1")
    upstreams["open_meteo_forecast"].fault = upstreams["met_norway"].fault = "html"
    client.refusal("compare_weather", cities=["12.3456,2", "12.3456,3"])
    # A real server's clock cannot be set, so the rows are moved back in time.
    long_ago = timedelta(days=400)
    Record.objects.update(time=F("time") - long_ago)
    UsageRollup.objects.update(starts=F("starts") - long_ago.total_seconds())
    Place.objects.update(stored_at=F("stored_at") - long_ago)
    StoredData.objects.update(fetched_at=F("fetched_at") - long_ago)

    def traces():
        models = (Record, UsageRollup, StoredData, Place)
        return [model for model in models if "12.3456" in str(list(model.objects.values()))]

    assert len(traces()) == 4
    serve()  # Its worker prunes at the start.
    wait_until(lambda: not traces(), 90)
    assert sum(row.calls for row in usage.ranking(usage.all_time(), "outcome")) == 2
