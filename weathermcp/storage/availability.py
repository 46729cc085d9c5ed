"""Tracks whether the database works, why not, and what this process may do meanwhile.

                 Keys that it knows   Other keys   Tools that change things   Records go to
    UP           served               looked up    run                        the database
    FROM_MEMORY  served               503          503                        the spool
    DOWN         503                  503          503                        the spool

Any failure of the database ends UP: it may be gone, hung, read-only or out of connections.
FROM_MEMORY lasts until DATABASE_OUTAGE_SECONDS after the process last checked for revoked keys, so
by default it is skipped. The gateway's recovery thread keeps trying a write, and the first write
that works brings UP back.

Code that serves a call wraps each query in `with_db_fallback`, and says what to do without it:

    availability.with_db_fallback(read_the_row, fallback=lambda: None)
"""

import math
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple, TypeVar

import structlog
from django import db
from django.conf import settings

from weathermcp.core import process_state, waking
from weathermcp.core.deadline import Deadline, seconds_left
from weathermcp.core.limiter import Limiter
from weathermcp.storage import connections

T = TypeVar("T")

GRACE_SECONDS = 2.0  # A call waits this long before its 503, so a quick restart refuses nobody.
POLL_SECONDS = 0.25

# Why the database failed. Public pages show these, so they name no host, user or file.
NO_ANSWER = "it does not answer"
LOCKED = "it is locked"
_UNREACHABLE = "it could not be reached"
_NO_CONNECTIONS = "it has no connection to spare (max_connections)"
_UNWRITABLE = "it cannot be written to"
_READ_ONLY = "it cannot be written to, as it is read-only"
_BAD_DISK = "it cannot be written to, as its disk is full or failing"

TIMEOUT_SQLSTATE = "HYT00"  # The SQL standard's "timeout expired". Our own backend sets it.
_INSUFFICIENT_PRIVILEGE = "42501"
_CAUSE_BY_SQLSTATE = {
    "25006": _READ_ONLY,  # read_only_sql_transaction
    "53100": _BAD_DISK,  # disk_full
    "53300": _NO_CONNECTIONS,  # too_many_connections
    "55P03": LOCKED,  # lock_not_available
    "57014": NO_ANSWER,  # query_canceled
    "58030": _BAD_DISK,  # io_error
    TIMEOUT_SQLSTATE: NO_ANSWER,
}
_CAUSE_BY_SQLITE_CODE = {
    sqlite3.SQLITE_BUSY: LOCKED,
    sqlite3.SQLITE_ERROR: _UNWRITABLE,  # A missing table or column, for example.
    sqlite3.SQLITE_FULL: _BAD_DISK,
    sqlite3.SQLITE_IOERR: _BAD_DISK,
    sqlite3.SQLITE_LOCKED: LOCKED,
    sqlite3.SQLITE_READONLY: _READ_ONLY,
}

log = structlog.get_logger()


class State(Enum):
    UP = auto()
    FROM_MEMORY = auto()
    DOWN = auto()


class DatabaseFailure(db.OperationalError):
    """A failure that we detect, and the driver does not. Its message is one of the causes above."""


class DatabaseUnavailable(DatabaseFailure):
    """The work was refused because of an outage that is already known. A caller gets a 503."""


class _Outage(NamedTuple):
    cause: str
    serves_from_memory_until: float  # On the clock of `time.monotonic`.
    began_at: float


class PastOutage(NamedTuple):
    cause: str
    began_at: float  # Unix time.
    ended_at: float


# Outages that have ended, until the recovery thread stores them as incidents.
past_outages: deque[PastOutage] = deque(maxlen=100)

_outage: _Outage | None = None
_revocations_checked_at = -math.inf
_changed = threading.Condition()


@process_state.on_reset
def _reset() -> None:
    report_recovery()
    past_outages.clear()


def state() -> State:
    if (outage := _outage) is None:
        return State.UP
    return State.FROM_MEMORY if time.monotonic() < outage.serves_from_memory_until else State.DOWN


def is_up() -> bool:
    return _outage is None


def cause() -> str:
    """Return why the state is not UP, in words that are safe to show."""
    return outage.cause if (outage := _outage) else ""


def outage_so_far() -> PastOutage | None:
    return PastOutage(outage.cause, outage.began_at, time.time()) if (outage := _outage) else None


def allows_answers() -> bool:
    """Return whether a call may be answered. In DOWN, first wait briefly for a recovery."""
    if state() is State.DOWN:
        _wait_until(is_up, min(GRACE_SECONDS, seconds_left()))
    return state() is not State.DOWN


def wait_for_failure(seconds: float) -> None:
    _wait_until(lambda: not is_up(), seconds)


def with_db_fallback(work: Callable[[], T], *, fallback: Callable[[], T]) -> T:
    """Run `work`, which needs the database. In FROM_MEMORY run `fallback`, and in DOWN raise.

    The fallback is only for work that serves a call. In a task or a command, `work` just fails.
    """
    if not _serves_a_call():
        return work()
    if is_up():
        try:
            return work()
        except connections.UNAVAILABLE as error:
            report_failure(error)
            connections.close()
    if not allows_answers():
        raise DatabaseUnavailable(cause())
    return work() if is_up() else fallback()


def best_effort(work: Callable[[], object]) -> None:
    """Run `work` if the database is up, and ignore the database's failure."""
    if is_up():
        try:
            work()
        except connections.UNAVAILABLE:
            connections.close()


def acquire_partition_slot() -> Limiter | None:
    """Wait for a slot in the current pool partition, and return the limiter to release afterwards.

    The backends call this. It raises if an outage begins while a call is waiting. At the deadline
    it returns None: the work goes on without a slot, and the database's own short timeout applies.
    """
    partition, deadline = connections.current_partition.get(), Deadline.current()
    if partition is None or (limiter := partition.limiter) is None:
        return None
    has_slot = limiter.acquire()
    while not has_slot and deadline.seconds_left:
        has_slot = limiter.acquire(timeout=POLL_SECONDS)
        if partition.serves_a_call and not is_up():
            if has_slot:
                limiter.release()
            raise DatabaseUnavailable(cause())
    return limiter if has_slot else None


def report_failure(error: Exception) -> None:
    """Begin an outage, or update its cause. A call that had no time left proves nothing."""
    global _outage
    if isinstance(error, DatabaseUnavailable) or (_serves_a_call() and not seconds_left()):
        return
    with _changed:
        if earlier := _outage:
            _outage = earlier._replace(cause=public_cause(error))
        else:
            until = _revocations_checked_at + settings.DATABASE_OUTAGE_SECONDS
            _outage = _Outage(public_cause(error), until, time.time())
        _changed.notify_all()
    if earlier is None:
        log.warning("database down", cause=cause(), state=state().name.lower())


def report_failure_in_a_call(error: Exception) -> None:
    """Report a failure only if the current work serves a call.

    The backends do this before they free a slot, so that the next call fails without a wait.
    """
    if _serves_a_call():
        report_failure(error)


def report_recovery() -> None:
    global _outage
    with _changed:
        earlier, _outage = _outage, None
        _changed.notify_all()
    if earlier:
        # A wait for the database that spans a sleep of the machine times out on waking.
        if not (waking.is_settling() and time.time() - earlier.began_at < waking.SETTLE_SECONDS):
            past_outages.append(PastOutage(earlier.cause, earlier.began_at, time.time()))
        log.info("database back")


def report_revocations_checked() -> None:
    """Note that the keys in memory are current. FROM_MEMORY is timed from the last such moment."""
    global _revocations_checked_at
    _revocations_checked_at = time.monotonic()


def public_cause(error: Exception) -> str:
    """Say why the database failed, going by the driver's error code. It is safe to show."""
    if not isinstance(error, connections.UNAVAILABLE):
        return _UNWRITABLE
    link: BaseException | None = error
    while link:  # Django raises its own error from the driver's.
        if isinstance(link, DatabaseFailure):
            return str(link)
        if sqlstate := getattr(link, "sqlstate", None):
            return _CAUSE_BY_SQLSTATE.get(sqlstate, _UNREACHABLE)
        if code := getattr(link, "sqlite_errorcode", None):
            return _CAUSE_BY_SQLITE_CODE.get(code & 0xFF, _UNREACHABLE)  # The primary code.
        link = link.__cause__
    return _UNREACHABLE


def explain(error: Exception) -> str:
    """Return one line for the operator, with the driver's reason and what to check."""
    reason = str(error).partition("\n")[0]
    if db.connection.vendor == "sqlite":
        name = settings.DATABASES["default"]["NAME"]
        return f"The database {name} cannot be used: {reason}. Check WEATHERMCP_HOME."
    if public_cause(error) == _NO_CONNECTIONS:
        advice = "Raise max_connections, or use PgBouncer."
    elif getattr(error.__cause__, "sqlstate", None) == _INSUFFICIENT_PRIVILEGE:
        advice = "The user in DATABASE_URL must own the tables: name their owner, or change it."
    else:
        advice = "Check DATABASE_URL."
    return f"The PostgreSQL database cannot be used: {reason}. {advice}"


def _serves_a_call() -> bool:
    partition = connections.current_partition.get()
    return partition is not None and partition.serves_a_call


def _wait_until(condition: Callable[[], bool], seconds: float) -> None:
    connections.release()
    with _changed:
        _changed.wait_for(condition, seconds)
