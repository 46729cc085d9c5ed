"""Requests that get no record, and that the usage totals lack because the database is away.

They wait in memory, and not in the spool, so that no flood of them can fill it.
"""

import threading
from collections.abc import Iterable
from dataclasses import replace

from weathermcp.history import tallies
from weathermcp.history.entries import Entry
from weathermcp.storage import statements

MAX_KINDS = 20_000

_waiting: dict[tuple[object, ...], Entry] = {}
_lock = threading.Lock()


def add(entries: Iterable[Entry]) -> None:
    with _lock:
        for entry in entries:
            minute = entry.time.replace(second=0, microsecond=0)
            kind = (minute, entry.key_name, entry.tool, entry.outcome, entry.is_metered)
            if kind in _waiting:
                _waiting[kind].times += entry.times
                _waiting[kind].duration_ms += entry.duration_ms
                _waiting[kind].quota_used += entry.quota_used
            elif len(_waiting) < MAX_KINDS:
                _waiting[kind] = replace(
                    entry, arguments="", answer="", cache="", places={}, used_a_fallback=False
                )


def flush() -> None:
    with _lock:
        entries = list(_waiting.values())
        _waiting.clear()
    if entries:
        try:
            statements.execute(tallies.addition(entries))
        except Exception:
            add(entries)
            raise
