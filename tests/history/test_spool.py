"""Records that cannot go straight to the database."""

import io
import sqlite3
import threading
from contextlib import closing

import pytest
from django.core.management import call_command
from django.db import OperationalError

from tests.harness.history import counted
from tests.harness.programs import wait_until
from weathermcp.history import recording, spool, usage
from weathermcp.history.entries import Entry
from weathermcp.history.models import Record
from weathermcp.storage import availability, threads


def recorded():
    return set(Record.objects.values_list("request_id", flat=True))


def test_a_record_that_the_database_refuses_is_kept_and_holds_no_other_up(http):
    bad, good, later = Entry(status=-1), Entry(), Entry()
    assert not recording.write([bad, good], 5)
    assert spool.add([bad, good, later], 5)
    wait_until(lambda: spool.replay(5) or spool.backlog().records == 1)
    assert recorded() == {good.request_id, later.request_id}
    assert counted("outcome") == {"ok": 2}
    assert http.get("/readyz").status_code == 200


def test_a_record_from_another_version_is_moved_and_a_damaged_one_is_left():
    assert spool.add([Entry()], 5)
    with closing(sqlite3.connect(spool.path())) as file, file:
        for stored in ("{", '{"request_id": "other", "time": "2026-12-25T10:00Z", "team": "a"}'):
            file.execute("INSERT INTO spooled (time, entry) VALUES (0, ?)", [stored.encode()])
    wait_until(lambda: spool.replay(5) or spool.backlog().records == 1)
    assert "other" in recorded()


def test_a_file_that_was_left_half_made_is_used():
    with closing(sqlite3.connect(spool.path())) as file:
        file.execute("PRAGMA auto_vacuum = FULL")
    assert spool.path().stat().st_size
    assert spool.add([Entry()], 5)


def test_a_spool_that_does_not_empty_shows_in_health_and_the_export(http, clock):
    assert spool.add([Entry(status=-1)], 5)
    call_command("history", "export", stderr=(said := io.StringIO()))
    assert "still wait in the spool: 1" in said.getvalue()
    clock("2030-01-01T00:00Z")
    check = http.get("/health", headers={"Accept": "application/json"}).json()["checks"]["spool"]
    assert check["status"] == "degraded"
    assert check["detail"].startswith("1 record is waiting")


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("ending", [SystemExit, MemoryError])
def test_no_record_is_lost_with_the_writers_thread(mcp, monkeypatch, ending):
    def die(entries):
        raise ending

    with monkeypatch.context() as patch:
        patch.setattr(recording, "_commit", die)
        replies = [mcp.rpc("ping")]
    replies += [mcp.rpc("ping") for _ in range(3)]
    assert [reply.status_code for reply in replies] == [200] * 4
    wait_until(lambda: recorded() == {reply.headers["X-Request-ID"] for reply in replies})
    assert recording.write([Entry()], 5)


def test_a_writer_that_is_stuck_has_a_bounded_queue_and_counts_nothing_twice(mcp, monkeypatch):
    may_go_on, addition = threading.Event(), usage.rollup_upsert

    def stuck_in_the_writer(entries):
        assert threading.current_thread().name != "history-writer" or may_go_on.wait(30)
        return addition(entries)

    monkeypatch.setattr("weathermcp.gateway.exchange.RECORD_SECONDS", 0.5)
    monkeypatch.setattr(threads, "MAX_WAITING", 2)
    monkeypatch.setattr(usage, "rollup_upsert", stuck_in_the_writer)
    try:
        assert [mcp.rpc("ping").status_code for _ in range(6)] == [200] * 6
        assert recording._group._jobs.qsize() == 2
        wait_until(lambda: len(recorded()) == 6)
    finally:
        may_go_on.set()
    wait_until(lambda: recording.write([Entry()], 5))
    assert counted("outcome") == {"ok": 7}


def test_a_change_that_can_be_recorded_nowhere_is_not_reported_as_a_result(
    mcp, http, make_key, settings, monkeypatch
):
    settings.OPENAI_API_KEY = "sk-made-up"
    mcp.key = make_key(scopes=["vector_stores:write"])
    monkeypatch.setattr(recording, "write", lambda entries, seconds: False)
    monkeypatch.setattr(spool, "add", lambda entries, seconds: False)
    reply = mcp.call("vector-store-create")
    assert reply.status_code == 503
    assert "may have been made" in reply.json()["error"]["message"]


def test_refusals_leave_half_of_the_spool_for_answers(mcp, monkeypatch):
    mcp.rpc("ping")
    monkeypatch.setattr("weathermcp.history.recording.probe_write", lambda: None)
    monkeypatch.setattr(availability, "GRACE_SECONDS", 0)
    availability.report_failure(OperationalError())
    assert mcp.call("get_weather").status_code == 503
    monkeypatch.setattr(spool, "MAX_BYTES", 1.9 * spool.backlog().bytes)
    assert mcp.call("get_weather").status_code == 503
    assert spool.backlog().records == 1
    availability.report_recovery()
    wait_until(lambda: counted("outcome") == {"ok": 1, "server_error": 2})
