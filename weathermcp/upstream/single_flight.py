"""Makes simultaneous misses for one thing share one fetch, in this process and across them all."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, TypeVar

from weathermcp.protocol import trace
from weathermcp.storage import leases
from weathermcp.storage.connections import release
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


def wait_for(result: Future[T], seconds: float = trace.WORK_SECONDS) -> T:
    """Wait for another thread's upstream call."""
    release()
    started = time.monotonic()
    try:
        return result.result(min(seconds, trace.time_left()))
    except TimeoutError:
        raise Busy("it did not answer in time") from None
    finally:
        trace.current().upstream_seconds += time.monotonic() - started


def _lead(name: str, stored: Callable[[], T | None], fetch: Callable[[], T]) -> T:
    while left := trace.time_left():
        with leases.holding(name, left + 1) as is_ours:
            if (value := stored()) is not None:
                return value
            if is_ours:
                return fetch()
        release()
        time.sleep(POLL_SECONDS)
    raise Busy("it did not answer in time")
