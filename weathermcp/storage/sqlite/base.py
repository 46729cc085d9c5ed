"""Django's SQLite backend, with a queue for writers.

SQLite makes writers poll for its lock, ever more rarely, so one that writes again and again starves
the others. Here a writer first waits its turn among the process's threads, and then among the
processes. In both queues it holds a "next" lock while it waits for the "write" lock. So whoever has
just written cannot write again before the one who was waiting.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base
from filelock import lock_descriptor, unlock_descriptor

from weathermcp.core.limiter import Limiter
from weathermcp.storage import availability, connections

POLL_SECONDS = 0.001

_next_thread, _writing_thread = threading.Lock(), threading.Lock()


class DatabaseWrapper(base.DatabaseWrapper):
    has_lock = False
    slot_in: Limiter | None = None  # The pool partition's limiter, while this holds a slot in it.

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._locks = ExitStack()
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
        try:
            self._wait_for_its_turn(until)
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

    def _wait_for_its_turn(self, until: float) -> None:
        with _thread_lock(_next_thread, until):
            self._locks.enter_context(_thread_lock(_writing_thread, until))
        name = self.settings_dict["NAME"]
        # If the files cannot be made, SQLite's own lock still keeps the data safe.
        with suppress(OSError), _file_lock(f"{name}-next.lock", until):
            self._locks.enter_context(_file_lock(f"{name}-write.lock", until))
        self.has_lock = True
        # Another program, which knows nothing of the queue, may hold SQLite's lock.
        self.connection.execute(f"PRAGMA busy_timeout = {_seconds_to(until) * 1000:.0f}")

    def _release(self) -> None:
        self.has_lock = False
        self._locks.close()
        if self.slot_in:
            self.slot_in.release()
            self.slot_in = None


@contextmanager
def _thread_lock(lock: "threading.Lock", until: float) -> Iterator[None]:
    if not lock.acquire(timeout=_seconds_to(until)):
        raise availability.DatabaseFailure(availability.LOCKED)
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _file_lock(path: str, until: float) -> Iterator[None]:
    """Like `FileLock`, which would cost every write ten times as much."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        while not lock_descriptor(descriptor, blocking=False):
            if not _seconds_to(until):
                raise availability.DatabaseFailure(availability.LOCKED)
            time.sleep(POLL_SECONDS)
        try:
            yield
        finally:
            unlock_descriptor(descriptor)
    finally:
        os.close(descriptor)


def _seconds_to(until: float) -> float:
    return max(0, until - time.monotonic())
