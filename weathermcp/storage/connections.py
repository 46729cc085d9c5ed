"""How threads share the database. These are all the rules.

1. No thread holds a connection while it waits. Start threads and wait for them with `threads`,
   which sees to that. Before any other wait, for a socket say, call `release`.
2. Calls share only a third of PostgreSQL's pool: see `call_lane`. So the history writer and the
   check of keys never queue behind a crowd of cache misses.
3. A process's writers take turns for SQLite. Its backend sees to that, with no help from callers.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django import db
from django.conf import settings
from django.db import connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.dispatch import receiver

# The database is down, locked, read-only or full. Other database errors are about one statement.
UNAVAILABLE = (db.OperationalError, db.InterfaceError)

is_in_call_lane = ContextVar("is_in_call_lane", default=False)


class _HeldConnection(threading.local):
    connection: BaseDatabaseWrapper | None = None


# Noted here because Django's own look-up is slow, and a cached call has no connection to find.
_held = _HeldConnection()


@receiver(connection_created)
def _note_connection(connection: BaseDatabaseWrapper, **kwargs: Any) -> None:
    _held.connection = connection


def release() -> None:
    """Give this thread's connection back to the pool, if it is from one."""
    if _held.connection and _held.connection.vendor == "postgresql":
        close()


def close() -> None:
    """Be done with this thread's connection, unless it is in a transaction."""
    if _held.connection and not _held.connection.in_atomic_block:
        _held.connection.close()
        _held.connection = None


@contextmanager
def call_lane() -> Iterator[None]:
    """Work in here, and in the threads that it starts, queues for the calls' part of the pool."""
    token = is_in_call_lane.set(True)
    try:
        yield
    finally:
        is_in_call_lane.reset(token)


def explain_failure(error: Exception) -> str:
    """One line for the operator, with no password in it."""
    reason = str(error).partition("\n")[0]
    if connection.vendor == "sqlite":
        name = settings.DATABASES["default"]["NAME"]
        return f"The database {name} cannot be used: {reason}. Check WEATHERMCP_HOME."
    return f"The PostgreSQL database cannot be used: {reason}. Check DATABASE_URL."
