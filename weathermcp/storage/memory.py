"""Memory tiers: what a process remembers of a table, up to a number of bytes.

After changing a row, call its tier's `invalidate`. Every process then empties that one tier.
"""

import math
import threading
import time
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

from cachetools import LRUCache
from django.db import OperationalError, transaction

from weathermcp.storage import availability, connections, counters
from weathermcp.storage.failures import NO_ANSWER

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

SYNC_SECONDS = 1.0
ENTRY_BYTES = 450  # What a short key, a tuple around the value and the tier's index take.

# Counts every invalidation. It is the only counter that a node of version 1.0 reads and adds to.
_ALL_TIERS = counters.window("memory-revision", "ever", 0)


class Memory(Generic[K, V]):
    def __init__(self, name: str, *, megabytes: float, size_of: Callable[[V], int]) -> None:
        self.revision = counters.window(f"memory-revision:{name}", "ever", 0)
        self._most_bytes = int(megabytes * 1_000_000)
        self._size_of: Callable[[V], int] = lambda value: size_of(value) + ENTRY_BYTES
        self._lock = threading.Lock()
        self.clear()
        _tiers.append(self)

    def get(self, key: K) -> V | None:
        with self._lock:
            return self._entries.get(key)

    def load(self, key: K, loader: Callable[[], V | None]) -> V | None:
        """Run the loader and remember what it gives, unless that is None or would never fit."""
        # What was read before a `clear` goes into the discarded entries, and not the new ones.
        entries = self._entries
        value = loader()
        if value is not None and self._size_of(value) <= self._most_bytes:
            with self._lock:
                entries[key] = value
        return value

    def put(self, key: K, value: V) -> None:
        self.load(key, lambda: value)

    def clear(self) -> None:
        self._entries: LRUCache[K, V] = LRUCache(self._most_bytes, self._size_of)

    def invalidate(self) -> None:
        counters.add({self.revision: 1, _ALL_TIERS: 1})
        transaction.on_commit(self.clear)


_tiers: list[Memory[Any, Any]] = []
_sync_lock = threading.Lock()
_synced_at = -math.inf
_failure: tuple[float, str] | None = None  # When the last look failed, and why.
_revisions: dict[counters.Window, float] = {}


def sync() -> None:
    """Before a call: notice another process's `invalidate`, or raise if no call may be served."""
    if _is_due() or not availability.is_up():
        with connections.in_lane(connections.ADMISSION):
            availability.either(look_for_changes, otherwise=lambda: None)


def look_for_changes() -> None:
    """It makes one query, at most once a second."""
    global _synced_at, _failure
    if not _is_due():
        return
    asked_at = time.monotonic()
    # Other threads wait for the answer: what they remember may hold a revoked key.
    if not _sync_lock.acquire(timeout=connections.patience() or -1):
        raise OperationalError(NO_ANSWER)
    try:
        if _failure and _failure[0] > asked_at:  # Waiting a second time would help nobody.
            raise OperationalError(_failure[1])
        if _is_due():
            _clear_changed_tiers()
            _synced_at = time.monotonic()
            availability.note_revocations_seen()
    except connections.UNAVAILABLE as error:
        _failure = (time.monotonic(), str(error))
        raise
    finally:
        _sync_lock.release()


def invalidate_all() -> None:
    """Empty every tier of every process."""
    counters.add({tier.revision: 1 for tier in _tiers} | {_ALL_TIERS: len(_tiers)})
    transaction.on_commit(forget)


def forget() -> None:
    """Empty every tier of this process, as a restart would."""
    for tier in _tiers:
        tier.clear()


def _is_due() -> bool:
    return time.monotonic() - _synced_at >= SYNC_SECONDS


def _clear_changed_tiers() -> None:
    latest = counters.read([_ALL_TIERS, *(tier.revision for tier in _tiers)])
    changes = {revision: latest[revision] - _revisions.get(revision, 0) for revision in latest}
    _revisions.update(latest)
    # A change that no tier accounts for came from another version, and could concern any of them.
    if changes.pop(_ALL_TIERS) != sum(changes.values()):
        forget()
    for tier in _tiers:
        if changes[tier.revision]:
            tier.clear()
