"""What travels with one call: its deadline, and the facts that its record needs."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal

# Callers are promised an end within 15 s. The rest is kept for writing the record.
WORK_SECONDS = 12.0

CacheResult = Literal["hit", "miss", "stale"]
_BEST_FIRST = (None, "hit", "miss", "stale")


@dataclass(slots=True)
class Trace:
    deadline: float
    places: dict[str, str] = field(default_factory=dict)
    cache: CacheResult | None = None
    upstream_seconds: float = 0.0
    changed_something: bool = False


_current: ContextVar[Trace | None] = ContextVar("trace", default=None)


@contextmanager
def tracing(deadline: float) -> Iterator[Trace]:
    trace = Trace(deadline)
    token = _current.set(trace)
    try:
        yield trace
    finally:
        _current.reset(token)


def current() -> Trace:
    """The running call's trace. Work outside a call gets a whole deadline and leaves no trace."""
    return _current.get() or Trace(time.monotonic() + WORK_SECONDS)


def is_in_call() -> bool:
    return _current.get() is not None


def time_left() -> float:
    return max(0.0, current().deadline - time.monotonic())


def note_place(place_id: str, label: str) -> None:
    current().places[place_id] = label


def note_cache(result: CacheResult) -> None:
    """A call that reads several things is recorded with its worst result."""
    trace = current()
    trace.cache = max(trace.cache, result, key=_BEST_FIRST.index)
