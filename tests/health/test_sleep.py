"""A machine that sleeps has no incident for it, and real failures still show afterwards."""

import time
from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.utils import timezone

from weathermcp.celery import app
from weathermcp.core import waking
from weathermcp.health import checks, incidents, monitor, tasks
from weathermcp.health.models import Incident
from weathermcp.storage import availability, threads


@pytest.fixture
def clock(time_machine, monkeypatch):
    """Moves both clocks on: by `sleep` all at once, and by `run` with the process awake."""
    time_machine.move_to(timezone.now())
    monotonic = time.monotonic

    class Clock:
        moved = 0

        def sleep(self, seconds):
            self.moved += seconds
            time_machine.shift(timedelta(seconds=seconds))

        def run(self, seconds):
            for _ in range(int(seconds)):
                waking.note_awake()
                self.sleep(1)

    clock = Clock()
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + clock.moved)
    waking.note_awake()
    yield clock
    if connection.vendor == "postgresql":
        # Those checked by the moved clock would be trusted until that time, even after a restart.
        connection.pool.drain()


def incidents_so_far():
    incidents.store_past_outages()
    return list(Incident.objects.values_list("name", flat=True))


@pytest.mark.parametrize("seconds_until_the_check", [0, 60])
def test_the_worker_gets_time_to_report_after_a_sleep(clock, seconds_until_the_check):
    watchdog = monitor.Watchdog()
    checks.note_heartbeat()
    clock.run(30)
    clock.sleep(120)
    clock.run(seconds_until_the_check)
    watchdog.check()
    assert (incidents_so_far(), checks.background().status) == ([], "unknown")

    clock.run(checks.heartbeat_timeout() + 1)
    watchdog.check()
    assert incidents_so_far() == ["background"]


def test_a_call_that_fails_on_waking_is_no_outage_of_the_upstream(clock, upstreams):
    upstreams["nws"].fault = "drop"
    clock.sleep(120)
    tasks.check_health()
    assert upstreams["nws"].calls
    assert incidents_so_far() == []

    clock.run(waking.SETTLE_SECONDS + 1)
    tasks.check_health()
    assert incidents_so_far() == ["nws"]


def test_a_task_waits_for_the_network_after_a_sleep(clock, monkeypatch):
    clock.sleep(120)
    monkeypatch.setattr(threads, "sleep", clock.run)
    app.tasks["weathermcp.health.tasks.prune_checks"].apply(throw=True)
    assert clock.moved == pytest.approx(120 + waking.SETTLE_SECONDS, abs=2)


@pytest.mark.parametrize(("began", "expected"), [("on waking", []), ("before", ["database"])])
def test_only_an_outage_of_the_database_that_the_sleep_caused_is_dropped(
    clock, recovery_paused, began, expected
):
    if began == "before":
        availability.report_failure(OperationalError())
    clock.sleep(120)
    availability.report_failure(OperationalError())
    availability.report_recovery()
    with recovery_paused:  # It may be storing the outage at this moment.
        assert incidents_so_far() == expected
