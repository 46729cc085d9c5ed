"""Runs a fetch on a thread of its own, so that it finishes even if its caller stops waiting."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Generic, TypeVar

import structlog

from weathermcp.core import process_state
from weathermcp.core.deadline import Deadline
from weathermcp.core.limiter import Limiter
from weathermcp.storage import connections, threads
from weathermcp.upstream import budget, service_status
from weathermcp.upstream.errors import Busy, UpstreamError
from weathermcp.upstream.services import Service

T = TypeVar("T")

MAX_OPTIONAL_FETCHES = 16  # No optional fetch starts while this many are running for one service.

log = structlog.get_logger()


class BackgroundFetch(Generic[T]):
    """One fetch, shared by all the callers in this process who want the same `name`.

    `fetch` may ask `service` and raise UpstreamError. `stored` gives what the database has.
    """

    def __init__(
        self,
        name: str,
        service: Service,
        *,
        timeout: float,
        fetch: Callable[[], T],
        stored: Callable[[], T | None],
    ) -> None:
        self.name = name
        self.group = service.name + service.part  # Fetches of one group tend to fail together.
        self._service, self._timeout, self._fetch, self._stored = service, timeout, fetch, stored
        self._started = time.monotonic()
        self._result: Future[T] = Future()
        self._stop_waiting = threading.Event()  # Set when it ends, or its service is known down.

    @property
    def is_running(self) -> bool:
        return not self._result.done()

    def result(self) -> T:
        """Wait until the call's deadline. Raises UpstreamError, or TimeoutError at the deadline."""
        deadline = Deadline.current()
        with budget.waiting_slot(), deadline.waiting_for_upstream():
            return threads.result_of(self._result, deadline.seconds_left)

    def result_within(self, seconds: float) -> T | None:
        """Wait until the fetch is that many seconds old, and give None unless it has succeeded.

        It does not wait for a service that is known to be down.
        """
        deadline = Deadline.current()
        left = min(self._started + seconds - time.monotonic(), deadline.seconds_left)
        if left > 0 and not self._stop_waiting.is_set():
            with suppress(Busy), budget.waiting_slot(), deadline.waiting_for_upstream():
                threads.wait_for(self._stop_waiting, left)
        has_succeeded = self._result.done() and not self._result.exception()
        return self._result.result() if has_succeeded else None

    def _run(self) -> None:
        # The key that started the fetch pays for it from its share. The call's own callbacks are
        # dropped, as its record may be written before the fetch ends.
        whose = budget.current_tenant.get()
        tenant = whose and budget.Tenant(whose.name, whose.others_are_active)
        try:
            with Deadline.after(self._timeout), budget.on_behalf_of(tenant):
                self._result.set_result(self._stored_or_fetched())
        except Exception as error:
            if not isinstance(error, (UpstreamError, *connections.UNAVAILABLE)):
                log.exception("unexpected error", thread="background-fetch")
            is_for_one_key = isinstance(error, UpstreamError) and error.is_tenant_specific
            _failed_at[self.group, _current_key() if is_for_one_key else ""] = time.monotonic()
            self._result.set_exception(error)
        finally:
            _running.release(self.group)
            self._stop_waiting.set()

    def _stored_or_fetched(self) -> T:
        if service_status.is_failing(self._service):
            if found := self._stored():
                return found
            self._stop_waiting.set()
        return self._fetch()


_fetches: dict[str, BackgroundFetch[Any]] = {}
# When a fetch last failed, by its group and a key's name. The name is empty unless the cause was
# that key's spent share, which is no reason to hold back other keys.
_failed_at: dict[tuple[str, str], float] = {}
_lock = threading.Lock()
_running = Limiter(per_key=MAX_OPTIONAL_FETCHES)  # By group.
process_state.on_reset(_failed_at.clear)


def start(fetch: BackgroundFetch[T]) -> BackgroundFetch[T]:
    """Start the fetch, or return the one of the same name that is already running."""
    with _lock:
        if running := _find_running(fetch.name):
            return running
        _running.acquire(fetch.group, may_borrow=True)
        return _launch(fetch)


def start_optional(fetch: BackgroundFetch[T], retry_after: float) -> BackgroundFetch[T] | None:
    """Like `start`, for data that an answer can do without.

    It gives None if the service failed in the last `retry_after` seconds, or has many fetches.
    """
    with _lock:
        if running := _find_running(fetch.name):
            return running
        failures = (_failed_at.get((fetch.group, key)) for key in ("", _current_key()))
        has_just_failed = any(at and time.monotonic() - at < retry_after for at in failures)
        if has_just_failed or not _running.acquire(fetch.group):
            return None
        return _launch(fetch)


def _find_running(name: str) -> BackgroundFetch[Any] | None:
    for ended in [each for each in _fetches.values() if not each.is_running]:
        del _fetches[ended.name]
    return _fetches.get(name)


def _launch(fetch: BackgroundFetch[T]) -> BackgroundFetch[T]:
    """Start a fetch whose slot has been taken. The fetch releases the slot when it ends."""
    try:
        threads.start("background-fetch", fetch._run, keep_context=True)
    except RuntimeError:  # The process may have no more threads.
        _running.release(fetch.group)
        raise
    _fetches[fetch.name] = fetch
    return fetch


def _current_key() -> str:
    tenant = budget.current_tenant.get()
    return tenant.name if tenant else ""
