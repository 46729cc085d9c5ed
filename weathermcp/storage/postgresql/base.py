"""Django's PostgreSQL backend, made to survive a restart, a failover, a hang and a full pool."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ClassVar, Self

import psycopg
from django import db
from django.db.backends.postgresql import base
from psycopg_pool import PoolTimeout

from weathermcp.core.limiter import Limiter
from weathermcp.storage import availability, connections

# A connection that was checked this recently is not checked again: no server restarts so fast.
TRUSTED_SECONDS = 0.2
DRAIN_EVERY_SECONDS = 1.0
RETRY_SECONDS = 0.25
CANCEL_SECONDS = 0.2

# libpq gives no SQLSTATE for a refusal to connect, so this one case has to go by the message.
_TOO_MANY_CONNECTIONS = (
    *("too many clients", "too many connections", "remaining connection slots"),
    "no more connections allowed",  # From PgBouncer.
)


class NoAnswer(psycopg.OperationalError):
    sqlstate = availability.TIMEOUT_SQLSTATE


class PooledConnection(psycopg.Connection[Any]):
    """A psycopg connection that gives up on a server that hangs."""

    checked_at = -math.inf
    # The pool connects on its own threads and swallows their errors, so the latest is kept here.
    _last_refusal: ClassVar[tuple[float, psycopg.Error | None]] = (-math.inf, None)

    @classmethod
    def connect(cls, *args: Any, **kwargs: Any) -> Self:
        try:
            return super().connect(*args, **kwargs)
        except psycopg.Error as error:
            if isinstance(error, psycopg.errors.ConnectionTimeout):
                error.sqlstate = NoAnswer.sqlstate
            elif any(words in str(error) for words in _TOO_MANY_CONNECTIONS):
                error.sqlstate = psycopg.errors.TooManyConnections.sqlstate
            PooledConnection._last_refusal = (time.monotonic(), error)
            raise

    @classmethod
    def refusal_since(cls, instant: float) -> psycopg.Error | None:
        refused_at, error = cls._last_refusal
        return error if refused_at >= instant else None

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        """Apply the pool partition's timeout. Every exchange with the server goes through here.

        A `statement_timeout` would not do, because a server that hangs does not enforce it.
        """
        if timeout is not None or (seconds := connections.timeout()) is None:
            return super().wait(gen, interval, timeout)
        until = time.monotonic() + seconds
        try:
            return super().wait(gen, interval, seconds)
        except psycopg.OperationalError:
            if time.monotonic() < until:
                raise
        # Unless it is cancelled, a statement that waits for a lock keeps a server connection busy.
        with suppress(psycopg.Error):
            self.cancel_safe(timeout=CANCEL_SECONDS)
        self.close()
        raise NoAnswer(availability.NO_ANSWER)


class DatabaseWrapper(base.DatabaseWrapper):
    slot_in: Limiter | None = None  # The pool partition's limiter, while this holds a slot in it.
    drained_at = 0.0  # Set on the class, since every thread shares the pool.

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.settings_dict["OPTIONS"]["pool"]["connection_class"] = PooledConnection
        self.execute_wrappers.append(self._drain_when_stuck)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        self.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
        self.slot_in = availability.acquire_partition_slot()
        try:
            with self.wrap_database_errors:
                return self._live_connection()
        except db.Error as error:
            availability.report_failure_in_a_call(error)
            self._release_slot()
            raise

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._release_slot()

    def _release_slot(self) -> None:
        if self.slot_in:
            self.slot_in.release()
            self.slot_in = None

    def _drain_when_stuck(self, execute: Callable[..., Any], *args: Any) -> Any:
        try:
            return execute(*args)
        except db.Error as error:
            if isinstance(error.__cause__, psycopg.errors.ReadOnlySqlTransaction):
                self._drain()
                raise db.OperationalError("it is read-only") from error
            if isinstance(error.__cause__, NoAnswer):
                self._drain()
            raise

    def _drain(self) -> None:
        """Replace the pool's connections. After a failover, only new ones reach the new primary."""
        if time.monotonic() - self.drained_at > DRAIN_EVERY_SECONDS:
            DatabaseWrapper.drained_at = time.monotonic()
            self.pool.drain()

    def _live_connection(self) -> Any:
        connection = self._from_the_pool()
        if time.monotonic() - connection.checked_at < TRUSTED_SECONDS:
            return connection
        try:
            self.pool.check_connection(connection)
        except psycopg.OperationalError as error:
            # One dead connection means that all are dead, so replace them together. The pool's own
            # check would sleep after each one, and so time out.
            connection.close()
            self.pool.putconn(connection)
            self.pool.drain()
            if isinstance(error, NoAnswer):
                raise
            return self._from_the_pool()
        connection.checked_at = time.monotonic()
        return connection

    def _from_the_pool(self) -> Any:
        """Get a connection, or raise with the server's reason, where the pool would only time out.

        If the server refuses and the pool is empty, raise without waiting for the whole timeout.
        """
        self.pool.open()
        started = time.monotonic()
        until = started + (connections.timeout() or self.pool.timeout)
        while True:
            with suppress(PoolTimeout):
                return self.pool.getconn(RETRY_SECONDS)  # Each call makes the pool try to connect.
            refusal = PooledConnection.refusal_since(started)
            is_late = time.monotonic() >= until
            if refusal and (is_late or not self.pool.get_stats()["pool_size"]):
                raise psycopg.OperationalError(str(refusal)) from refusal
            if is_late:
                raise NoAnswer(availability.NO_ANSWER)
