"""How threads share the database."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django import db
from django.conf import settings
from django.db import connection, transaction

# The database is down, locked or full. Other database errors are about one statement.
UNAVAILABLE = (db.OperationalError, db.InterfaceError)

_sqlite_writer = threading.Lock()


def release() -> None:
    """Give this thread's connection back to the pool. Call it before any wait."""
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()


@contextmanager
def turn_to_write() -> Iterator[None]:
    """SQLite's writers poll for its lock, and in a crowd some starve. Here they queue instead."""
    # A transaction holds SQLite's lock already, and the head of the queue may be waiting for that.
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    if not _sqlite_writer.acquire(timeout=connection.settings_dict["OPTIONS"]["timeout"]):
        raise db.OperationalError("database is locked")
    try:
        yield
    finally:
        _sqlite_writer.release()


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
