"""What users stored with a release opens, whole, in today's code."""

import hashlib

from django.conf import settings
from django.db import connection

from tests.harness.processes import PROGRAM
from tests.releases import clock, compare, databases, reading
from tests.releases.installs import Install


def stored_rows(data, tables):
    """By primary key, which is each table's first column."""
    return {
        table: {next(iter(row.values())): row for row in databases.rows(data, table)}
        for table in tables
    }


def as_migrated(before):
    """The rows, with the changes that the migrations are meant to make."""
    keys = {pk: dict(row) for pk, row in before["keys_apikey"].items()}
    earlier = {}
    for pk, key in sorted(keys.items()):
        digest, until = key.pop("previous_digest"), key.pop("previous_valid_until")
        if digest:
            earlier[len(earlier) + 1] = {"key_id": pk, "digest": digest, "valid_until": until}
    sessions = {}
    for cookie, row in before["django_session"].items():
        digest = hashlib.sha256(cookie.encode()).hexdigest()[:40]
        sessions[digest] = row | {"session_key": digest}
    assert earlier
    assert sessions
    return before | {"keys_apikey": keys, "keys_earliersecret": earlier, "django_session": sessions}


# One test, so that the gazetteer is loaded once however the tests are shared out.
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
    expected = as_migrated(before)
    losses = list(compare.changed_values(expected, stored_rows(data, expected), "rows"))
    if release.number == "1":
        # Version 1.0 had no source for it. Now it has one, and that is down like the rest.
        pinned["seen"]["answers"]['get_alerts {"city": "London"}'] = {
            "refusal": "The list of weather alerts is unavailable right now, as its source failed: "
            "it answered with status 503"
        }
    losses += compare.changed_values(pinned["seen"], reading.read_back(today, upstreams, plan))
    assert not losses, "\n".join(losses)

    if release.number == "1":  # Later ones write to the audit trail themselves.
        logged = sorted(row["object_repr"] for row in before["django_admin_log"].values())
        trail = databases.rows(data, "auditlog_logentry")
        assert logged
        assert logged == sorted(row["object_repr"] for row in trail if "boss" in str(row))

    assert not before["weather_city"]
    assert "Nairobi" in {city["name"] for city in databases.rows(data, "weather_city")}
