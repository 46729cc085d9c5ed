"""Group commit: request threads hand their entries to one writer and wait until they are durable.

Entries that the database cannot take are kept, and written when it is back.
"""

import queue
import threading
import time
from collections import Counter, deque
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import structlog
from django import db

from weathermcp.core import logs
from weathermcp.history import tallies
from weathermcp.history.entries import Entry
from weathermcp.history.models import Record
from weathermcp.keys import limits
from weathermcp.storage import bulk, statements
from weathermcp.storage.connections import UNAVAILABLE, release

MAX_BACKLOG = 20_000
RETRY_SECONDS = 2.0
QUICK_FAILURE_SECONDS = 0.5

log = structlog.get_logger()

_jobs: queue.SimpleQueue[tuple[Sequence[Entry], queue.SimpleQueue[bool]]] = queue.SimpleQueue()
_start_lock = threading.Lock()


def write(entries: Sequence[Entry], seconds: float) -> bool:
    """Return whether the entries were committed within that time."""
    with _start_lock:
        _start()
    committed: queue.SimpleQueue[bool] = queue.SimpleQueue()  # Far lighter than a Future.
    _jobs.put((entries, committed))
    release()
    try:
        return committed.get(timeout=seconds)
    except queue.Empty:
        return False


@cache
def _start() -> None:
    threading.Thread(target=_run, name="history-writer", daemon=True).start()


def _run() -> None:
    backlog: deque[Entry] = deque(maxlen=MAX_BACKLOG)
    while True:
        jobs = []
        with suppress(queue.Empty):
            jobs.append(_jobs.get(timeout=RETRY_SECONDS if backlog else None))
            while True:
                jobs.append(_jobs.get_nowait())
        entries = [entry for batch, _ in jobs for entry in batch]
        is_durable = _commit([*backlog, *entries])
        if is_durable:
            backlog.clear()
        else:
            _end_claims(entries)
            # Refusals that are only counted must not crowd out real records.
            has_room = len(backlog) < MAX_BACKLOG / 2
            backlog.extend(entry for entry in entries if entry.is_stored or has_room)
        for _, committed in jobs:
            committed.put(is_durable)
        release()


def _commit(entries: Sequence[Entry], *, may_retry: bool = True) -> bool:
    started = time.monotonic()
    try:
        _transact(entries)
    except UNAVAILABLE:
        db.connection.close()
        # A connection that died in mid-batch fails at once, and a new one may work.
        is_quick = time.monotonic() - started < QUICK_FAILURE_SECONDS
        return may_retry and is_quick and _commit(entries, may_retry=False)
    except Exception as error:
        if len(entries) > 1:  # One bad entry must not fail its neighbours.
            return all(_commit([entry]) for entry in entries)
        _end_claims(entries)
        # A duplicate id means that an earlier attempt was committed after all.
        if not isinstance(error, db.IntegrityError):
            log.exception("record refused by the database", record=vars(entries[0]))
    return True


def _transact(entries: Sequence[Entry]) -> None:
    calls = Counter(entry.key_id for entry in entries if entry.key_id and entry.is_reserved)
    statuses = [entry.status for entry in entries]
    limits.stamp_last_use(
        {entry.key_id for entry in entries if entry.key_id and entry.outcome != "unauthorized"}
    )
    records = bulk.insertion(Record, [vars(entry) for entry in entries if entry.is_stored])
    now = time.time()
    totals = statements.commit([records, tallies.addition(entries), limits.counting(calls, now)])
    limits.settle(calls, now, dict(totals))
    for entry, status in zip(entries, statuses, strict=True):
        if entry.status != status:
            _correct(entry)
    with logs.in_one_write():
        for entry in entries:
            entry.is_reserved = False
            if entry.is_stored:
                _log(entry)


def _correct(entry: Entry) -> None:
    """The commit was so slow that the caller has been given an error meanwhile."""
    seen = {name: getattr(entry, name) for name in ("outcome", "status", "error", "unanswered")}
    with suppress(*UNAVAILABLE):
        Record.objects.filter(request_id=entry.request_id).update(**seen)


def _log(entry: Entry) -> None:
    log.info(
        "request",
        request_id=entry.request_id,
        key=entry.key_name,
        method=entry.method,
        tool=entry.tool,
        outcome=entry.outcome,
        cache=entry.cache,
        duration_ms=entry.duration_ms,
    )


def _end_claims(entries: Sequence[Entry]) -> None:
    """A call that could not be recorded costs its key nothing."""
    for entry in entries:
        if entry.key_id and entry.is_reserved:
            entry.is_reserved = False
            limits.cancel(entry.key_id)
