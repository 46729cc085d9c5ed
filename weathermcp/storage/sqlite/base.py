"""Django's SQLite backend, with a queue for writers.

SQLite makes writers poll for its lock, so under load some of them starve. Here a process's threads
wait on a lock of our own first, and only the one that holds it competes with other processes.
"""

import threading
import time
from collections.abc import Callable
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

from weathermcp.core.limiter import Limiter
from weathermcp.storage import availability, connections

_write_lock = threading.Lock()


class DatabaseWrapper(base.DatabaseWrapper):
    has_lock = False
    slot_in: Limiter | None = None  # The pool partition's limiter, while this holds a slot in it.

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(self._execute_with_lock)

    def commit(self) -> None:
        super().commit()
        self._release()

    def rollback(self) -> None:
        super().rollback()
        self._release()

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._release()

    def _execute_with_lock(self, execute: Callable[..., Any], sql: str, *args: Any) -> Any:
        if self.has_lock or sql.startswith(("SELECT", "PRAGMA")):
            return execute(sql, *args)
        self.slot_in = availability.acquire_partition_slot()
        seconds = connections.timeout() or self.settings_dict["OPTIONS"]["timeout"]
        until = time.monotonic() + seconds
        self.has_lock = _write_lock.acquire(timeout=seconds)
        try:
            if not self.has_lock:
                raise availability.DatabaseFailure(availability.LOCKED)
            self._wait_for_other_processes(max(0, until - time.monotonic()))
            return execute(sql, *args)
        except OperationalError as error:
            # SQLite raises the same class for a mistake in SQL, which is no outage.
            if availability.public_cause(error) == availability.LOCKED:
                availability.report_failure_in_a_call(error)
            raise
        finally:
            # A transaction keeps the lock until it ends.
            if not (self.has_lock and self.connection.in_transaction):
                self._release()

    def _wait_for_other_processes(self, seconds: float) -> None:
        self.connection.execute(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")

    def _release(self) -> None:
        if self.has_lock:
            self.has_lock = False
            _write_lock.release()
        if self.slot_in:
            self.slot_in.release()
            self.slot_in = None
