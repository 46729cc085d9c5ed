"""Django's SQLite backend, with a queue for writers.

SQLite's own writers poll for its lock, and in a crowd some of them starve.
"""

import threading
import time
from collections.abc import Callable
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

from weathermcp.storage import availability, connections

_writer = threading.Lock()


class DatabaseWrapper(base.DatabaseWrapper):
    has_turn = False
    place_in: threading.Semaphore | None = None  # The lane's, while this waits or has the turn.

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(self._execute_in_turn)

    def commit(self) -> None:
        super().commit()
        self._end_turn()

    def rollback(self) -> None:
        super().rollback()
        self._end_turn()

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._end_turn()

    def _execute_in_turn(self, execute: Callable[..., Any], sql: str, *args: Any) -> Any:
        if self.has_turn or sql.startswith(("SELECT", "PRAGMA")):
            return execute(sql, *args)
        self.place_in = availability.take_a_place_in_the_lane()
        patience = connections.patience() or self.settings_dict["OPTIONS"]["timeout"]
        until = time.monotonic() + patience
        self.has_turn = _writer.acquire(timeout=patience)
        try:
            if not self.has_turn:
                raise OperationalError("database is locked")
            self._wait_for_other_processes(max(0, until - time.monotonic()))
            return execute(sql, *args)
        except OperationalError as error:
            if "is locked" in str(error):  # SQLite raises the same class for a mistake in SQL.
                availability.note_a_callers_failure(error)
            raise
        finally:
            # A transaction keeps its turn until it ends.
            if not (self.has_turn and self.connection.in_transaction):
                self._end_turn()

    def _wait_for_other_processes(self, seconds: float) -> None:
        self.connection.execute(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")

    def _end_turn(self) -> None:
        if self.has_turn:
            self.has_turn = False
            _writer.release()
        if self.place_in:
            self.place_in.release()
            self.place_in = None
