"""Moves what is in the spool to the database, exactly once.

A record leaves the spool only after the database has committed it, in one transaction with its
totals. If the process dies between the two, the next one finds the record's request id there.
A request that is only counted has a receipt in place of a record.
"""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

import structlog
from cachetools import TTLCache
from django.db import transaction
from filelock import FileLock, Timeout

from weathermcp.history import rows, spool, tallies, uncounted
from weathermcp.history.entries import Entry
from weathermcp.history.models import Receipt, Record
from weathermcp.keys import limits
from weathermcp.storage import statements
from weathermcp.storage.connections import UNAVAILABLE

AT_ONCE = 500
REST_SECONDS = 30  # For a record that the database refuses.

_SEEN_BY_THE_CALLER = (
    *("outcome", "status", "error", "unanswered"),
    *("answer", "provider", "data_age_seconds", "used_a_fallback"),
)

_refused: TTLCache[str, bool] = TTLCache(10_000, REST_SECONDS)

log = structlog.get_logger()


def catch_up(seconds: float) -> bool:
    """Work for about that long at most. Returns whether there is more to do at once."""
    with uncounted.taken_from_memory() as counts:
        _store(counts)
    spool.close_counts()
    if not spool.read(after=0, limit=1):
        return False
    until, last = time.monotonic() + seconds, 0
    try:
        with FileLock(spool.path().with_suffix(".lock"), blocking=False):
            while batch := spool.read(after=last, limit=AT_ONCE):
                if moved := _move(batch):
                    spool.remove(moved)
                    if time.monotonic() > until:
                        return True
                last = max(batch)
    except Timeout:  # Another process is at it.
        pass
    return False


def _move(batch: Mapping[int, Entry | None]) -> list[int]:
    """Return the numbers of those that are now in the database."""
    due = {n: entry for n, entry in batch.items() if entry and entry.request_id not in _refused}
    try:
        _store(list(due.values()))
    except UNAVAILABLE:
        raise
    except Exception as error:
        if len(due) > 1:  # One bad record must not hold the others up.
            return [moved for number in due for moved in _move({number: due[number]})]
        for entry in due.values():
            _refused[entry.request_id] = True
            log.error("record refused by the database", request_id=entry.request_id, exc_info=error)
        return []
    return list(due)


def _store(entries: Sequence[Entry]) -> None:
    ids = [entry.request_id for entry in entries]
    stored = Record.objects.filter(request_id__in=ids)
    as_stored = {
        row.pop("request_id"): row for row in stored.values("request_id", *_SEEN_BY_THE_CALLER)
    }
    for entry in entries:
        if entry.request_id in as_stored:
            _correct(entry, replace(entry, **as_stored[entry.request_id]))
    counted = {*as_stored, *Receipt.objects.in_bulk(ids)}
    if not (new := [entry for entry in entries if entry.request_id not in counted]):
        return
    for key_id, at in {e.key_id: e.time for e in new if e.key_id and e.used_its_key}.items():
        limits.stamp_earlier_use(key_id, at)
    charged = [(e.subject, e.time.timestamp()) for e in new if e.key_id and e.is_charged]
    statements.commit([*rows.additions(new), limits.counting_late(charged)])


def _correct(entry: Entry, stored: Entry) -> None:
    """A commit that seemed to fail went through, after its caller had been given a 503."""
    if entry.status == stored.status:
        return
    record = Record.objects.filter(request_id=entry.request_id, status=stored.status)
    with transaction.atomic():
        if record.update(**{name: getattr(entry, name) for name in _SEEN_BY_THE_CALLER}):
            undone = replace(
                stored, times=-1, duration_ms=-stored.duration_ms, quota_used=-stored.quota_used
            )
            statements.execute(tallies.addition([undone, entry]))
