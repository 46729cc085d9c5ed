"""Django's PostgreSQL backend, made to get over a restart, a failover and a crowd of callers."""

import threading
import time
from collections.abc import Callable
from typing import Any

import psycopg
from django import db
from django.db.backends.postgresql import base

from weathermcp.core.deadline import Deadline
from weathermcp.storage.connections import is_in_call_lane

# A server cannot have stopped and started again in less time than this.
TRUSTED_SECONDS = 0.2
DRAIN_EVERY_SECONDS = 1.0

# A third of the pool. Calls wait for their turn as long as their deadline allows.
_call_lane = threading.Semaphore(4)


class DatabaseWrapper(base.DatabaseWrapper):
    has_turn = False
    drained_at = 0.0  # Shared by every thread, like the pool.

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(self._treat_read_only_as_down)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        if is_in_call_lane.get() and not self.has_turn:
            # With no time left, the pool's own short wait decides.
            self.has_turn = _call_lane.acquire(timeout=Deadline.current().seconds_left)
        try:
            return self._live_connection(conn_params)
        except psycopg.Error:
            self._end_turn()
            raise

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._end_turn()

    def _end_turn(self) -> None:
        if self.has_turn:
            self.has_turn = False
            _call_lane.release()

    def _treat_read_only_as_down(self, execute: Callable[..., Any], *args: Any) -> Any:
        try:
            return execute(*args)
        except db.InternalError as error:
            if not isinstance(error.__cause__, psycopg.errors.ReadOnlySqlTransaction):
                raise
            # After a failover, only a new connection can reach the server that takes writes.
            if self.pool and time.monotonic() - self.drained_at > DRAIN_EVERY_SECONDS:
                DatabaseWrapper.drained_at = time.monotonic()
                self.pool.drain()
            raise db.OperationalError("it is read-only") from error

    def _live_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        unchecked_for = time.monotonic() - getattr(connection, "checked_at", 0)
        if self.pool is None or unchecked_for < TRUSTED_SECONDS:
            return connection
        try:
            self.pool.check_connection(connection)
        except psycopg.OperationalError:
            # The pool's own health check sleeps after each dead connection, and so times out.
            # One dead connection means that all are dead.
            connection.close()
            self.pool.putconn(connection)
            self.pool.drain()
            return super().get_new_connection(conn_params)
        connection.checked_at = time.monotonic()
        return connection
