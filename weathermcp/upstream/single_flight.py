"""Makes simultaneous misses for one thing share one fetch, in this process and across them all."""

import hashlib
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, TypeVar

from weathermcp.core.deadline import WORK_SECONDS, Deadline
from weathermcp.storage import leases, threads
from weathermcp.upstream import shares
from weathermcp.upstream.errors import Busy, UpstreamError

T = TypeVar("T")

POLL_SECONDS = 0.05
_OUT_OF_TIME = "time ran out while this call waited for another that fetches the same"

_flights: dict[str, Future[Any]] = {}


def once(name: str, *, stored: Callable[[], T | None], fetch: Callable[[], T]) -> T:
    """`fetch` gets the thing and stores it, and `stored` finds what another process fetched."""
    with shares.waiting_place():
        ours: Future[T] = Future()
        while (flight := _flights.setdefault(name, ours)) is not ours:
            try:
                result: T = wait_for(flight)
            except UpstreamError as error:
                if not error.is_the_callers_own:  # Else the leader's key had spent its share.
                    raise
            else:
                return result
        try:
            try:
                result = _lead(name, stored, fetch)
            finally:
                del _flights[name]
        except Exception as error:
            ours.set_exception(error)
            raise
        ours.set_result(result)
        return result


@contextmanager
def one_at_a_time(name: str) -> Iterator[None]:
    """Waits until no other work of this name runs in any process. Raises Busy at the deadline."""
    deadline = Deadline.current()
    lease = f"turn:{hashlib.sha256(name.encode()).hexdigest()}"  # A lease's name is short.
    with shares.callers_waiting_place():
        while left := deadline.seconds_left:
            with leases.holding(lease, left + 1) as is_ours:
                if is_ours:
                    yield
                    return
            threads.sleep(POLL_SECONDS)
    raise Busy("the same work is still running for another call")


def wait_for(result: Future[T], seconds: float = WORK_SECONDS) -> T:
    """Wait for another thread's upstream call."""
    deadline = Deadline.current()
    try:
        with deadline.waiting_for_upstream():
            return threads.result_of(result, min(seconds, deadline.seconds_left))
    except TimeoutError:
        raise Busy(_OUT_OF_TIME) from None


def _lead(name: str, stored: Callable[[], T | None], fetch: Callable[[], T]) -> T:
    deadline = Deadline.current()
    while left := deadline.seconds_left:
        with leases.holding(name, left + 1) as is_ours:
            if (value := stored()) is not None:
                return value
            if is_ours:
                return fetch()
        threads.sleep(POLL_SECONDS)
    raise Busy(_OUT_OF_TIME)
