"""Errands: fetches on threads of their own, which go on when their callers stop waiting."""

import contextvars
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Generic, NamedTuple, TypeVar

import structlog

from weathermcp.core.deadline import Deadline
from weathermcp.datasets.cache import Rationed
from weathermcp.protocol.errors import Unavailable
from weathermcp.storage import connections, threads
from weathermcp.upstream import evidence, shares
from weathermcp.upstream.errors import Busy
from weathermcp.upstream.services import Service

T = TypeVar("T")

MOST_IN_A_GROUP = 16  # Of those that an answer can do without.

log = structlog.get_logger()


class Order(NamedTuple, Generic[T]):
    name: str  # All who order the same name share one errand.
    group: str  # Errands that are likely to fail together.
    service: Service
    seconds: float
    work: Callable[[], T]  # It raises Unavailable when the service fails.
    stored: Callable[[], T | None]  # What there is without asking the service.
    rest_seconds: float = 5  # After a failure, until the next that an answer can do without.


class Errand(Generic[T]):
    def __init__(self, order: Order[T]) -> None:
        self.order = order
        self._started = time.monotonic()
        self._result: Future[T] = Future()
        self._is_done_or_hopeless = threading.Event()

    def result(self) -> T:
        """Waits as long as the call may. Raises what the work raised, TimeoutError or Busy."""
        deadline = Deadline.current()
        with shares.waiting_place(), deadline.waiting_for_upstream():
            return threads.result_of(self._result, deadline.seconds_left)

    def result_within(self, seconds: float) -> T | None:
        """The seconds count from the errand's start. Nobody waits for a service that is down."""
        deadline = Deadline.current()
        left = min(self._started + seconds - time.monotonic(), deadline.seconds_left)
        if left > 0 and not self._is_done_or_hopeless.is_set():
            with suppress(Busy), shares.waiting_place(), deadline.waiting_for_upstream():
                threads.wait_for(self._is_done_or_hopeless, left)
        has_worked = self._result.done() and not self._result.exception()
        return self._result.result() if has_worked else None

    def _run(self) -> None:
        # It counts against the share of the key that began it, but in no call's record.
        whose = shares.claimant.get()
        claimant = whose and shares.Claimant(whose.name, whose.others_are_active)
        try:
            with Deadline.after(self.order.seconds), shares.on_behalf_of(claimant):
                self._result.set_result(self._stored_or_fetched())
        except Exception as error:
            if not isinstance(error, (Unavailable, *connections.UNAVAILABLE)):
                log.exception("unexpected error", thread="errand")
            who = _claimant_name() if isinstance(error, Rationed) else ""
            _failed_at[self.order.group, who] = time.monotonic()
            self._result.set_exception(error)
        finally:
            self._is_done_or_hopeless.set()

    def _stored_or_fetched(self) -> T:
        if evidence.is_failing(self.order.service):
            if found := self.order.stored():
                return found
            self._is_done_or_hopeless.set()
        return self.order.work()

    @property
    def is_running(self) -> bool:
        return not self._result.done()


_errands: dict[str, Errand[Any]] = {}
_failed_at: dict[tuple[str, str], float] = {}  # By group, and by key if its share was the cause.
_lock = threading.Lock()


def start(order: Order[T]) -> Errand[T]:
    """Or join the one that is running."""
    with _lock:
        for name in [name for name, errand in _errands.items() if not errand.is_running]:
            del _errands[name]
        if order.name not in _errands:
            errand, context = Errand(order), contextvars.copy_context()
            threads.start("errand", lambda: context.run(errand._run))
            _errands[order.name] = errand
        return _errands[order.name]


def start_if_welcome(order: Order[T]) -> Errand[T] | None:
    """For what an answer can do without: not just after a failure, nor behind many others."""
    running = [errand.order for errand in list(_errands.values()) if errand.is_running]
    if all(each.name != order.name for each in running):
        failures = (_failed_at.get((order.group, who)) for who in ("", _claimant_name()))
        is_resting = any(at and time.monotonic() - at < order.rest_seconds for at in failures)
        if is_resting or sum(each.group == order.group for each in running) >= MOST_IN_A_GROUP:
            return None
    return start(order)


def _claimant_name() -> str:
    claimant = shares.claimant.get()
    return claimant.name if claimant else ""
