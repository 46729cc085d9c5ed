"""What users stored with a release opens, whole, in today's code."""

import pytest
from django.conf import settings
from django.db import connection

from tests.harness.processes import PROGRAM
from tests.releases import clock, compare, corrections, databases, reading
from tests.releases.installs import Install

pytestmark = pytest.mark.drill


def stored_rows(data, tables):
    """By primary key, which is each table's first column."""
    return {
        table: {next(iter(row.values())): row for row in databases.rows(data, table)}
        for table in tables
    }


def test_stored_data_gives_the_same_history_logins_and_answers(release, upstreams, tmp_path):
    pinned = release.read(f"{connection.vendor}.json.gz")
    plan = pinned["plan"]
    data = databases.empty_data(tmp_path / "home", getattr(settings, "POSTGRES", None))
    reading.restore(data, release.read(f"{connection.vendor}.sql.gz"), plan)
    today = Install(PROGRAM, data)

    # A migration may add to counters. Those that users see are read back as limits and totals.
    tables = release.read("offer.json")["columns"].keys() - {"storage_counter"}
    before = stored_rows(data, tables)
    with clock.stopped_at(plan["time"]):
        today.run("keys", "list")  # Any command migrates first.
    expected = corrections.rows(before, release, plan["time"])
    losses = list(compare.changed_values(expected, stored_rows(data, expected), "rows"))

    if release.is_before(3):
        # Each key gets full detail, whatever its state. Connections and stdio do not.
        keys = [pk for pk, key in before["keys_apikey"].items() if not key.get("person_id")]
        preferences = stored_rows(data, ["weather_preferences"])["weather_preferences"]
        details = {owner: row["detail"] for owner, row in preferences.items()}
        assert details == {f"key:{pk}": "full" for pk in keys}
        with clock.stopped_at(plan["time"]):
            # This is the changelog's upgrade step.
            today.run("preferences", "set", "--stdio", "--detail", "full")
    rollups = before["history_tally"].values()
    seen = corrections.seen(pinned["seen"], release, rollups, plan["time"])
    losses += compare.changed_values(seen, reading.read_back(today, upstreams, plan))
    assert not losses, "\n".join(losses)

    # A released migration keeps its effect, so a new install ends up like an upgraded one.
    url = settings.POSTGRES.url() if connection.vendor == "postgresql" else ""
    new_install = {"WEATHERMCP_HOME": settings.WEATHERMCP_HOME, "DATABASE_URL": url}
    assert databases.schema(data) == databases.schema(new_install)

    if release.number == "1":  # Later ones write to the audit trail themselves.
        logged = sorted(row["object_repr"] for row in before["django_admin_log"].values())
        trail = databases.rows(data, "auditlog_logentry")
        assert logged
        assert logged == sorted(row["object_repr"] for row in trail if "boss" in str(row))
