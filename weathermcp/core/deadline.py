"""How long a piece of work may take.

    with Deadline.after(5):
        call_service(...)  # Gives up within those five seconds.

This module is the one owner of the deadline in force. It is not passed by hand because the ORM,
which must keep to it too, has no parameter for it.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Self

# Callers are promised an end within 15 s. The rest is kept for writing the record.
WORK_SECONDS = 12.0

_in_force: ContextVar["Deadline | None"] = ContextVar("deadline", default=None)


class Deadline:
    def __init__(self, ends_at: float) -> None:
        self.ends_at = ends_at  # By `time.monotonic`.
        self.upstream_seconds = 0.0

    @classmethod
    def after(cls, seconds: float) -> Self:
        return cls(time.monotonic() + seconds)

    @classmethod
    def current(cls) -> "Deadline":
        """The deadline in force. Work that has none gets as long as a call would."""
        return _in_force.get() or cls.after(WORK_SECONDS)

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.ends_at - time.monotonic())

    @contextmanager
    def waiting_for_upstream(self) -> Iterator[None]:
        """Count the time spent in here, which the call's record shows."""
        started = time.monotonic()
        try:
            yield
        finally:
            self.upstream_seconds += time.monotonic() - started

    def __enter__(self) -> Self:
        self._token = _in_force.set(self)
        return self

    def __exit__(self, *error: object) -> None:
        _in_force.reset(self._token)


def seconds_left() -> float:
    """Of the running call. Work that has no deadline gets as long as a call would."""
    return Deadline.current().seconds_left
