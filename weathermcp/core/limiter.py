"""Limits how many pieces of work of one kind run at once in this process.

    uploads = Limiter(4, per_key=2)

    with uploads.slot(key_id) as has_slot:
        if not has_slot:
            raise TooManyUploads
        ...

A limit that holds across processes needs the database: see `storage.leases`.
"""

import math
import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager


class Limiter:
    """A semaphore that can also keep one key, such as one caller, from taking every slot."""

    def __init__(self, limit: float = math.inf, *, per_key: int | None = None) -> None:
        self.limit = limit
        self.per_key = per_key
        self._held: dict[Hashable, int] = {}
        self._total = 0
        self._borrowed = 0  # How many slots are held beyond their keys' own limits.
        self._waiting = 0
        self._lock = threading.Lock()
        self._released = threading.Condition(self._lock)

    def acquire(
        self, key: Hashable = None, *, timeout: float | None = 0, may_borrow: bool = False
    ) -> bool:
        """Take a slot, and return whether there was one. A `timeout` of None waits for ever.

        With `may_borrow`, the key may go beyond `per_key` while slots are free. Borrowed slots
        never keep out a key that is within its own limit, so the total can briefly exceed `limit`.
        """
        with self._lock:
            if not (self._has_room(key, may_borrow) or self._wait(key, may_borrow, timeout)):
                return False
            self._borrowed += self._is_at_limit(key)
            self._held[key] = self._held.get(key, 0) + 1
            self._total += 1
            return True

    def release(self, key: Hashable = None) -> None:
        """Give a slot back. Any thread may do this, and not only the one that took it."""
        with self._lock:
            if still_held := self._held.pop(key) - 1:
                self._held[key] = still_held
            self._total -= 1
            self._borrowed -= self._is_at_limit(key)
            if self._waiting:
                # With a limit per key, the first waiter's key may still be at its own.
                self._released.notify(1 if self.per_key is None else self._waiting)

    @contextmanager
    def slot(self, key: Hashable = None, *, timeout: float | None = 0) -> Iterator[bool]:
        """Hold a slot for the length of a block, and yield whether there was one."""
        has_slot = self.acquire(key, timeout=timeout)
        try:
            yield has_slot
        finally:
            if has_slot:
                self.release(key)

    def held_by(self, key: Hashable) -> int:
        return self._held.get(key, 0)

    @property
    def in_use(self) -> int:
        return self._total

    def _wait(self, key: Hashable, may_borrow: bool, timeout: float | None) -> bool:
        self._waiting += 1
        try:
            return timeout != 0 and self._released.wait_for(
                lambda: self._has_room(key, may_borrow), timeout
            )
        finally:
            self._waiting -= 1

    def _has_room(self, key: Hashable, may_borrow: bool) -> bool:
        if self._is_at_limit(key):
            return may_borrow and self._total < self.limit
        return self._total - self._borrowed < self.limit

    def _is_at_limit(self, key: Hashable) -> bool:
        return self.per_key is not None and self._held.get(key, 0) >= self.per_key
