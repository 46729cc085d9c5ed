"""A database that can be read but takes no record gives 503, and never an unrecorded answer."""

import math
from contextlib import closing, contextmanager

import psycopg
import pytest
from django.conf import settings
from django.db import connection
from django.utils import timezone

from tests.harness.client import Client
from tests.harness.programs import wait_until
from weathermcp.health.models import Incident
from weathermcp.health.tasks import check_health
from weathermcp.history import recording
from weathermcp.history.models import Record
from weathermcp.storage.models import Marker


@contextmanager
def after_sql(do, undo):
    with connection.cursor() as cursor:
        cursor.execute(do)
    try:
        yield
    finally:
        with connection.cursor() as cursor:
            cursor.execute(undo)


def with_a_column_that_we_do_not_fill():
    return after_sql(
        "ALTER TABLE history_record ADD COLUMN added_later integer NOT NULL",
        "ALTER TABLE history_record DROP COLUMN added_later",
    )


def with_a_column_renamed():
    return after_sql(
        "ALTER TABLE history_record RENAME COLUMN client TO program",
        "ALTER TABLE history_record RENAME COLUMN program TO client",
    )


@contextmanager
def read_only():
    """On PostgreSQL, connections made meanwhile stay read-only, as those to an old primary do."""
    if connection.vendor == "sqlite":
        refuse = "BEGIN SELECT RAISE(ABORT, 'read-only'); END"
        with after_sql(
            f"CREATE TRIGGER read_only BEFORE INSERT ON history_record {refuse}",
            "DROP TRIGGER read_only",
        ):
            yield
        return
    with closing(
        psycopg.connect(settings.POSTGRES.url(connection.settings_dict["NAME"]), autocommit=True)
    ) as other:
        other.execute("ALTER ROLE CURRENT_USER SET default_transaction_read_only = on")
        connection.close()
        connection.pool.drain()
        try:
            yield
        finally:
            other.execute("ALTER ROLE CURRENT_USER RESET default_transaction_read_only")


@pytest.mark.usefixtures("far_from_midnight")
@pytest.mark.parametrize(
    "fault", [read_only, with_a_column_that_we_do_not_fill, with_a_column_renamed]
)
def test_calls_are_refused_until_records_can_be_written_again(
    mcp, http, make_key, upstreams, settings, monkeypatch, fault
):
    # Each refusal waits this long for a recovery, which is still enough for one write probe.
    monkeypatch.setattr("weathermcp.storage.availability.GRACE_SECONDS", 0.3)
    settings.OPENAI_API_KEY = "sk-made-up"
    mcp.answer("get_weather", city="London")
    Record.objects.all().delete()
    limited = Client(http, make_key(per_day=2, scopes=["weather", "vector_stores:write"]))
    with fault():
        refused = [limited.call("get_weather", city="London") for _ in range(3)]
        refused.append(limited.call("vector-store-create"))
        assert [reply.status_code for reply in refused] == [503] * 4
        assert not upstreams["openai"].calls
        readiness = http.get("/readyz")
        assert (readiness.status_code, "cannot be written" in readiness.text) == (503, True)

    wait_until(lambda: http.get("/readyz").status_code == 200)
    served = [limited.call("get_weather", city="London") for _ in range(3)]
    assert [reply.status_code for reply in served] == [200, 200, 429]
    seen = {reply.headers["X-Request-ID"]: reply.status_code for reply in refused + served}
    wait_until(lambda: dict(Record.objects.values_list("request_id", "status")) == seen)


def test_an_outage_makes_one_incident_from_the_first_failure_to_the_first_success(mcp):
    """The worker leaves it alone, or there would be two incidents and two pairs of webhooks."""
    before = timezone.now()
    with with_a_column_renamed():
        assert mcp.call("get_weather", city="London").status_code == 503
        refused = timezone.now()
        check_health()
    wait_until(Record.objects.exists)
    wait_until(Incident.objects.exists)
    incident = Incident.objects.get(name="database", start_is_announced=False)
    assert before <= incident.started_at <= refused <= incident.ended_at


def test_a_column_with_a_default_does_no_harm(mcp):
    with after_sql(
        "ALTER TABLE history_record ADD COLUMN added_later integer NOT NULL DEFAULT 0",
        "ALTER TABLE history_record DROP COLUMN added_later",
    ):
        assert mcp.rpc("ping").status_code == 200
    assert Record.objects.count() == 1


def test_a_flood_of_readiness_checks_writes_once_and_leaves_no_record(http, monkeypatch):
    monkeypatch.setattr(recording, "PROBE_TTL_SECONDS", 3600)
    monkeypatch.setattr(recording, "_probed_at", -math.inf)
    assert {http.get("/readyz").status_code for _ in range(20)} == {200}
    assert Marker.objects.get(name="write-probe").version == 1
    assert not Record.objects.exists()
