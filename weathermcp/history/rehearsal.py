"""Finds out whether a call could be recorded now, by writing a record and taking it back."""

import math
import threading
import time
from datetime import UTC, datetime

from django import db
from django.db import transaction

from weathermcp.history import tallies
from weathermcp.history.entries import Entry
from weathermcp.history.models import Record
from weathermcp.storage import bulk, counters, statements
from weathermcp.storage.connections import release

# Anyone can ask /readyz, so a process rehearses at most this often, and one thread at a time.
TRUSTED_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 4.0

_REHEARSALS = counters.window("rehearsals", "ever", 0)

_lock = threading.Lock()
_tried_at = -math.inf
_worked = False


def can_record() -> bool:
    global _tried_at, _worked
    release()
    if not _lock.acquire(timeout=LONGEST_WAIT_SECONDS):
        return False
    try:
        if time.monotonic() - _tried_at >= TRUSTED_SECONDS:
            _worked, _tried_at = _rehearse(), time.monotonic()
        return _worked
    finally:
        _lock.release()


def doubt() -> None:
    """A real record has failed, so the last success no longer counts."""
    global _tried_at
    if _worked:
        _tried_at = -math.inf


def _rehearse() -> bool:
    entry = Entry(time=datetime.fromtimestamp(0, UTC))  # Long ago, so it locks no total in use.
    try:
        with transaction.atomic():
            statements.execute(bulk.insertion(Record, [vars(entry)]))
            statements.execute(tallies.addition([entry]))
            transaction.set_rollback(True)
        counters.add({_REHEARSALS: 1})  # A full disk shows only when something is committed.
    except db.Error:
        return False
    return True
