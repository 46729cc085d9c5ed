"""Under load, runs the requests' work one after another on a single thread.

Only one thread runs Python at a time, and each handover of the interpreter lock tends to move the
work to another core, whose caches are cold. One thread that runs call after call keeps them warm.

Nothing may queue behind a call that waits. So when a call is about to wait for an upstream or the
database, or has simply run for long, the thread retires: it finishes that one call, the queued ones
go back to their requests' own threads, and a new thread soon takes its place.
"""

import contextvars
import math
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, TypeVar

from weathermcp.core import process_state
from weathermcp.storage import connections, threads

T = TypeVar("T")
Wake = Callable[[], None]

LONG_CALL_SECONDS = 0.025
POLL_SECONDS = 0.1  # How often a queued request looks whether the running call is a long one.
RETIRED_POLL_SECONDS = 0.5
# A retired thread is replaced only after this long, or each call that waits would start a thread.
PAUSE_SECONDS = 0.02


def run(work: Callable[[Wake], T]) -> T:
    """Run `work` once, in this thread's context, and return what it returns.

    This thread would often wake only to wait for something that `work` has begun, such as a commit.
    So it sleeps on until the function that `work` is given has been called, or until its next poll.
    """
    worker, task = _current_worker(), _Task(work)
    if not worker.is_retired:
        worker.tasks.put(task)
    while not task.is_done:
        if time.monotonic() - worker.busy_since > LONG_CALL_SECONDS:
            worker.retire()
        if worker.is_retired and task.claim():
            return work(task.wake)
        with suppress(queue.Empty):
            seconds = RETIRED_POLL_SECONDS if worker.is_retired else POLL_SECONDS
            threads.next_from(task.wake_ups, seconds)
    if task.error:
        raise task.error
    return task.result


class _Task(Generic[T]):
    result: T
    error: BaseException | None = None
    is_done = False
    was_woken = False

    def __init__(self, work: Callable[[Wake], T]) -> None:
        self._work = work
        self._context = contextvars.copy_context()
        self._claimed = threading.Lock()
        self.wake_ups: queue.SimpleQueue[None] = queue.SimpleQueue()

    def claim(self) -> bool:
        """Return True to the first thread that asks, which must then do the work."""
        return self._claimed.acquire(blocking=False)

    def run(self) -> None:
        try:
            self.result = self._context.run(self._work, self.wake)
        except BaseException as error:  # The request's own thread raises it again.
            self.error = error
        self.is_done = True

    def wake(self) -> None:
        self.was_woken = True
        self.wake_ups.put(None)


class _Worker:
    def __init__(self) -> None:
        self.tasks: queue.SimpleQueue[_Task[Any] | None] = queue.SimpleQueue()
        self.busy_since = math.inf
        self.is_retired = False
        self.replace_at = math.inf
        threads.start("calls", self._run_tasks)

    def retire(self) -> None:
        """Send the queued tasks back to their own threads, and stop after the running one."""
        if self.is_retired:
            return
        self.is_retired, self.replace_at = True, time.monotonic() + PAUSE_SECONDS
        with suppress(queue.Empty):
            while task := self.tasks.get_nowait():
                task.wake()
        self.tasks.put(None)

    def _run_tasks(self) -> None:
        connections.before_each_wait(self.retire)
        try:
            while task := self.tasks.get():
                if task.claim():
                    self.busy_since = time.monotonic()
                    task.run()
                    self.busy_since = math.inf
                    # A wake-up that came before the task was done has to be repeated.
                    if task.was_woken or task.error or self.is_retired:
                        task.wake()
                    connections.close()
        finally:
            self.retire()


_worker: _Worker | None = None
_starting = threading.Lock()


def _current_worker() -> _Worker:
    global _worker
    if _worker is None or time.monotonic() >= _worker.replace_at:
        with _starting:
            if _worker is None or time.monotonic() >= _worker.replace_at:
                _worker = _Worker()
    return _worker


@process_state.on_reset
def _reset() -> None:
    global _worker
    if _worker:
        _worker.retire()
    _worker = None
