"""A psycopg connection that gives up on a server that hangs."""

import math
import time
from contextlib import suppress
from typing import Any, ClassVar, Self

import psycopg

from weathermcp.storage import connections
from weathermcp.storage.failures import NO_ANSWER

CANCEL_SECONDS = 0.2


class NoAnswer(psycopg.OperationalError):
    pass


class PooledConnection(psycopg.Connection[Any]):
    checked_at = -math.inf
    # The pool connects on threads of its own, and keeps their errors to itself.
    _last_refusal: ClassVar[tuple[float, str]] = (-math.inf, "")

    @classmethod
    def connect(cls, *args: Any, **kwargs: Any) -> Self:
        try:
            return super().connect(*args, **kwargs)
        except psycopg.Error as error:
            PooledConnection._last_refusal = (time.monotonic(), str(error))
            raise

    @classmethod
    def refusal_since(cls, instant: float) -> str:
        refused_at, reason = cls._last_refusal
        return reason if refused_at >= instant else ""

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        """Every exchange with the server goes through here.

        A `statement_timeout` would not do: a server that hangs does not enforce it.
        """
        if timeout is not None or (patience := connections.patience()) is None:
            return super().wait(gen, interval, timeout)
        until = time.monotonic() + patience
        try:
            return super().wait(gen, interval, patience)
        except psycopg.OperationalError:
            if time.monotonic() < until:
                raise
        # Or else each statement that waits for a lock would keep one of the server's connections.
        with suppress(psycopg.Error):
            self.cancel_safe(timeout=CANCEL_SECONDS)
        self.close()
        raise NoAnswer(NO_ANSWER)
