"""Keeps a flood of requests from one source from slowing the others.

Threads share one interpreter lock, so a call is as slow as all the running calls together. Each
source therefore has a few slots, and its other requests sleep until one is free. Nothing is refused
here: a request that has waited long, or that finds no room to wait, runs without a slot.
"""

import threading
import time
from collections import deque
from contextlib import suppress
from functools import cache
from typing import Self

from weathermcp.core.limiter import Limiter
from weathermcp.keys import limits
from weathermcp.storage import threads

# Even with the calls that wait for upstreams, this leaves some of the server's threads free.
MAX_WAITING = 600
POLL_SECONDS = 0.5
MAX_POLLS = 6
CONTENDED_SECONDS = 3  # A key has fewer slots for this long after another key's call.
# When the process uses less than this share of a core, the requests in the slots are waiting and
# not computing, so there is no point in queueing behind them.
IDLE_SHARE = 0.1

_waiting_room = Limiter(MAX_WAITING)


class FairQueue:
    """A semaphore that gives a freed slot to the request that has waited longest."""

    def __init__(self, slots: int) -> None:
        self._free = slots
        self._waiting: deque[threading.Event] = deque()
        self._lock = threading.Lock()

    def acquire(self) -> bool:
        """Wait a limited time for a slot, and return whether one was granted."""
        with self._lock:
            if self._free:
                self._free -= 1
                return True
            self._waiting.append(granted := threading.Event())
        _wait_for(granted)
        with self._lock:
            if not granted.is_set():
                self._waiting.remove(granted)
            return granted.is_set()

    def release(self) -> None:
        with self._lock:
            if self._waiting:
                self._waiting.popleft().set()
            else:
                self._free += 1


UNAUTHENTICATED = FairQueue(4)
PAGES = FairQueue(2)


def queue_for(key_id: int | None) -> FairQueue | None:
    """The queue for a key's requests, or None while no other key is active in this process.

    More slots let more records share a commit, and fewer leave more time to the other keys.
    """
    if key_id is None:
        return UNAUTHENTICATED
    if not limits.others_are_active_here(key_id, limits.ACTIVE_SECONDS):
        return None
    return _queue_of_key(
        key_id, 12 if limits.others_are_active_here(key_id, CONTENDED_SECONDS) else 32
    )


@cache
def _queue_of_key(key_id: int, slots: int) -> FairQueue:
    return FairQueue(slots)


class Slot:
    """Holds a slot for a `with` block, or until `release`. With no queue it does nothing."""

    __slots__ = ("_held", "_queue")

    def __init__(self, queue: FairQueue | None) -> None:
        self._queue = queue
        # It is a list because `pop` is atomic, and several of a call's threads may release the slot
        # at once.
        self._held: list[FairQueue] = []

    def __enter__(self) -> Self:
        if self._queue and self._queue.acquire():
            self._held.append(self._queue)
        return self

    def __exit__(self, *error: object) -> None:
        if self._held:
            self.release()

    def release(self) -> None:
        with suppress(IndexError):
            self._held.pop().release()


def _wait_for(granted: threading.Event) -> None:
    with _waiting_room.slot() as has_room:
        if not has_room:
            return
        for _ in range(MAX_POLLS):
            used = time.process_time()
            if threads.wait_for(granted, POLL_SECONDS):
                return
            if time.process_time() - used < IDLE_SHARE * POLL_SECONDS:
                return
