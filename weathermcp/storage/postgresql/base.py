"""Django's PostgreSQL backend, made to get over a restart of the server and a crowd of callers."""

import threading
import time
from typing import Any

import psycopg
from django.db.backends.postgresql import base

from weathermcp.protocol import trace

# A server cannot have stopped and started again in less time than this.
TRUSTED_SECONDS = 0.2

# Calls that miss the cache share a third of the pool, and wait as long as their deadline allows.
# The history writer and the check of keys then never queue behind them.
_for_calls = threading.Semaphore(4)


class DatabaseWrapper(base.DatabaseWrapper):
    has_turn = False

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        if trace.is_in_call() and not self.has_turn:
            # With no time left, the pool's own short wait decides.
            self.has_turn = _for_calls.acquire(timeout=trace.time_left())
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
            _for_calls.release()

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
