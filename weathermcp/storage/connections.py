"""How a process's threads share its database connections. There are three rules.

1. No thread holds a connection while it waits. The functions in `threads` see to that. Before any
   other wait, such as for a socket, call `release`.
2. Work runs in a pool partition, which limits how many connections that kind of work may hold, and
   how long it waits for the database. So the history writer never queues behind a flood of calls,
   and a database that hangs blocks nobody for long. Commands have no partition, and no timeout.
3. On SQLite, one thread of one process writes at a time, and the backend queues the others. A
   transaction holds that lock from its start. So parse, encode, hash and fetch before it begins,
   and delete many rows with `bulk.delete`.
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
from weathermcp.core.limiter import Limiter

# These mean that the database is down, hung, locked, read-only or full. Any other database error
# concerns only one statement.
UNAVAILABLE = (db.OperationalError, db.InterfaceError)

MIN_TIMEOUT_SECONDS = 0.3  # Work that is past its deadline may still have to clean up.


class PoolPartition(NamedTuple):
    limiter: Limiter | None = None  # Limits the connections that this work holds at once.
    timeout: float = 2.5  # Seconds to wait for a connection, and then for each statement.
    serves_a_call: bool = False  # Such work may go on without the database: see `availability`.


# The pool has twelve connections. The limiters share out nine, which leaves three for the
# partitions that need only one at a time.
CALLS = PoolPartition(Limiter(4), serves_a_call=True)
NEW_KEYS = PoolPartition(Limiter(2), serves_a_call=True)  # Looks up keys that are not in memory.
OAUTH_CLIENTS = PoolPartition(NEW_KEYS.limiter)  # Shared, since neither has been authenticated.
PAGES = PoolPartition(Limiter(3), timeout=WORK_SECONDS)
PAGES_IN_AN_OUTAGE = PoolPartition(PAGES.limiter)
ADMISSION = PoolPartition(serves_a_call=True)
BOOKKEEPING = PoolPartition()
TASKS = PoolPartition(timeout=WORK_SECONDS)

current_partition: ContextVar[PoolPartition | None] = ContextVar("partition", default=None)


class _Held(threading.local):
    def __init__(self) -> None:
        self.connections: dict[str, BaseDatabaseWrapper] = {}


# Each thread's open connections. Django's own look-up is too slow to make on every cached call.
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
def use_partition(partition: PoolPartition) -> Iterator[None]:
    """Run the block, and any work that it hands to a `threads.Pool`, in this partition."""
    token = current_partition.set(partition)
    try:
        yield
    finally:
        current_partition.reset(token)


def timeout() -> float | None:
    """Return how many seconds the current work may wait for the database, if there is a limit."""
    if (partition := current_partition.get()) is None:
        return None
    return min(partition.timeout, seconds_left() + MIN_TIMEOUT_SECONDS)


def _close(held: BaseDatabaseWrapper) -> None:
    if not held.in_atomic_block:
        held.close()
        del _held.connections[held.alias]
