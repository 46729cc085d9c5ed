"""Group commit: request threads hand their entries to one writer and wait until they are durable.

An entry counts as written only when its record is in the database. One that the database cannot
take, for whatever reason, is kept and tried again.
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
from weathermcp.history import rehearsal, tallies
from weathermcp.history.entries import Entry
from weathermcp.history.models import Record
from weathermcp.keys import limits
from weathermcp.storage import bulk, statements, threads
from weathermcp.storage.connections import UNAVAILABLE, close

MAX_BACKLOG = 20_000
RETRIED_AT_ONCE = 200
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
    try:
        return threads.next_from(committed, seconds)
    except queue.Empty:
        return False


@cache
def _start() -> None:
    threads.start("history-writer", _run)


def _run() -> None:
    backlog: deque[Entry] = deque(maxlen=MAX_BACKLOG)
    retry_at = 0.0
    while True:
        jobs = []
        with suppress(queue.Empty):
            jobs.append(threads.next_from(_jobs, RETRY_SECONDS if backlog else None))
            while True:
                jobs.append(_jobs.get_nowait())
        unwritten = _commit([entry for batch, _ in jobs for entry in batch])
        _end_claims(unwritten)
        if unwritten:
            rehearsal.doubt()
        failed = {entry.request_id for entry in unwritten}
        for batch, committed in jobs:
            committed.put(failed.isdisjoint(entry.request_id for entry in batch))
        # Refusals that are only counted must not crowd out real records.
        has_room = len(backlog) < MAX_BACKLOG / 2
        backlog.extend(entry for entry in unwritten if entry.is_stored or has_room)
        if backlog and not unwritten and time.monotonic() >= retry_at:
            _catch_up(backlog)
            retry_at = time.monotonic() + RETRY_SECONDS


def _catch_up(backlog: deque[Entry]) -> None:
    """What fails again goes to the back, so that one bad entry cannot hold the others up."""
    while backlog:
        oldest = [backlog.popleft() for _ in range(min(RETRIED_AT_ONCE, len(backlog)))]
        if unwritten := _commit(oldest):
            backlog.extend(unwritten)
            return


def _commit(entries: Sequence[Entry], *, may_retry: bool = True) -> Sequence[Entry]:
    """Return the entries that are not in the database."""
    if not entries:
        return []
    started = time.monotonic()
    try:
        _transact(entries)
    except UNAVAILABLE:
        close()
        # A connection that died in mid-batch fails at once, and a new one may work.
        is_quick = time.monotonic() - started < QUICK_FAILURE_SECONDS
        return _commit(entries, may_retry=False) if may_retry and is_quick else entries
    except Exception as error:
        return _commit_one_by_one(entries) if len(entries) > 1 else _sort_out(entries[0], error)
    return []


def _commit_one_by_one(entries: Sequence[Entry]) -> list[Entry]:
    """One bad or repeated entry must not fail its neighbours."""
    return [unwritten for entry in entries for unwritten in _commit([entry])]


def _sort_out(entry: Entry, error: Exception) -> list[Entry]:
    """An attempt that seemed to fail may have been committed after all. Only the table can tell."""
    with suppress(db.Error):
        if Record.objects.filter(request_id=entry.request_id).exists():
            _end_claims([entry])
            return []
    if not entry.was_refused:
        entry.was_refused = True
        log.error("record refused by the database", request_id=entry.request_id, exc_info=error)
    return [entry]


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
