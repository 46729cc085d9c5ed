"""Django's PostgreSQL backend, made to get over a restart, a failover, a hang and a crowd."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psycopg
from django import db
from django.db.backends.postgresql import base
from psycopg_pool import PoolTimeout

from weathermcp.storage import availability, connections
from weathermcp.storage.failures import NO_ANSWER
from weathermcp.storage.postgresql.connection import NoAnswer, PooledConnection

# A server cannot have stopped and started again in less time than this.
TRUSTED_SECONDS = 0.2
DRAIN_EVERY_SECONDS = 1.0
RETRY_SECONDS = 0.25


class DatabaseWrapper(base.DatabaseWrapper):
    place_in: threading.Semaphore | None = None  # The lane's, while this holds one of its places.
    drained_at = 0.0  # Shared by every thread, like the pool.

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.settings_dict["OPTIONS"]["pool"]["connection_class"] = PooledConnection
        self.execute_wrappers.append(self._drain_when_stuck)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        self.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
        try:
            self.place_in = availability.take_a_place_in_the_lane()
            return self._live_connection()
        except psycopg.Error as error:
            availability.note_a_callers_failure(db.OperationalError(str(error)))
            self._leave_place()
            raise

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._leave_place()

    def _leave_place(self) -> None:
        if self.place_in:
            self.place_in.release()
            self.place_in = None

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
        """After a failover, only a new connection can reach the server that takes writes."""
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
            # The pool's own health check sleeps after each dead connection, and so times out.
            # One dead connection means that all are dead.
            connection.close()
            self.pool.putconn(connection)
            self.pool.drain()
            if isinstance(error, NoAnswer):
                raise
            return self._from_the_pool()
        connection.checked_at = time.monotonic()
        return connection

    def _from_the_pool(self) -> Any:
        """The pool would only time out. This says why, and soon if it has no connection at all."""
        self.pool.open()
        started = time.monotonic()
        until = started + (connections.patience() or self.pool.timeout)
        while True:
            with suppress(PoolTimeout):
                return self.pool.getconn(RETRY_SECONDS)  # Each time, it tries to connect anew.
            refusal = PooledConnection.refusal_since(started)
            if time.monotonic() >= until or (refusal and not self.pool.get_stats()["pool_size"]):
                raise psycopg.OperationalError(refusal or NO_ANSWER)
