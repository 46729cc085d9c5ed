"""Many threads hand their items to one, which commits all that are waiting together."""

import queue
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Generic, TypeVar

from weathermcp.storage import threads

T = TypeVar("T")

MAX_WAITING = 2000  # More than there are threads, so it is reached only if `commit` is stuck.


class _Job(Generic[T]):
    __slots__ = ("is_withdrawn", "items", "verdict")

    def __init__(self, items: Sequence[T]) -> None:
        self.items = items
        self.is_withdrawn = False
        self.verdict: queue.SimpleQueue[bool] = queue.SimpleQueue()  # Far lighter than a Future.


class GroupCommit(Generic[T]):
    def __init__(self, name: str, commit: Callable[[list[T]], Iterable[T]]) -> None:
        """`commit` returns the items that it could not commit."""
        self._commit = commit
        self._jobs: queue.SimpleQueue[_Job[T]] = queue.SimpleQueue()
        self._thread = threads.Loop(name, self._commit_all_waiting)

    def submit(self, items: Sequence[T], seconds: float) -> bool:
        """Return whether they were committed in that time. Those under way may yet be."""
        self._thread.keep_running()
        if self._jobs.qsize() >= MAX_WAITING:
            return False
        self._jobs.put(job := _Job(items))
        try:
            return threads.next_from(job.verdict, seconds)
        except queue.Empty:
            job.is_withdrawn = True
            return False

    def _commit_all_waiting(self) -> None:
        jobs = [threads.next_from(self._jobs, None)]
        with suppress(queue.Empty):
            while True:
                jobs.append(self._jobs.get_nowait())
        failed = items = [item for job in jobs if not job.is_withdrawn for item in job.items]
        try:
            failed = list(self._commit(items)) if items else []
        finally:
            failed_ids = set(map(id, failed))
            for job in jobs:
                job.verdict.put(not job.is_withdrawn and failed_ids.isdisjoint(map(id, job.items)))
