"""Commits the entries of all waiting requests in one transaction, with their totals.

An entry counts as written only when its record is in the database.
"""

import time
from collections.abc import Sequence
from contextlib import suppress

import structlog
from django import db

from weathermcp.history import rehearsal, rows
from weathermcp.history.entries import Entry, claims_of, log_request
from weathermcp.history.models import Record
from weathermcp.keys import activity, limits
from weathermcp.storage import availability, connections, statements
from weathermcp.storage.group_commit import GroupCommit

QUICK_FAILURE_SECONDS = 0.2

log = structlog.get_logger()


def write(entries: Sequence[Entry], seconds: float) -> bool:
    """Return whether the entries were committed within that time."""
    return availability.is_up() and _group.submit(entries, seconds)


def _commit_in_lane(entries: list[Entry]) -> Sequence[Entry]:
    with connections.in_lane(connections.BOOKKEEPING):
        return _commit(entries)


_group = GroupCommit("history-writer", _commit_in_lane)


def _commit(entries: Sequence[Entry], *, may_retry: bool = True) -> Sequence[Entry]:
    """Return the entries that are not in the database."""
    if not availability.is_up():
        return entries
    started = time.monotonic()
    try:
        _transact(entries)
    except connections.UNAVAILABLE as error:
        connections.close()
        # A connection that died in mid-batch fails at once, and a new one may work.
        if may_retry and time.monotonic() - started < QUICK_FAILURE_SECONDS:
            return _commit(entries, may_retry=False)
        availability.note_failure(error)
        return entries
    except Exception as error:
        if len(entries) == 1:
            return _sort_out(entries[0], error)
        # One bad or repeated entry must not fail its neighbours.
        return [unwritten for entry in entries for unwritten in _commit([entry])]
    return []


def _sort_out(entry: Entry, error: Exception) -> list[Entry]:
    """An attempt that seemed to fail may have been committed after all. Only the table can tell."""
    with suppress(db.Error):
        if Record.objects.filter(request_id=entry.request_id).exists():
            limits.settle(claims_of([entry]), time.time(), {})
            return []
    log.error("record refused by the database", request_id=entry.request_id, exc_info=error)
    rehearsal.rehearse()  # To find out whether it refuses all.
    return [entry]


def _transact(entries: Sequence[Entry]) -> None:
    claims = claims_of(entries)
    activity.stamp_last_use({e.key_id for e in entries if e.key_id and e.used_its_key})
    now = time.time()
    totals = statements.commit([*rows.additions(entries), limits.counting(claims, now)])
    limits.settle(claims, now, dict(totals))
    for entry in entries:
        if entry.is_stored:
            log_request(entry)
