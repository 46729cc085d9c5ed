"""Queues the calls to a service that runs only a few of ours at a time, across all processes.

Time that a call spends behind our other calls, here or in the service's own queue, is never held
against the service. Its timeout counts only from when those calls have ended. If the caller's time
runs out first, the request stays in flight on another thread: the service would go on working on
it anyway, and only its end shows whether the service works.
"""

import contextvars
import math
import time
from collections.abc import Collection
from concurrent.futures import Future
from contextlib import ExitStack, suppress

from weathermcp.core.deadline import WORK_SECONDS, Deadline
from weathermcp.storage import leases, threads
from weathermcp.storage.connections import UNAVAILABLE
from weathermcp.upstream import breaker, shares, spending, transport
from weathermcp.upstream.budget import Priority
from weathermcp.upstream.errors import Busy, Outage, Unresponsive, UpstreamError
from weathermcp.upstream.services import Quota, Service
from weathermcp.upstream.transport import Reply, Request

POLL_SECONDS = 0.03
LOOK_SECONDS = 0.25  # How often a request that is in flight looks at which others are.
SLACK_SECONDS = 0.5  # A timeout that lacks only this much counts as whole.
HELD_UP = 0.2  # A caller that spent more of its time than this in a queue is told so.
LEASE_SECONDS = 15.0

_FIRST = "first:"  # Labels the leases of the service that goes first.


class Slot:
    """One call's place among those in flight. Entering waits for it, or raises Busy."""

    def __init__(self, service: Service, quota: Quota, priority: Priority, deadline: float) -> None:
        self._service, self._quota, self._priority = service, quota, priority
        self._deadline = deadline
        self._name = f"slot:{quota.name}"
        self._names = self._numbered(self._name, quota.in_flight)
        self._alone = f"slot:{service.name}:alone"  # For a service that gets one call at a time.
        self._held = ExitStack()
        self._own = ""
        self._has_the_service = False
        self._expires = math.inf
        self._arrived_at = time.monotonic()
        self._company: set[leases.Hold] | None = None  # In flight ever since the first look.

    def __enter__(self) -> "Slot":
        service, quota, claimant = self._service, self._quota, shares.claimant.get()
        with ExitStack() as held:
            if service.name in quota.one_at_a_time:
                # Only one of a key's calls is next in line, so a flood does not starve other keys.
                with ExitStack() as in_line:
                    if claimant:
                        self._take([f"next:{service.name}:{claimant.name}"], in_line)
                        self._expires = math.inf
                    self._take([self._alone], held)
                    self._has_the_service = True
            elif claimant and claimant.others_are_active():
                half = quota.in_flight * shares.SHARE
                self._take(self._numbered(f"{self._name}:{claimant.name}", half), held)
            is_kept = quota.goes_first not in ("", service.name) and len(self._names) > 1
            self._own = self._take(self._names[1:] if is_kept else self._names, held)
            self._held = held.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._held.close()

    def send(self, request: Request, timeout: float) -> Reply:
        """Raises Unresponsive only if the service has had the whole timeout for this request."""
        self._timeout, self._company, self._sent_at = timeout, None, time.monotonic()
        self._due = self._sent_at + timeout
        reply = transport.begin(self._service.base_url, request, self._expires - self._sent_at)
        if self._comes_in_time(reply, self._deadline, for_the_caller=True):
            return reply.result()
        if self._is_overdue():
            reply.cancel()
            raise Unresponsive(transport.NO_ANSWER)
        began = self._due - timeout  # When the service could start on it.
        was_held_up = began - self._arrived_at > HELD_UP * (time.monotonic() - self._arrived_at)
        held, context = self._held.pop_all(), contextvars.copy_context()
        threads.start("late-reply", lambda: context.run(self._see_it_through, reply, held))
        raise _queued() if was_held_up else UpstreamError(transport.NO_ANSWER)

    def _take(self, names: list[str], stack: ExitStack) -> str:
        """Wait for one of these leases, and return its name."""
        label = _FIRST if self._service.name == self._quota.goes_first else ""
        while (left := self._deadline - time.monotonic()) > LOOK_SECONDS:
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
            self._note_company(in_flight)
            if self._has_lost_patience() or any(map(self._is_too_slow_to_wait_for, holds)):
                break
            threads.sleep(POLL_SECONDS)
        raise _queued()

    def _comes_in_time(self, reply: Future[Reply], until: float, *, for_the_caller: bool) -> bool:
        while (left := min(until, self._due) - time.monotonic()) > 0:
            with suppress(TimeoutError, UpstreamError):
                threads.result_of(reply, min(left, LOOK_SECONDS))
            if reply.done():
                return True
            if self._is_behind_others():
                self._due = time.monotonic() + self._timeout
                if for_the_caller and self._has_lost_patience():
                    break
        return False

    def _is_behind_others(self) -> bool:
        """Whether the service may have spent the time since the last look on our other calls."""
        if self._company == set():
            return False
        holds = leases.holds(self._names)
        own = [hold for hold in holds if hold.name == self._own]
        before = self._company or set()
        company = self._note_company([hold for hold in holds if hold not in own])
        earlier = [hold for hold in company if [hold] < own]
        # Requests that leave together can arrive in any order, so the end of a later one counts.
        return len(before if before - company else earlier) >= self._quota.running

    def _note_company(self, in_flight: Collection[leases.Hold]) -> set[leases.Hold]:
        seen = set(in_flight)
        self._company = seen if self._company is None else self._company & seen
        return self._company

    def _has_lost_patience(self) -> bool:
        """Whether its caller can do without it, and other services have held it up too long."""
        others = [hold for hold in self._company or () if not hold.holder.startswith(_FIRST)]
        waited = time.monotonic() - self._arrived_at
        return waited > self._priority.patience and len(others) >= self._quota.running

    def _is_too_slow_to_wait_for(self, hold: leases.Hold) -> bool:
        """Whether it is the one call that the service gets, and has outlasted our patience."""
        held_for = LEASE_SECONDS - (hold.expires - time.time())
        is_anothers = hold.name == self._alone and not self._has_the_service
        return is_anothers and held_for > self._priority.patience

    def _is_overdue(self) -> bool:
        return self._due - time.monotonic() < SLACK_SECONDS

    def _see_it_through(self, reply: Future[Reply], held: ExitStack) -> None:
        """Keep the slot until the request ends, and tell the breaker and health how it did."""
        with suppress(*UNAVAILABLE), Deadline.after(LEASE_SECONDS), held:
            has_ended = self._comes_in_time(reply, self._expires, for_the_caller=False)
            reply.cancel()
            with suppress(Outage):
                if has_ended and reply.result().status == 200:
                    breaker.observe_late(self._service, None, self._sent_at)
            if not has_ended and self._is_overdue():
                breaker.observe_late(
                    self._service, Unresponsive(transport.NO_ANSWER), self._sent_at
                )

    @staticmethod
    def _numbered(name: str, count: float) -> list[str]:
        return [f"{name}:{number}" for number in range(max(1, int(count / spending.caution())))]


def _queued() -> Busy:
    return Busy("this server's other calls to it are ahead in the queue", wait=WORK_SECONDS)
