"""What this process may do, as its database comes and goes.

                 Keys that it knows   Other keys   Tools that change things   Records go to
    UP           served               looked up    run                        the database
    FROM_MEMORY  served               503          503                        the spool
    DOWN         503                  503          503                        the spool

Any failure of the database ends UP: it may be gone, hung, read-only or out of connections.
FROM_MEMORY lasts until DATABASE_OUTAGE_SECONDS after the process last looked for revocations, so
by default it is skipped. `gateway.recovery` keeps trying a write, and the first to work brings UP
back.

Whatever a call needs from the database is asked for with `either`, which names what stands in:

    availability.either(lambda: read_the_row(), otherwise=lambda: None)
"""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple, TypeVar

import structlog
from django.conf import settings
from django.db import OperationalError

from weathermcp.core.deadline import Deadline, seconds_left
from weathermcp.storage import connections, failures

T = TypeVar("T")

GRACE_SECONDS = 2.0  # A call waits this long before its 503, so a quick restart refuses nobody.
LOOK_EVERY_SECONDS = 0.25

log = structlog.get_logger()


class State(Enum):
    UP = auto()
    FROM_MEMORY = auto()
    DOWN = auto()


class NotUp(OperationalError):
    """It cannot be done in the present state. A caller gets this as a 503."""


class _Outage(NamedTuple):
    cause: str
    memory_lasts_until: float
    began_at: float


class PastOutage(NamedTuple):
    cause: str
    began_at: float  # Unix time.
    ended_at: float


# They wait here until `gateway.recovery` has stored them as incidents.
past_outages: deque[PastOutage] = deque(maxlen=100)

_outage: _Outage | None = None
_revocations_seen_at = -math.inf
_changed = threading.Condition()


def state() -> State:
    if (outage := _outage) is None:
        return State.UP
    return State.FROM_MEMORY if time.monotonic() < outage.memory_lasts_until else State.DOWN


def is_up() -> bool:
    return _outage is None


def cause() -> str:
    """Why the state is not UP, in words that are safe to show."""
    return outage.cause if (outage := _outage) else ""


def outage_so_far() -> PastOutage | None:
    return PastOutage(outage.cause, outage.began_at, time.time()) if (outage := _outage) else None


def allows_answers() -> bool:
    if state() is State.DOWN:
        _wait_until(is_up, min(GRACE_SECONDS, seconds_left()))
    return state() is not State.DOWN


def wait_for_failure(seconds: float) -> None:
    _wait_until(lambda: not is_up(), seconds)


def either(work: Callable[[], T], *, otherwise: Callable[[], T]) -> T:
    """Do work that needs the database, or in FROM_MEMORY what stands in for it.

    Only work for a caller has a stand-in. A task or a command just fails.
    """
    lane = connections.current_lane.get()
    if lane is None or not lane.has_a_caller:
        return work()
    if is_up():
        try:
            return work()
        except connections.UNAVAILABLE as error:
            note_failure(error)
            connections.close()
    if not allows_answers():
        raise NotUp(cause())
    return work() if is_up() else otherwise()


def if_possible(work: Callable[[], object]) -> None:
    """For work that can be left undone, and so must neither fail a call nor make it wait."""
    if is_up():
        try:
            work()
        except connections.UNAVAILABLE:
            connections.close()


def take_a_place_in_the_lane() -> threading.Semaphore | None:
    """For the backends. Return what to release afterwards, or raise if the database goes meanwhile.

    With no time left, the work goes on without a place, and the database's own short wait decides.
    """
    lane, deadline = connections.current_lane.get(), Deadline.current()
    if lane is None or lane.places is None:
        return None
    has_place = lane.places.acquire(blocking=False)
    while not has_place and deadline.seconds_left:
        has_place = lane.places.acquire(timeout=LOOK_EVERY_SECONDS)
        if lane.has_a_caller and not is_up():
            if has_place:
                lane.places.release()
            raise NotUp(cause())
    return lane.places if has_place else None


def note_failure(error: Exception) -> None:
    global _outage
    lane = connections.current_lane.get()
    had_no_time = lane and lane.has_a_caller and not seconds_left()
    if had_no_time or isinstance(error, NotUp):
        return
    with _changed:
        earlier, seconds = _outage, settings.DATABASE_OUTAGE_SECONDS
        until = earlier.memory_lasts_until if earlier else _revocations_seen_at + seconds
        began_at = earlier.began_at if earlier else time.time()
        _outage = _Outage(failures.public_cause(error), until, began_at)
        _changed.notify_all()
    if earlier is None:
        log.warning("database down", cause=cause(), state=state().name.lower())


def note_a_callers_failure(error: Exception) -> None:
    """Backends call it before freeing a place, so that the next caller fails without a wait."""
    if (lane := connections.current_lane.get()) and lane.has_a_caller:
        note_failure(error)


def note_recovery() -> None:
    global _outage
    with _changed:
        earlier, _outage = _outage, None
        _changed.notify_all()
    if earlier:
        past_outages.append(PastOutage(earlier.cause, earlier.began_at, time.time()))
        log.info("database back")


def note_revocations_seen() -> None:
    global _revocations_seen_at
    _revocations_seen_at = time.monotonic()


def _wait_until(condition: Callable[[], bool], seconds: float) -> None:
    connections.release()
    with _changed:
        _changed.wait_for(condition, seconds)
