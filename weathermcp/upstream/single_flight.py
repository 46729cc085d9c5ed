"""Makes simultaneous misses for one thing share one fetch, in this process and across them all."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, TypeVar

from weathermcp.core.deadline import WORK_SECONDS, Deadline
from weathermcp.storage import leases, threads
from weathermcp.upstream.errors import Busy

T = TypeVar("T")

# Well below the web server's thread count, so that cache hits are served whatever the upstreams do.
MAX_WAITING = 320
POLL_SECONDS = 0.05

_room = threading.BoundedSemaphore(MAX_WAITING)
_flights: dict[str, Future[Any]] = {}


@contextmanager
def waiting() -> Iterator[None]:
    if not _room.acquire(blocking=False):
        raise Busy("too many callers are waiting for upstreams")
    try:
        yield
    finally:
        _room.release()


def once(name: str, *, stored: Callable[[], T | None], fetch: Callable[[], T]) -> T:
    """`fetch` gets the thing and stores it, and `stored` finds what another process fetched."""
    with waiting():
        ours: Future[T] = Future()
        flight: Future[T] = _flights.setdefault(name, ours)
        if flight is not ours:
            return wait_for(flight)
        try:
            ours.set_result(_lead(name, stored, fetch))
        except Exception as error:
            ours.set_exception(error)
        finally:
            del _flights[name]
        return ours.result()


def wait_for(result: Future[T], seconds: float = WORK_SECONDS) -> T:
    """Wait for another thread's upstream call."""
    deadline = Deadline.current()
    try:
        with deadline.waiting_for_upstream():
            return threads.result_of(result, min(seconds, deadline.seconds_left))
    except TimeoutError:
        raise Busy("it did not answer in time") from None


def _lead(name: str, stored: Callable[[], T | None], fetch: Callable[[], T]) -> T:
    deadline = Deadline.current()
    while left := deadline.seconds_left:
        with leases.holding(name, left + 1) as is_ours:
            if (value := stored()) is not None:
                return value
            if is_ours:
                return fetch()
        threads.sleep(POLL_SECONDS)
    raise Busy("it did not answer in time")
