"""Starts threads and waits for them. All the service's threads that use the database start here.

Every function that waits first gives its database connection back to the pool, and every thread
closes its connections when its work ends.
"""

import contextvars
import queue
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, ParamSpec, TypeVar

import structlog

from weathermcp.storage.connections import close, release

P = ParamSpec("P")
S = TypeVar("S")
T = TypeVar("T")

RETRY_SECONDS = 1.0
MAX_WAITING = 2000  # Commits. It exceeds the thread count, so only a stuck commit reaches it.

log = structlog.get_logger()


class Pool(ThreadPoolExecutor):
    """A thread pool whose work keeps the submitter's deadline, partition and log context."""

    def submit(self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        context = contextvars.copy_context()
        return super().submit(context.run, _run_then_close, lambda: work(*args, **kwargs))


class Loop:
    """A background thread that repeats one step for ever. If a step fails, it logs and goes on."""

    def __init__(self, name: str, step: Callable[[], object]) -> None:
        self._name, self._step = name, step
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()

    def keep_running(self) -> None:
        """Start the thread if it has not been started, or has died."""
        if not self._is_running():
            with self._lock:
                if not self._is_running():
                    self._thread = start(self._name, self._repeat)

    def _is_running(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def _repeat(self) -> None:
        while True:
            try:
                self._step()
            except Exception:
                log.exception("unexpected error", thread=self._name)
                close()
                time.sleep(RETRY_SECONDS)


class _Job(Generic[T]):
    __slots__ = ("is_cancelled", "items", "result")

    def __init__(self, items: Sequence[T]) -> None:
        self.items = items
        self.is_cancelled = False
        self.result: queue.SimpleQueue[bool] = queue.SimpleQueue()  # Far lighter than a Future.


class GroupCommit(Generic[T]):
    """Many threads hand their items to one thread, which commits all the waiting items together.

    `commit` returns the items that it could not commit.
    """

    def __init__(self, name: str, commit: Callable[[list[T]], Iterable[T]]) -> None:
        self._commit = commit
        self._jobs: queue.SimpleQueue[_Job[T]] = queue.SimpleQueue()
        self._thread = Loop(name, self._commit_all_waiting)

    def submit(self, items: Sequence[T], seconds: float) -> bool:
        """Return whether the items were committed in time.

        After a timeout, items whose commit had already begun may still be committed.
        """
        self._thread.keep_running()
        if self._jobs.qsize() >= MAX_WAITING:
            return False
        self._jobs.put(job := _Job(items))
        try:
            return next_from(job.result, seconds)
        except queue.Empty:
            job.is_cancelled = True
            return False

    def _commit_all_waiting(self) -> None:
        # While jobs are waiting this keeps its connection: a trip to the pool is not cheap.
        jobs = self._take_waiting() or [next_from(self._jobs, None), *self._take_waiting()]
        failed = items = [item for job in jobs if not job.is_cancelled for item in job.items]
        try:
            failed = list(self._commit(items)) if items else []
        finally:
            failed_ids = set(map(id, failed))
            for job in jobs:
                job.result.put(not job.is_cancelled and failed_ids.isdisjoint(map(id, job.items)))

    def _take_waiting(self) -> list[_Job[T]]:
        return [self._jobs.get_nowait() for _ in range(self._jobs.qsize())]


def start(name: str, work: Callable[[], object], *, keep_context: bool = False) -> threading.Thread:
    """Run work on a background thread, which does not keep the process alive.

    With `keep_context`, the work has this thread's deadline, partition, tenant and log context.
    """
    context = contextvars.copy_context() if keep_context else contextvars.Context()
    thread = threading.Thread(
        target=context.run, args=[_run_then_close, work], name=name, daemon=True
    )
    thread.start()
    return thread


def run_all(work: Callable[[S], T], items: Sequence[S], *, at_once: int = 0) -> list[T]:
    """Do the work for every item, by default all at once, and return the results in order."""
    release()
    with Pool(at_once or max(1, len(items))) as pool:
        return list(pool.map(work, items))


def result_of(future: Future[T], seconds: float) -> T:
    """Wait for the future's result, or raise TimeoutError."""
    release()
    return future.result(seconds)


def next_from(items: queue.SimpleQueue[T], seconds: float | None) -> T:
    """Wait for the queue's next item, or raise queue.Empty."""
    release()
    return items.get(timeout=seconds)


def wait_for(event: threading.Event, seconds: float) -> bool:
    release()
    return event.wait(seconds)


def sleep(seconds: float) -> None:
    release()
    time.sleep(seconds)


def _run_then_close(work: Callable[[], T]) -> T:
    try:
        return work()
    finally:
        close()
