"""A bounded memory tier in front of a table, emptied in every process when an admin edits data."""

import math
import threading
import time
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

from cachetools import LRUCache
from django.db import OperationalError, transaction

from weathermcp.storage import counters
from weathermcp.storage.connections import turn_to_write

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

SYNC_SECONDS = 1.0
_REVISION = counters.window("memory-revision", "ever", 0)


class Memory(Generic[K, V]):
    def __init__(self, size: int) -> None:
        self._size = size
        self._lock = threading.Lock()
        self.clear()
        _tiers.append(self)

    def get(self, key: K) -> V | None:
        with self._lock:
            return self._entries.get(key)

    def load(self, key: K, loader: Callable[[], V]) -> V:
        """Run the loader and remember what it gives, unless that is None."""
        # What was read before a `clear` goes into the discarded entries, and not the new ones.
        entries = self._entries
        value = loader()
        if value is not None:
            with self._lock:
                entries[key] = value
        return value

    def clear(self) -> None:
        self._entries: LRUCache[K, V] = LRUCache(self._size)


_tiers: list[Memory[Any, Any]] = []
_sync_lock = threading.Lock()
_synced_at = -math.inf
_revision = 0.0


def sync() -> None:
    """Notice another process's `invalidate`. Reads one row, at most once a second."""
    global _synced_at, _revision
    if time.monotonic() - _synced_at < SYNC_SECONDS:
        return
    # Other threads wait for the answer: what they remember may hold a revoked key.
    if not _sync_lock.acquire(timeout=1.5):
        raise OperationalError("the database does not answer")
    try:
        if time.monotonic() - _synced_at >= SYNC_SECONDS:
            latest = counters.read([_REVISION])[_REVISION]
            if latest != _revision:
                forget()
            _revision, _synced_at = latest, time.monotonic()
    finally:
        _sync_lock.release()


def invalidate() -> None:
    """Call after changing a row that a memory tier may hold."""
    with turn_to_write():
        counters.add({_REVISION: 1})
    transaction.on_commit(forget)


def forget() -> None:
    for tier in _tiers:
        tier.clear()
