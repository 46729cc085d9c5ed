"""What an outage must neither lose nor repeat: counts of requests, incidents and their webhooks."""

import json
import time
from contextlib import contextmanager

import pytest
from django.db import OperationalError

from tests.harness.client import Client
from tests.harness.programs import wait_until
from weathermcp.health import tasks
from weathermcp.health.models import CheckDay, Incident
from weathermcp.history import models, recording, spool, usage
from weathermcp.simulation import Response
from weathermcp.storage import availability, statements


@pytest.fixture
def stranger(http, monkeypatch):
    """Sends a request that gets no record."""
    monkeypatch.setattr(recording, "REFUSALS_PER_SOURCE", 0)
    return lambda: Client(http, "").rpc("ping")


@pytest.fixture
def outage(monkeypatch, recovery_paused):
    """The database is down, and at the end the process forgets all that it held in memory."""

    @contextmanager
    def lasting(*, process_ends=True):
        with monkeypatch.context() as patch:
            patch.setattr("weathermcp.history.recording.probe_write", lambda: None)
            patch.setattr(availability, "GRACE_SECONDS", 0)
            availability.report_failure(OperationalError())
            yield
            with recovery_paused:
                availability.report_recovery()
                if process_ends:
                    spool._pending_counts.clear()
                    availability.past_outages.clear()

    return lasting


@pytest.fixture
def hook(upstreams, settings):
    settings.HEALTH_WEBHOOK_URL = f"{upstreams.url}/openai/hook"
    upstreams["openai"].handler = lambda call: Response({})
    return upstreams["openai"]


def requests_counted():
    spool.replay(5)
    return sum(row.calls for row in usage.ranking(usage.all_time(), "outcome"))


def changes_sent(hook):
    return [(body["check"], body["status"]) for body in (json.loads(c.body) for c in hook.calls)]


def test_counts_outlive_their_process_and_a_flood_takes_no_room(stranger, outage, clock):
    clock("2026-12-25T10:00Z")
    with outage():
        stranger()
        size = spool.path().stat().st_size if spool.path().exists() else 0
        for _ in range(39):
            stranger()
        assert spool.path().stat().st_size == size
    wait_until(lambda: requests_counted() >= 40)
    assert (requests_counted(), models.Record.objects.count()) == (40, 0)


def test_with_no_spool_either_a_process_keeps_its_counts(stranger, outage, monkeypatch, tmp_path):
    monkeypatch.setattr(spool, "path", lambda: tmp_path / "missing" / "spool.sqlite3")
    with outage(process_ends=False):
        for _ in range(3):
            stranger()
    wait_until(lambda: requests_counted() >= 3)
    assert requests_counted() == 3


@pytest.mark.parametrize("quick_seconds", [0, 60], ids=["spooled", "sent again"])
def test_a_commit_that_only_seemed_to_fail_counts_once(stranger, monkeypatch, quick_seconds):
    commit = statements.commit

    def lose_the_reply(batch):
        monkeypatch.setattr(statements, "commit", commit)
        commit(batch)
        raise OperationalError

    monkeypatch.setattr("weathermcp.history.recording.QUICK_FAILURE_SECONDS", quick_seconds)
    monkeypatch.setattr(statements, "commit", lose_the_reply)
    stranger()
    wait_until(lambda: availability.is_up() and requests_counted() and not spool.backlog().records)
    assert requests_counted() == 1


def test_a_flood_leaves_no_rows_behind(stranger):
    for _ in range(20):
        stranger()
    assert (requests_counted(), models.Receipt.objects.count()) == (20, 1)


def test_a_database_outage_outlives_its_process_and_is_announced(stranger, outage, hook):
    def is_in_the_spool():
        with spool.opened() as file:
            return file.execute("SELECT * FROM outages").fetchall()

    began = time.time()
    with outage():
        stranger()
        wait_until(is_in_the_spool)
    incident = wait_until(Incident.objects.filter(name="database").first)
    assert began - 1 < incident.started_at.timestamp() <= incident.ended_at.timestamp()
    tasks.check_health()
    tasks.check_health()
    assert changes_sent(hook) == [("database", "down"), ("database", "ok")]


def test_a_change_is_sent_until_the_webhook_takes_it_and_in_order(hook, upstreams):
    hook.script = [Response({}, 500), "drop"]
    for fault in ("html", None, None, None):
        upstreams["nws"].fault = fault
        tasks.check_health()
    assert changes_sent(hook) == [("nws", "down")] * 3 + [("nws", "ok")]
    assert CheckDay.objects.values_list("runs", "passes").get(name="nws") == (4, 3)
