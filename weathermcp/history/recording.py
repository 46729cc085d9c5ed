"""Commits the entries of all waiting requests in one transaction, with their totals.

An entry counts as written only when its record, or its receipt, is in the database.
"""

import math
import threading
import time
from collections import Counter, deque
from collections.abc import Hashable, Sequence
from contextlib import suppress
from datetime import UTC, datetime

import structlog
from django import db
from django.db import transaction

from weathermcp.core.deadline import Deadline
from weathermcp.history import search, usage
from weathermcp.history.entries import Entry, claims_of, log_request
from weathermcp.history.models import Outcome, Receipt, Record
from weathermcp.keys import limits
from weathermcp.protocol.messages import METERED
from weathermcp.storage import availability, bulk, connections, counters, statements
from weathermcp.storage.counters import address_subject, start_of
from weathermcp.storage.statements import Statement
from weathermcp.storage.threads import GroupCommit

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


def inserts_for(entries: Sequence[Entry]) -> list[Statement]:
    """All that these requests add to the history: topics, records, receipts and usage totals."""
    stored = [(e, search.topic_of(e.arguments, e.places)) for e in entries if e.is_stored]
    return [
        search.topic_upsert(topic for _, topic in stored),
        bulk.insertion(Record, [vars(entry) | {"topic_id": topic.id} for entry, topic in stored]),
        bulk.insertion(Receipt, [vars(entry) for entry in entries if not entry.is_stored]),
        usage.rollup_upsert(entries),
    ]


def _commit_in_lane(entries: list[Entry]) -> Sequence[Entry]:
    with connections.use_partition(connections.BOOKKEEPING):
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
        availability.report_failure(error)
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
    probe_write()  # To find out whether it refuses all.
    return [entry]


def _transact(entries: Sequence[Entry]) -> None:
    claims = claims_of(entries)
    limits.stamp_last_use({e.key_id for e in entries if e.key_id and e.used_its_key})
    now = time.time()
    spent = [[_spent_receipts.popleft()] for _ in range(len(_spent_receipts))]
    tidying = statements.Statement(_DELETE_RECEIPT, spent)
    totals = statements.commit([tidying, *inserts_for(entries), limits.counting(claims, now)])
    limits.settle(claims, now, dict(totals))
    for entry in entries:
        if entry.is_stored:
            log_request(entry)


# Caps on the number of records

# In each clock hour and process.
REFUSALS_PER_SOURCE = 60
REFUSALS_WITHOUT_A_KEY = 600
OTHER_MESSAGES_PER_KEY = 600  # Pings, notifications, lists, and whatever is not understood.

_stored: Counter[Hashable] = Counter()
_hour = 0
_caps_lock = threading.Lock()


def apply_caps(entry: Entry) -> None:
    """Decide whether it is stored. A tool call, resource read or prompt of a key's always is."""
    global _hour
    caps: dict[Hashable, int]
    if entry.outcome in (Outcome.UNAUTHORIZED, Outcome.RATE_LIMITED) or not entry.key_name:
        caps = {entry.key_id or address_subject(entry.address): REFUSALS_PER_SOURCE}
        if entry.key_id is None:
            caps["strangers"] = REFUSALS_WITHOUT_A_KEY
    elif entry.is_metered or (entry.status == 503 and entry.method in ("", *METERED)):
        return
    else:
        caps = {("other", entry.key_id or entry.key_name): OTHER_MESSAGES_PER_KEY}
    with _caps_lock:
        if (hour := start_of("hour", time.time())) != _hour:
            _hour = hour
            _stored.clear()
        entry.is_stored = all(_stored[source] < cap for source, cap in caps.items())
        if entry.is_stored:
            _stored.update(caps.keys())


# The write probe

# Anyone can ask /readyz, so a process rehearses for them at most this often.
PROBE_TTL_SECONDS = 1.0
PROBE_TIMEOUT_SECONDS = 3.0

_REHEARSALS = counters.window("rehearsals", "ever", 0)

_probe_lock = threading.RLock()
_tried_at = -math.inf


def can_record(*, must_be_sure: bool = False) -> bool:
    """With `must_be_sure`, trust only a rehearsal that ended after this call began."""
    asked_at = time.monotonic()
    connections.release()
    # In an outage, the answer is known while another thread is trying.
    if _probe_lock.acquire(timeout=PROBE_TIMEOUT_SECONDS + 1 if availability.is_up() else 0):
        try:
            trusted_seconds = 0 if must_be_sure and availability.is_up() else PROBE_TTL_SECONDS
            if asked_at - _tried_at >= trusted_seconds:
                probe_write()
        finally:
            _probe_lock.release()
    return availability.is_up()


def probe_write() -> None:
    """Write a record, roll it back, and tell `availability` whether that worked."""
    global _tried_at
    entry = Entry(time=datetime.fromtimestamp(0, UTC))  # Long ago, so it locks no total in use.
    connections.release()
    with (
        _probe_lock,
        connections.use_partition(connections.BOOKKEEPING),
        Deadline.after(PROBE_TIMEOUT_SECONDS),
    ):
        try:
            with transaction.atomic():
                for statement in inserts_for([entry]):
                    statements.execute(statement)
                transaction.set_rollback(True)
            counters.add({_REHEARSALS: 1})  # A full disk shows only when something is committed.
        except db.Error as error:
            connections.close()
            availability.report_failure(error)
        else:
            availability.report_recovery()
        _tried_at = time.monotonic()
