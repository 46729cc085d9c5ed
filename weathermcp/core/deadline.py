"""The time by which a piece of work must end.

    with Deadline.after(5):
        call_service(...)  # Gives up within those five seconds.

The current deadline is a context variable, and not a parameter, because the database backends must
keep to it too and the ORM has no way to pass it to them.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Self

# Callers are promised a reply within 15 s. The other 3 s are for writing the history record.
WORK_SECONDS = 12.0
LONGEST_CALL_SECONDS = 14.5

_current: ContextVar["Deadline | None"] = ContextVar("deadline", default=None)


class Deadline:
    def __init__(self, ends_at: float) -> None:
        self.ends_at = ends_at  # On the clock of `time.monotonic`.
        self.upstream_seconds = 0.0

    @classmethod
    def after(cls, seconds: float) -> Self:
        return cls(time.monotonic() + seconds)

    @classmethod
    def current(cls) -> "Deadline":
        """Return the current deadline. Work that has none gets WORK_SECONDS from now."""
        return _current.get() or cls.after(WORK_SECONDS)

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.ends_at - time.monotonic())

    @contextmanager
    def waiting_for_upstream(self) -> Iterator[None]:
        """Add the block's time to `upstream_seconds`, which the call's history record shows."""
        started = time.monotonic()
        try:
            yield
        finally:
            self.upstream_seconds += time.monotonic() - started

    def __enter__(self) -> Self:
        self._token = _current.set(self)
        return self

    def __exit__(self, *error: object) -> None:
        _current.reset(self._token)


def seconds_left() -> float:
    """Return the time until the current deadline, or WORK_SECONDS if there is none."""
    return Deadline.current().seconds_left
