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

from weathermcp.storage.connections import close, release

P = ParamSpec("P")
S = TypeVar("S")
T = TypeVar("T")


class Pool(ThreadPoolExecutor):
    def submit(self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        context = contextvars.copy_context()
        return super().submit(context.run, _tidily, lambda: work(*args, **kwargs))


def start(name: str, work: Callable[[], object]) -> None:
    """Run background work that has no deadline, and that does not keep the process alive."""
    threading.Thread(target=_tidily, args=[work], name=name, daemon=True).start()


def run_all(work: Callable[[S], T], items: Sequence[S]) -> list[T]:
    """Do the work for every item at once, and return the results in order."""
    release()
    with Pool(max(1, len(items))) as pool:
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


def _tidily(work: Callable[[], T]) -> T:
    try:
        return work()
    finally:
        close()
