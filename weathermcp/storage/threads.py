"""Starts threads and waits for them, keeping the rules in `connections`.

Work that is handed to another thread keeps its deadline and its log context, and gives its
database connection back when it ends.
"""

import contextvars
import queue
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import ParamSpec, TypeVar

import structlog

from weathermcp.storage.connections import close, release

P = ParamSpec("P")
S = TypeVar("S")
T = TypeVar("T")

AFTER_AN_ERROR_SECONDS = 1.0

log = structlog.get_logger()


class Pool(ThreadPoolExecutor):
    def submit(self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        context = contextvars.copy_context()
        return super().submit(context.run, _run_then_close, lambda: work(*args, **kwargs))


class Loop:
    """A background thread that repeats one step for good, whatever becomes of a step."""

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
                time.sleep(AFTER_AN_ERROR_SECONDS)


def start(name: str, work: Callable[[], object]) -> threading.Thread:
    """Run background work that has no deadline, and that does not keep the process alive."""
    thread = threading.Thread(target=_run_then_close, args=[work], name=name, daemon=True)
    thread.start()
    return thread


def run_all(work: Callable[[S], T], items: Sequence[S], *, at_once: int = 0) -> list[T]:
    """Do the work for every item, by default all at once, and return the results in order."""
    release()
    with Pool(at_once or max(1, len(items))) as pool:
        return list(pool.map(work, items))


def result_of(future: Future[T], seconds: float) -> T:
    """Raises TimeoutError when it takes longer than that."""
    release()
    return future.result(seconds)


def next_from(items: queue.SimpleQueue[T], seconds: float | None) -> T:
    """Raises queue.Empty when nothing comes in that time."""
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
