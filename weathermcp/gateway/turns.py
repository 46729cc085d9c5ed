"""Keeps a flood from one source from slowing the others.

Threads take turns at the interpreter, so a call is as slow as all the running ones together. Only a
few of a source's requests run at a time, then, and the rest sleep. This never refuses anything: a
request that has waited long, or for which there is no room to wait, just goes on.
"""

import threading
import time
from collections import deque
from contextlib import suppress
from functools import cache
from typing import Self

from weathermcp.keys import activity
from weathermcp.storage import threads

MAX_ASLEEP = 600  # With the calls that wait for upstreams, this leaves some of the threads free.
LOOK_EVERY_SECONDS = 0.5
MOST_LOOKS = 6
IN_THE_WAY_SECONDS = 3  # For this long after another key's call.
IDLE_SHARE = 0.1  # Of a core. Below it, the turns are held by slow requests, and not busy ones.

_beds = threading.Semaphore(MAX_ASLEEP)


class Line:
    """Like a semaphore, but a turn that ends goes to whoever has waited longest."""

    def __init__(self, turns: int) -> None:
        self._free = turns
        self._waiting: deque[threading.Event] = deque()
        self._lock = threading.Lock()

    def join(self) -> bool:
        """Return whether a turn was had."""
        with self._lock:
            if self._free:
                self._free -= 1
                return True
            self._waiting.append(is_ours := threading.Event())
        _wait_for(is_ours)
        with self._lock:
            if not is_ours.is_set():
                self._waiting.remove(is_ours)
            return is_ours.is_set()

    def leave(self) -> None:
        with self._lock:
            if self._waiting:
                self._waiting.popleft().set()
            else:
                self._free += 1


STRANGERS = Line(4)
PAGES = Line(2)


def line_of(key_id: int | None) -> Line | None:
    """More turns let more records share a commit, and fewer leave more time to another key."""
    if key_id is None:
        return STRANGERS
    if not activity.others_are_active_here(key_id, activity.ACTIVE_SECONDS):
        return None
    return _line_of_key(
        key_id, 12 if activity.others_are_active_here(key_id, IN_THE_WAY_SECONDS) else 32
    )


@cache
def _line_of_key(key_id: int, turns: int) -> Line:
    return Line(turns)


class Turn:
    __slots__ = ("_held", "_line")

    def __init__(self, line: Line | None) -> None:
        self._line = line
        self._held: list[Line] = []  # A list, since several of a call's threads may end it at once.

    def __enter__(self) -> Self:
        if self._line and self._line.join():
            self._held.append(self._line)
        return self

    def __exit__(self, *error: object) -> None:
        if self._held:
            self.end()

    def end(self) -> None:
        with suppress(IndexError):
            self._held.pop().leave()


def _wait_for(turn: threading.Event) -> None:
    if not _beds.acquire(blocking=False):
        return
    try:
        for _ in range(MOST_LOOKS):
            used = time.process_time()
            if threads.wait_for(turn, LOOK_EVERY_SECONDS):
                return
            if time.process_time() - used < IDLE_SHARE * LOOK_EVERY_SECONDS:
                return
    finally:
        _beds.release()
