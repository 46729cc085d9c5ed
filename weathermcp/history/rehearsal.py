"""Finds out whether a call could be recorded now, by writing a record and taking it back."""

import math
import threading
import time
from datetime import UTC, datetime

from django import db
from django.db import transaction

from weathermcp.core.deadline import Deadline
from weathermcp.history import rows
from weathermcp.history.entries import Entry
from weathermcp.storage import availability, connections, counters, statements

# Anyone can ask /readyz, so a process rehearses for them at most this often.
TRUSTED_SECONDS = 1.0
LONGEST_SECONDS = 3.0

_REHEARSALS = counters.window("rehearsals", "ever", 0)

_lock = threading.RLock()
_tried_at = -math.inf


def can_record(*, must_be_sure: bool = False) -> bool:
    """With `must_be_sure`, trust only a rehearsal that ended after this call began."""
    asked_at = time.monotonic()
    connections.release()
    # In an outage, the answer is known while another thread is trying.
    if _lock.acquire(timeout=LONGEST_SECONDS + 1 if availability.is_up() else 0):
        try:
            trusted_seconds = 0 if must_be_sure and availability.is_up() else TRUSTED_SECONDS
            if asked_at - _tried_at >= trusted_seconds:
                rehearse()
        finally:
            _lock.release()
    return availability.is_up()


def rehearse() -> None:
    """Write a record, roll it back, and tell `availability` whether that worked."""
    global _tried_at
    entry = Entry(time=datetime.fromtimestamp(0, UTC))  # Long ago, so it locks no total in use.
    connections.release()
    with _lock, connections.in_lane(connections.BOOKKEEPING), Deadline.after(LONGEST_SECONDS):
        try:
            with transaction.atomic():
                for statement in rows.additions([entry]):
                    statements.execute(statement)
                transaction.set_rollback(True)
            counters.add({_REHEARSALS: 1})  # A full disk shows only when something is committed.
        except db.Error as error:
            connections.close()
            availability.note_failure(error)
        else:
            availability.note_recovery()
        _tried_at = time.monotonic()
