"""Requests that get no record, and that the usage totals lack because the database is away.

They wait in the spool's file, with like requests summed in one row, so that no flood can fill it.
Only what that file cannot take waits in memory.
"""

import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from weathermcp.history import spool
from weathermcp.history.entries import Entry
from weathermcp.storage.group_commit import GroupCommit

MAX_KINDS = 20_000

_waiting: dict[str, Entry] = {}
_lock = threading.Lock()


def add(entries: Iterable[Entry], seconds: float) -> None:
    """Waits that long at most for them to reach the disk."""
    if counts := list(map(_as_count, entries)):
        _keep(counts)
        _saver.submit([None], seconds)


@contextmanager
def taken_from_memory() -> Iterator[list[Entry]]:
    """For storing them in the database. If that fails, they are put back."""
    entries = list(_take_all().values())
    try:
        yield entries
    except Exception:
        _keep(replace(entry, may_be_committed=True) for entry in entries)
        raise


def _as_count(entry: Entry) -> Entry:
    """Only what the totals need, so nothing about the caller is kept."""
    blank = replace(entry, arguments="", answer="", error="", rivals="", address="", client="")
    return replace(blank, cache="", place="", places={}, used_a_fallback=False)


def _kind_of(entry: Entry) -> str:
    """Requests of one kind can be summed. One that may be in the totals must keep its own id."""
    if entry.may_be_committed:
        return entry.request_id
    caller = (entry.simulated, entry.key_id, entry.key_name, entry.team)
    result = (entry.outcome, entry.is_metered, entry.unanswered)
    return repr((f"{entry.time:%F %R}", entry.tool, *caller, *result))


def _keep(entries: Iterable[Entry]) -> None:
    with _lock:
        for entry in entries:
            if (kind := _kind_of(entry)) in _waiting:
                _waiting[kind].times += entry.times
                _waiting[kind].duration_ms += entry.duration_ms
                _waiting[kind].quota_used += entry.quota_used
            elif len(_waiting) < MAX_KINDS:
                _waiting[kind] = entry


def _take_all() -> dict[str, Entry]:
    with _lock:
        taken = dict(_waiting)
        _waiting.clear()
    return taken


def _save(requests: list[None]) -> list[None]:
    if counts := _take_all():
        try:
            spool.add_counts(counts)
        except (sqlite3.Error, OSError):
            _keep(counts.values())
    return []


_saver = GroupCommit("count-saver", _save)
