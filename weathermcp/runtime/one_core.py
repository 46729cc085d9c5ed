"""Keeps a web process's threads together on one core, and on the least busy one.

Only one thread runs Python at a time. When they take turns on different cores, each finds the
processor's caches cold, and a busy process loses about a third of its speed.
"""

import os
import random
from collections.abc import Mapping
from contextlib import suppress

import psutil

from weathermcp.storage import threads

LOOK_EVERY_SECONDS = 1.0
WORTH_MOVING_PERCENT = 25


def keep_together() -> None:
    """Only Linux lets a process choose. The cores that `taskset` allows are respected."""
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
    # Some containers report fewer cores than they run on, and then we cannot tell which is free.
    if len(cores) > 1 and cores[-1] < len(psutil.cpu_times(percpu=True)):
        threads.start("one-core", lambda: _follow_the_free_core(cores))


def best_core(home: int, busy_percent: Mapping[int, float], own_percent: float) -> int:
    """The core on which other programs do least, unless the present one is nearly as good."""
    others = {core: busy - own_percent * (core == home) for core, busy in busy_percent.items()}
    freest = min(others, key=lambda core: (others[core], random.random()))  # noqa: S311
    return freest if others[home] - others[freest] > WORTH_MOVING_PERCENT else home


def _follow_the_free_core(cores: list[int]) -> None:
    process = psutil.Process()
    home = process.cpu_num()
    _move(process, home)
    while True:
        own, busy = process.cpu_percent(), psutil.cpu_percent(percpu=True)
        if (best := best_core(home, {core: busy[core] for core in cores}, own)) != home:
            _move(process, home := best)
        # At uneven times, so that two processes on one core do not both leave it.
        threads.sleep(LOOK_EVERY_SECONDS * random.uniform(0.5, 1.5))  # noqa: S311


def _move(process: psutil.Process, core: int) -> None:
    for thread in process.threads():  # New threads inherit the core.
        with suppress(OSError):  # The thread has ended, or the core has been taken from us.
            os.sched_setaffinity(thread.id, {core})
            # A thread that wakes must not push aside the one that holds the interpreter's lock.
            os.sched_setscheduler(thread.id, os.SCHED_BATCH, os.sched_param(0))
