"""How threads share the database."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import db
from django.conf import settings
from django.db import connection, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.dispatch import receiver

from weathermcp.protocol import trace

# The database is down, locked or full. Other database errors are about one statement.
UNAVAILABLE = (db.OperationalError, db.InterfaceError)

_sqlite_writer = threading.Lock()


class _Held(threading.local):
    connection: BaseDatabaseWrapper | None = None


# Noted here because Django's own look-up is slow, and a cached call has no connection to find.
_held = _Held()


@receiver(connection_created)
def _note_connection(connection: BaseDatabaseWrapper, **kwargs: Any) -> None:
    if connection.vendor == "postgresql":
        _held.connection = connection


def release() -> None:
    """Give this thread's connection back to the pool. Call it before any wait."""
    if _held.connection and not _held.connection.in_atomic_block:
        _held.connection.close()
        _held.connection = None


@contextmanager
def turn_to_write() -> Iterator[None]:
    """SQLite's writers poll for its lock, and in a crowd some starve. Here they queue instead."""
    # A transaction holds SQLite's lock already, and the head of the queue may be waiting for that.
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    # Near a call's deadline, waits are cut short, and that includes its clearing up.
    usual = connection.settings_dict["OPTIONS"]["timeout"]
    patience = min(usual, trace.time_left() / 2 + 0.2)
    if not _sqlite_writer.acquire(timeout=patience):
        raise db.OperationalError("database is locked")
    try:
        if patience < usual:
            _set_busy_timeout(patience)
        yield
    finally:
        _sqlite_writer.release()
        if patience < usual:
            _set_busy_timeout(usual)


def _set_busy_timeout(seconds: float) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")


@contextmanager
def write_transaction() -> Iterator[None]:
    with turn_to_write(), transaction.atomic():
        yield


def is_reachable() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM django_migrations LIMIT 1")
    except db.Error:
        return False
    return True


def explain_failure(error: Exception) -> str:
    """One line for the operator, with no password in it."""
    reason = str(error).partition("\n")[0]
    if connection.vendor == "sqlite":
        name = settings.DATABASES["default"]["NAME"]
        return f"The database {name} cannot be used: {reason}. Check WEATHERMCP_HOME."
    return f"The PostgreSQL database cannot be reached: {reason}. Check DATABASE_URL."
