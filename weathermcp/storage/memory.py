"""Memory tiers: each process's LRU caches of database rows, bounded in bytes.

After changing a row, call its tier's `invalidate`. Every process then empties that tier.
"""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

from cachetools import LRUCache
from django.db import OperationalError, transaction

from weathermcp.core import process_state
from weathermcp.storage import availability, connections, markers

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

SYNC_SECONDS = 1.0
ENTRY_BYTES = 400  # The overhead of an entry: a short key, a tuple and the LRU index.


class _Entries(OrderedDict[K, V]):
    """The least recently used first. cachetools takes four times as long, and twice the room."""

    size = 0  # In bytes.


class MemoryTier(Generic[K, V]):
    def __init__(
        self,
        name: str,
        *,
        megabytes: float | Callable[[], float],
        size_of: Callable[[V], int],
        refills: int = 0,
    ) -> None:
        """`size_of` gives a value's bytes, and must give the same for as long as it is held.

        A function for `megabytes` lets a tier use room that another leaves free. `refills` is how
        many recent keys `refill` loads again once the tier is emptied.
        """
        self.marker = f"invalidated:{name}"
        self._megabytes = megabytes if callable(megabytes) else lambda: megabytes
        self._size_of: Callable[[V], int] = lambda value: size_of(value) + ENTRY_BYTES
        self._lock = threading.Lock()
        self._refills = refills
        self._loaders: LRUCache[K, Callable[[], V | None]] = LRUCache(refills)
        self._refilled: object = None
        self.clear()
        _tiers.append(self)

    @property
    def megabytes_used(self) -> float:
        return self._entries.size / 1_000_000

    def get(self, key: K) -> V | None:
        entries = self._entries
        with self._lock:
            if (value := entries.get(key)) is not None:
                entries.move_to_end(key)
        return value

    def load(self, key: K, loader: Callable[[], V | None]) -> V | None:
        """Run the loader and remember what it gives, unless that is None or would never fit."""
        # If `clear` runs during the load, the value may be stale. It then goes into the old cache.
        entries = self._entries
        value = loader()
        if value is not None:
            self._add(entries, key, value)
        if self._refills:
            with self._lock:
                if value is None:
                    self._loaders.pop(key, None)
                else:
                    self._loaders[key] = loader
        return value

    def was_loaded(self, key: K) -> bool:
        """Whether the key had a value lately, though the tier may have been emptied since."""
        return key in self._loaders

    def refill(self) -> None:
        """Load again what an invalidation dropped, so that it is at hand in an outage."""
        entries = self._entries
        if self._refills and entries is not self._refilled:
            with self._lock:
                loaders = list(self._loaders.items())
            for key, loader in loaders:
                if self.get(key) is None:
                    self.load(key, loader)
            self._refilled = entries

    def put(self, key: K, value: V) -> None:
        self.load(key, lambda: value)

    def clear(self) -> None:
        self._entries: _Entries[K, V] = _Entries()

    def invalidate(self) -> None:
        markers.touch(self.marker)
        transaction.on_commit(self.clear)

    def _add(self, entries: _Entries[K, V], key: K, value: V) -> None:
        size, room = self._size_of(value), self._megabytes() * 1_000_000
        if size > room:
            return
        with self._lock:
            if (replaced := entries.pop(key, None)) is not None:
                entries.size -= self._size_of(replaced)
            while entries and entries.size + size > room:
                entries.size -= self._size_of(entries.popitem(last=False)[1])
            entries[key] = value
            entries.size += size


_tiers: list[MemoryTier[Any, Any]] = []
_sync_lock = threading.Lock()
_synced_at = -math.inf
_failure: tuple[float, Exception] | None = None  # When the last poll failed, and why.
_versions: dict[str, int] = {}  # Of the tiers' markers, at the last poll.


def sync() -> None:
    """Before a call, apply other processes' invalidations. Raise if no call may be served."""
    if _is_due() or not availability.is_up():
        with connections.use_partition(connections.ADMISSION):
            availability.with_db_fallback(poll_invalidations, fallback=lambda: None)


def poll_invalidations() -> None:
    """Empty the tiers that any process has invalidated. It queries at most once a second."""
    global _synced_at, _failure
    if not _is_due():
        return
    asked_at = time.monotonic()
    # Other threads wait for the poll, since until then a tier may hold a revoked key.
    if not _sync_lock.acquire(timeout=connections.timeout() or -1):
        raise availability.DatabaseFailure(availability.NO_ANSWER)
    try:
        if _failure and _failure[0] > asked_at:  # The poll that this thread waited for has failed.
            raise OperationalError(str(_failure[1])) from _failure[1]
        if _is_due():
            _clear_changed_tiers()
            _synced_at = time.monotonic()
            availability.report_revocations_checked()
    except connections.UNAVAILABLE as error:
        _failure = (time.monotonic(), error)
        raise
    finally:
        _sync_lock.release()


def invalidate_all() -> None:
    """Empty every tier of every process."""
    markers.touch(*(tier.marker for tier in _tiers))
    transaction.on_commit(clear_all)


def clear_all() -> None:
    """Empty every tier of this process."""
    for tier in _tiers:
        tier.clear()


def refill_all() -> None:
    for tier in _tiers:
        tier.refill()


@process_state.on_reset
def _forget_all() -> None:
    for tier in _tiers:
        tier._loaders.clear()
    clear_all()


def _is_due() -> bool:
    return time.monotonic() - _synced_at >= SYNC_SECONDS


def _clear_changed_tiers() -> None:
    global _versions
    found = markers.read(tier.marker for tier in _tiers)
    latest = {name: marker.version for name, marker in found.items()}
    for tier in _tiers:
        if latest.get(tier.marker) != _versions.get(tier.marker):
            tier.clear()
    _versions = latest
