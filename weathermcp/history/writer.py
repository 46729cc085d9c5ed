"""Commits the entries of all waiting requests in one transaction, with their totals.

An entry counts as written only when its record, or its receipt, is in the database.
"""

import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress

import structlog
from django import db

from weathermcp.history import rehearsal, rows
from weathermcp.history.entries import Entry, claims_of, log_request
from weathermcp.history.models import Receipt, Record
from weathermcp.keys import limits
from weathermcp.storage import availability, connections, statements
from weathermcp.storage.group_commit import GroupCommit

QUICK_FAILURE_SECONDS = 0.2

_DELETE_RECEIPT = "DELETE FROM history_receipt WHERE request_id = %s"
_spent_receipts: deque[str] = deque()  # The next transaction deletes them.

log = structlog.get_logger()


def write(entries: Sequence[Entry], seconds: float) -> bool:
    """Return whether the entries were committed within that time."""
    if not availability.is_up():
        return False
    for entry in entries:
        entry.may_be_committed = True
    if is_committed := _group.submit(entries, seconds):
        _spent_receipts.extend(entry.request_id for entry in entries if not entry.is_stored)
    return is_committed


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
        if any(kind.objects.filter(request_id=entry.request_id) for kind in (Record, Receipt)):
            limits.settle(claims_of([entry]), time.time(), {})
            return []
    log.error("record refused by the database", request_id=entry.request_id, exc_info=error)
    rehearsal.rehearse()  # To find out whether it refuses all.
    return [entry]


def _transact(entries: Sequence[Entry]) -> None:
    claims = claims_of(entries)
    limits.stamp_last_use({e.key_id for e in entries if e.key_id and e.used_its_key})
    now = time.time()
    spent = [[_spent_receipts.popleft()] for _ in range(len(_spent_receipts))]
    tidying = statements.Statement(_DELETE_RECEIPT, spent)
    totals = statements.commit([tidying, *rows.additions(entries), limits.counting(claims, now)])
    limits.settle(claims, now, dict(totals))
    for entry in entries:
        if entry.is_stored:
            log_request(entry)
