"""Makes calls wait for one another, in this process and across all processes.

`single_flight` makes simultaneous misses for one thing share one fetch. `one_at_a_time` is a lock.
`Slot` queues the calls to a service that accepts only a few of ours at a time.
"""

import hashlib
import math
import time
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

from weathermcp.core.deadline import WORK_SECONDS, Deadline
from weathermcp.storage import leases, threads
from weathermcp.storage.connections import UNAVAILABLE
from weathermcp.upstream import budget, service_status, transport
from weathermcp.upstream.budget import Priority
from weathermcp.upstream.errors import (
    NO_ANSWER,
    Busy,
    Outage,
    OverBudget,
    Unresponsive,
    UpstreamError,
)
from weathermcp.upstream.messages import Reply, Request
from weathermcp.upstream.services import Quota, Service

T = TypeVar("T")

LEASE_POLL_SECONDS = 0.05
SLOT_POLL_SECONDS = 0.03
CHECK_SECONDS = 0.25  # How often a request in flight checks which others are in flight.
SLACK_SECONDS = 0.5  # A service that had all but this much of its timeout has timed out.
QUEUED_SHARE = 0.2  # A call that spent more of its time in a queue than this is told so.
LEASE_SECONDS = 15.0

_FIRST = "first:"  # The label on the leases of the service that a quota's `goes_first` names.
_OUT_OF_TIME = "time ran out while this call waited for another that fetches the same"

_flights: dict[str, Future[Any]] = {}  # The fetches that this process is making, by name.


def single_flight(name: str, *, stored: Callable[[], T | None], fetch: Callable[[], T]) -> T:
    """Fetch the named thing once, however many threads and processes ask for it at the same time.

    `fetch` must also store what it gets, so that `stored` can find it in the other processes.
    """
    with budget.waiting_slot():
        ours: Future[T] = Future()
        while (flight := _flights.setdefault(name, ours)) is not ours:
            try:
                result: T = wait_for(flight)
            except UpstreamError as error:
                # If the fetch failed only because of its tenant's share, try again for ours.
                if not error.is_tenant_specific:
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
    """Wait until no other work of this name runs in any process. Raises Busy at the deadline."""
    deadline = Deadline.current()
    lease = f"lock:{hashlib.sha256(name.encode()).hexdigest()}"  # A lease's name has a size limit.
    with budget.waiting_slot_if_needed():
        while left := deadline.seconds_left:
            with leases.holding(lease, left + 1) as is_ours:
                if is_ours:
                    yield
                    return
            threads.sleep(LEASE_POLL_SECONDS)
    raise Busy("the same work is still running for another call")


def wait_for(result: Future[T], seconds: float = WORK_SECONDS) -> T:
    """Wait for another thread's upstream call. Raises Busy if time runs out."""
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
        threads.sleep(LEASE_POLL_SECONDS)
    raise Busy(_OUT_OF_TIME)


class Slot:
    """One call's place among the calls in flight to a service. Entering waits, or raises Busy.

    Each slot is a lease, so the limit holds across processes. Time that a call spends behind our
    other calls, here or in the service's own queue, is not held against the service: its timeout
    counts from when those calls have ended. If the caller's deadline comes first, the request stays
    in flight on another thread. The service would go on working on it anyway, and only its end
    shows whether the service works.
    """

    def __init__(self, service: Service, quota: Quota, priority: Priority, deadline: float) -> None:
        self._service, self._quota, self._priority = service, quota, priority
        self._deadline = deadline
        self._name = f"slot:{quota.name}"
        self._names = self._numbered(self._name, quota.in_flight)
        self._alone = f"slot:{service.name}:alone"  # The lease of a `one_at_a_time` service.
        self._held = ExitStack()
        self._own = ""
        self._has_the_service = False
        self._expires = math.inf
        self._arrived_at = time.monotonic()
        # The other calls that have been in flight at every check so far.
        self._others: set[leases.Hold] | None = None

    def __enter__(self) -> None:
        service, quota, tenant = self._service, self._quota, budget.current_tenant.get()
        with ExitStack() as held:
            if service.name in quota.one_at_a_time:
                # Only one call for each tenant competes, so a flood cannot starve the others.
                with ExitStack() as in_line:
                    if tenant:
                        self._take([f"next:{service.name}:{tenant.name}"], in_line)
                        self._expires = math.inf
                    self._take([self._alone], held)
                    self._has_the_service = True
            elif tenant and tenant.others_are_active():
                half = quota.in_flight * budget.TENANT_SHARE
                self._take(self._numbered(f"{self._name}:{tenant.name}", half), held)
            is_one_reserved = quota.goes_first not in ("", service.name) and len(self._names) > 1
            self._own = self._take(self._names[1:] if is_one_reserved else self._names, held)
            self._held = held.pop_all()

    def __exit__(self, *error: object) -> None:
        self._held.close()

    def send(self, request: Request, timeout: float) -> Reply:
        """Send the request. It raises Unresponsive only if the service had its whole timeout."""
        self._timeout, self._others, self._sent_at = timeout, None, time.monotonic()
        self._due = self._sent_at + timeout
        reply = transport.begin(self._service.base_url, request, self._expires - self._sent_at)
        if self._comes_in_time(reply, self._deadline, for_the_caller=True):
            return reply.result()
        if self._is_overdue():
            reply.cancel()
            raise Unresponsive(NO_ANSWER)
        began = self._due - timeout  # When the service could start on it.
        was_queued = began - self._arrived_at > QUEUED_SHARE * (time.monotonic() - self._arrived_at)
        held = self._held.pop_all()
        threads.start("late-reply", lambda: self._await_late_reply(reply, held), keep_context=True)
        raise _queued() if was_queued else UpstreamError(NO_ANSWER)

    def _take(self, names: list[str], stack: ExitStack) -> str:
        """Wait for one of these leases, and return its name."""
        label = _FIRST if self._service.name == self._quota.goes_first else ""
        while (left := self._deadline - time.monotonic()) > CHECK_SECONDS:
            holds = leases.holds({*names, *self._names, self._alone})
            in_flight = [hold for hold in holds if hold.name in self._names]
            taken = {hold.name for hold in holds}
            must_yield = self._priority.yields and len(in_flight) >= self._quota.running
            for name in [] if must_yield else [name for name in names if name not in taken]:
                seconds = max(left + 1, LEASE_SECONDS)
                with ExitStack() as attempt:
                    if attempt.enter_context(leases.holding(name, seconds, label)):
                        stack.enter_context(attempt.pop_all())
                        self._expires = min(self._expires, time.monotonic() + seconds - 1)
                        return name
            self._update_others(in_flight)
            if self._has_queued_too_long() or any(map(self._is_too_slow_to_wait_for, holds)):
                break
            threads.sleep(SLOT_POLL_SECONDS)
        raise _queued()

    def _comes_in_time(self, reply: Future[Reply], until: float, *, for_the_caller: bool) -> bool:
        """Wait for the reply. The timeout restarts while the service is busy with our others."""
        while (left := min(until, self._due) - time.monotonic()) > 0:
            with suppress(TimeoutError, UpstreamError):
                threads.result_of(reply, min(left, CHECK_SECONDS))
            if reply.done():
                return True
            if self._is_behind_others():
                self._due = time.monotonic() + self._timeout
                if for_the_caller and self._has_queued_too_long():
                    break
        return False

    def _is_behind_others(self) -> bool:
        """Return whether our other calls may have occupied the service since the last check."""
        if self._others == set():
            return False
        holds = leases.holds(self._names)
        own = [hold for hold in holds if hold.name == self._own]
        before = self._others or set()
        others = self._update_others([hold for hold in holds if hold not in own])
        earlier = [hold for hold in others if [hold] < own]
        # Requests sent together can arrive in any order, so a later one that has just ended may
        # have been ahead of this one too.
        return len(before if before - others else earlier) >= self._quota.running

    def _update_others(self, in_flight: Collection[leases.Hold]) -> set[leases.Hold]:
        seen = set(in_flight)
        self._others = seen if self._others is None else self._others & seen
        return self._others

    def _has_queued_too_long(self) -> bool:
        """Return whether calls without precedence have kept this one past its queue timeout."""
        others = [hold for hold in self._others or () if not hold.holder.startswith(_FIRST)]
        waited = time.monotonic() - self._arrived_at
        return waited > self._priority.queue_timeout and len(others) >= self._quota.running

    def _is_too_slow_to_wait_for(self, hold: leases.Hold) -> bool:
        """Return whether another call has held this service for longer than our queue timeout."""
        held_for = LEASE_SECONDS - (hold.expires - time.time())
        is_anothers = hold.name == self._alone and not self._has_the_service
        return is_anothers and held_for > self._priority.queue_timeout

    def _is_overdue(self) -> bool:
        return self._due - time.monotonic() < SLACK_SECONDS

    def _await_late_reply(self, reply: Future[Reply], held: ExitStack) -> None:
        """Keep the slot until the request ends, and report its result to the breaker and health."""
        with suppress(*UNAVAILABLE), Deadline.after(LEASE_SECONDS), held:
            has_ended = self._comes_in_time(reply, self._expires, for_the_caller=False)
            reply.cancel()
            with suppress(Outage):
                if has_ended and reply.result().status == 200:
                    service_status.observe_late(self._service, None, self._sent_at)
            if not has_ended and self._is_overdue():
                service_status.observe_late(self._service, Unresponsive(NO_ANSWER), self._sent_at)

    @staticmethod
    def _numbered(name: str, count: float) -> list[str]:
        return [f"{name}:{number}" for number in range(max(1, int(count / budget.outage_factor())))]


def _queued() -> OverBudget:
    return OverBudget("this server's other calls to it are ahead in the queue", wait=WORK_SECONDS)
