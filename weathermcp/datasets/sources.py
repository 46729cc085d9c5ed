"""The sources of a dataset, and the ways to ask them: in order, or for many subjects at once."""

import queue
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from weathermcp.core.deadline import Deadline, seconds_left
from weathermcp.storage import threads
from weathermcp.upstream import budget, queueing, service_status
from weathermcp.upstream.budget import LIVE, Priority
from weathermcp.upstream.errors import Rejected, UpstreamError
from weathermcp.upstream.services import Service

USUAL_FAILURE_SECONDS = 180  # How long a failure is assumed to last when the service does not say.
FAILOVER_SECONDS = 2.0  # A caller stops waiting for its batch in time to ask the next source.
# How long a batch waits to fill while another is being sent. Without the wait, the first callers of
# a burst would each take a sender thread, and the rest would queue behind them.
GATHER_SECONDS = 0.1


class Subject(Protocol):
    """What data is about, such as a place. Rows are stored by `id`, and `label` is for people."""

    @property
    def id(self) -> str: ...

    @property
    def label(self) -> str: ...


S = TypeVar("S", bound=Subject)
D = TypeVar("D")
T = TypeVar("T")


class Wanted(NamedTuple, Generic[S, D]):
    """What a source is asked for."""

    subject: S
    variant: Any = ""  # Which part of the data, such as a range of dates. Its `str` is stored.
    earlier: D | None = None  # What this same source gave last time, if that is still stored.
    priority: Priority = LIVE


@dataclass(frozen=True)
class Source(Generic[S, D]):
    """One provider of a dataset. Its functions raise UpstreamError when the provider fails."""

    provider: str
    credit: str
    fetch: Callable[[Wanted[S, D]], D]
    # Fetches several subjects in one request, and leaves out those that the provider rejects.
    fetch_many: Callable[[Sequence[S], Priority], Mapping[S, D]] | None = None
    covers: Callable[[S], bool] = field(default=lambda subject: True)


def first_to_answer(
    sources: Sequence[Source[S, D]],
    ask: Callable[[Source[S, D]], T],
    *,
    fail_over_on: tuple[type[UpstreamError], ...] = (UpstreamError,),
) -> tuple[Source[S, D], T]:
    """Ask the sources in order. If all fail, raise the error that is likely to end soonest."""
    errors: list[UpstreamError] = []
    for source in sources:
        try:
            return source, ask(source)
        except fail_over_on as error:
            errors.append(error)
    unknown = time.time() + USUAL_FAILURE_SECONDS
    briefest = min(reversed(errors), key=lambda error: error.ends_at or unknown)
    briefest.is_tenant_specific |= any(error.is_tenant_specific for error in errors)
    raise briefest


class Batcher(Generic[S, D]):
    """Joins simultaneous fetches of different subjects into a few requests.

    Use its `fetch` as a source's `fetch`. A lone caller's request is sent at once, and callers who
    arrive while it is in flight share the next one. `service` must have a quota with `in_flight`,
    which is the number of batches that are sent at a time.
    """

    def __init__(
        self,
        service: Service,
        fetch_many: Callable[[Sequence[S], Priority], Mapping[S, D]],
        *,
        max_size: int,
        weight: float | Callable[[S], float],
        timeout: Callable[[], float],
        when_missing: str,
    ) -> None:
        """`weight` is one subject's cost in the quota, and `timeout` gives a batch's seconds.

        `when_missing` is the reason that a caller gets if the reply leaves its subject out.
        """
        self._service, self._fetch_many, self._max_size = service, fetch_many, max_size
        self._weight, self._timeout, self._when_missing = weight, timeout, when_missing
        self._waiting: queue.SimpleQueue[tuple[S, Future[D]]] = queue.SimpleQueue()
        self._gathering = threading.Lock()
        self._sending_threads: set[int] = set()
        self._pools: dict[int, threads.Pool] = {}  # By size, which can depend on a setting.

    def fetch(self, wanted: Wanted[S, D]) -> D:
        quota = self._service.quota()
        assert quota is not None  # noqa: S101
        # Each caller pays from its key's share here. The batch's request pays from the quota.
        weight = self._weight(wanted.subject) if callable(self._weight) else self._weight
        with service_status.storing_refusals(self._service):
            charged = budget.spend(quota, weight, LIVE, share_only=True)
        result: Future[D] = Future()
        self._waiting.put((wanted.subject, result))
        self._pool(quota.in_flight).submit(self._send_waiting)
        try:
            return queueing.wait_for(result, seconds_left() - FAILOVER_SECONDS)
        except UpstreamError:
            budget.refund(charged, weight)
            raise
        finally:
            result.cancel()  # A subject that is still queued is no longer wanted.

    def _pool(self, size: int) -> threads.Pool:
        return self._pools.get(size) or self._pools.setdefault(
            size, threads.Pool(size, thread_name_prefix="batch")
        )

    def _gather(self) -> list[tuple[S, Future[D]]]:
        batch: list[tuple[S, Future[D]]] = []
        until = time.monotonic() + (GATHER_SECONDS if self._sending_threads else 0)
        with suppress(queue.Empty):
            while len(batch) < self._max_size:
                seconds = max(0, until - time.monotonic()) if batch else 0
                subject, result = self._waiting.get(timeout=seconds)
                if result.set_running_or_notify_cancel():
                    batch.append((subject, result))
        return batch

    def _send_waiting(self) -> None:
        with self._gathering:
            if not (batch := self._gather()):
                return
            self._sending_threads.add(threading.get_ident())
        try:
            with Deadline.after(self._timeout()), budget.on_behalf_of(None):
                fetched = self._fetch_many([subject for subject, _ in batch], budget.URGENT)
        except Exception as error:
            for _, result in batch:
                result.set_exception(error)
        else:
            for subject, result in batch:
                if subject in fetched:
                    result.set_result(fetched[subject])
                else:
                    result.set_exception(Rejected(self._when_missing))
        finally:
            self._sending_threads.remove(threading.get_ident())
