"""How threads share the database. These are all the rules.

1. No thread holds a connection while it waits. Start threads and wait for them with `threads`,
   which sees to that. Before any other wait, for a socket say, call `release`.
2. Work runs in a lane, which says how many threads may use the database at once, and how long
   each waits for an answer. So the history writer never queues behind a crowd, and a database
   that hangs holds nobody for long. Commands have no lane, and wait as long as it takes.
3. A process's writers take turns for SQLite. Its backend sees to that, with no help from callers.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from django import db
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.dispatch import receiver

from weathermcp.core.deadline import WORK_SECONDS, seconds_left

# The database is down, hung, locked, read-only or full. Other errors are about one statement.
UNAVAILABLE = (db.OperationalError, db.InterfaceError)

LEAST_PATIENCE_SECONDS = 0.3  # Work that has run out of time may still have to clear up.


class Lane(NamedTuple):
    places: threading.Semaphore | None = None  # How many connections it may hold at once.
    patience: float = 2.5  # Seconds, for a connection and then for each statement.
    has_a_caller: bool = False  # So it may go on without the database: see `availability`.


# The pool has twelve. Three are left for the lanes that need only one at a time.
CALLS = Lane(threading.Semaphore(4), has_a_caller=True)
NEW_KEYS = Lane(threading.Semaphore(2), has_a_caller=True)
OAUTH_CLIENTS = Lane(NEW_KEYS.places)  # They are strangers too.
PAGES = Lane(threading.Semaphore(3), patience=WORK_SECONDS)
PAGES_IN_AN_OUTAGE = Lane(PAGES.places)
ADMISSION = Lane(has_a_caller=True)
BOOKKEEPING = Lane()
TASKS = Lane(patience=WORK_SECONDS)

current_lane: ContextVar[Lane | None] = ContextVar("lane", default=None)


class _Held(threading.local):
    def __init__(self) -> None:
        self.connections: dict[str, BaseDatabaseWrapper] = {}


# Noted here because Django's own look-up is slow, and a cached call has no connection to find.
_held = _Held()


@receiver(connection_created)
def _note_connection(connection: BaseDatabaseWrapper, **kwargs: Any) -> None:
    _held.connections[connection.alias] = connection


def release() -> None:
    """Give this thread's connection back to the pool, if it is from one."""
    held = _held.connections.get(db.DEFAULT_DB_ALIAS)
    if held and held.vendor == "postgresql":
        _close(held)


def close() -> None:
    """Close this thread's connections, except one that is in a transaction."""
    for held in list(_held.connections.values()):
        _close(held)


@contextmanager
def in_lane(lane: Lane) -> Iterator[None]:
    """For the work in here, and in the threads that it starts."""
    token = current_lane.set(lane)
    try:
        yield
    finally:
        current_lane.reset(token)


def patience() -> float | None:
    """How many seconds the present work waits for the database, if there is a limit."""
    if (lane := current_lane.get()) is None:
        return None
    return min(lane.patience, seconds_left() + LEAST_PATIENCE_SECONDS)


def _close(held: BaseDatabaseWrapper) -> None:
    if not held.in_atomic_block:
        held.close()
        del _held.connections[held.alias]
