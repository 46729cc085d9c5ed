"""The thread that notices when the database is back, and stores what an outage left waiting."""

import sqlite3
from contextlib import suppress

from django import db
from django.conf import settings

from weathermcp.health import incidents
from weathermcp.history import recording, spool
from weathermcp.storage import availability, connections, memory, threads
from weathermcp.upstream import budget

IDLE_SECONDS = memory.SYNC_SECONDS / 2
RETRY_SECONDS = 0.25
CATCH_UP_SECONDS = 0.5


def _step() -> None:
    with connections.use_partition(connections.BOOKKEEPING):
        if not availability.is_up():
            recording.probe_write()
        if settings.DATABASE_OUTAGE_SECONDS:
            _prepare_for_an_outage()
        is_behind = _catch_up()
    connections.close()
    if not availability.is_up():
        threads.sleep(RETRY_SECONDS)
    elif not is_behind:
        availability.wait_for_failure(IDLE_SECONDS)


def _prepare_for_an_outage() -> None:
    """Keep the keys, profiles and quota totals in memory current, even while the process is idle.

    Otherwise an outage could find it accepting a long-revoked key, or unaware of a spent quota.
    """
    try:
        memory.poll_invalidations()
        memory.refill_all()
        budget.refresh_totals()
    except db.Error as error:
        availability.report_failure(error)


def _catch_up() -> bool:
    """Store what waited for the database, and return whether more is left."""
    if not availability.is_up():
        incidents.spool_outage()
        return False
    with suppress(db.Error):
        incidents.store_past_outages()
    # A failure is retried at the next step, and the health page reports a spool that does not
    # empty.
    with suppress(db.Error, sqlite3.Error, OSError):
        budget.flush_pending()
        return spool.replay(CATCH_UP_SECONDS)
    return False


keep_running = threads.Loop("recovery", _step).keep_running
