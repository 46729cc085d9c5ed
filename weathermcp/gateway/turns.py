"""Keeps a flood from one source from slowing the others.

Threads take turns at the interpreter, so a call is as slow as all the running ones together. Only a
few of a source's requests run at a time, then, and the rest sleep. This never refuses anything: a
request that has waited long, or for which there is no room to wait, just goes on.
"""

import threading
from functools import cache
from typing import Self

from weathermcp.storage.connections import release

MAX_ASLEEP = 600  # With the calls that wait for upstreams, this leaves some of the threads free.

_beds = threading.Semaphore(MAX_ASLEEP)


class Line:
    def __init__(self, *, at_once: int, longest_wait: float) -> None:
        self.free = threading.Semaphore(at_once)
        self.longest_wait = longest_wait


STRANGERS = Line(at_once=4, longest_wait=3)
PAGES = Line(at_once=4, longest_wait=3)


@cache
def line_of(key_id: int | None) -> Line:
    # Enough for their records to share a commit.
    return STRANGERS if key_id is None else Line(at_once=32, longest_wait=1)


class Turn:
    __slots__ = ("_held", "_line")

    def __init__(self, line: Line) -> None:
        self._line = line
        self._held: list[threading.Semaphore] = []  # A list, as several threads may end it at once.

    def __enter__(self) -> Self:
        if self._line.free.acquire(blocking=False) or self._wait():
            self._held.append(self._line.free)
        return self

    def __exit__(self, *error: object) -> None:
        self.end()

    def end(self) -> None:
        try:
            self._held.pop().release()
        except IndexError:
            return

    def _wait(self) -> bool:
        if not _beds.acquire(blocking=False):
            return False
        try:
            release()
            return self._line.free.acquire(timeout=self._line.longest_wait)
        finally:
            _beds.release()
