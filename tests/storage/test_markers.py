"""Markers, and the migration that moved them out of the counters' table."""

from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from weathermcp.storage import markers, schema
from weathermcp.storage.models import Counter, Marker

NOON = 1_798_200_000  # 2026-12-25T12:00Z


def test_each_touch_gives_a_new_version_even_if_the_clock_goes_back(clock):
    clock("2026-12-25T13:00Z")
    markers.touch("a", "b")
    clock("2026-12-25T12:00Z")
    markers.touch("a")
    found = markers.read(["a", "b", "never touched"])
    assert {name: marker.version for name, marker in found.items()} == {"a": 2, "b": 1}
    assert 0 <= found["a"].touched_at - NOON < 60


def test_an_upgrade_keeps_every_count_and_heartbeat():
    counts = {
        *("key:7:day", "demo:person:3:minute", "oauth-token:203.0.113.9:minute"),
        *("quota:open-meteo:month", "share:open-meteo:key:7:hour", "pause:open-meteo:day"),
    }
    others = {
        *("heartbeat", "demo:heartbeat", "feed:DE:minute", "demo:feed:FR:minute"),
        *("memory-revision:ever", "memory-revision:keys:ever", "rehearsals:ever"),
        *("prepared:1.0.0:ever", "gazetteer:1.0.0:3.0.0:ever"),
    }
    MigrationExecutor(connection).migrate([("storage", "0001_initial")])
    try:
        for name in counts | others:
            Counter.objects.create(name=name, starts=NOON, total=12.5)
    finally:
        schema.prepare()
    kept = Counter.objects.values_list("name", "starts", "total")
    assert set(kept) == {(name, NOON, 12.5) for name in counts}
    moved = Marker.objects.exclude(name=schema.PREPARED_MARKER).values_list("name", "touched_at")
    assert dict(moved) == {"heartbeat": NOON, "demo:heartbeat": NOON}
