"""Keeps all processes together inside a service's quota."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from weathermcp.storage import counters, leases, threads
from weathermcp.storage.counters import Span, Window
from weathermcp.upstream.errors import Busy
from weathermcp.upstream.services import Quota

POLL_SECONDS = 0.03
PAUSABLE: tuple[Span, ...] = ("minute", "hour", "day")


@dataclass(frozen=True)
class Priority:
    share: float  # The part of each limit that may be used up when this call is done.
    yields: bool = False  # Whether it waits until no other call is in flight.


LIVE = Priority(share=1.0)
COSTLY = Priority(share=0.8)
BACKGROUND = Priority(share=0.5, yields=True)


def spend(quota: Quota, weight: float, priority: Priority) -> None:
    now = time.time()
    windows, pauses = _windows(quota, now), _pauses(quota, now)
    # Spent first and refunded if need be: in a transaction, callers would queue for these rows.
    totals = counters.add(dict.fromkeys(windows.values(), weight) | dict.fromkeys(pauses, 0.0))
    over = [
        period
        for period, limit in quota.limits.items()
        if limit and totals[windows[period]] > limit * priority.share
    ]
    is_paused = any(totals[pause] for pause in pauses)
    if over or is_paused:
        counters.add(dict.fromkeys(windows.values(), -weight))
    if is_paused:
        raise Busy("its quota is used up")
    if over:
        wait = counters.seconds_left(over[-1], now)
        raise Busy(f"our budget of calls for this {over[-1]} is spent", retry=True, wait=wait)


def pause(quota: Quota, period: Span) -> None:
    """Stop all calls until the period ends, because the service has said so."""
    counters.add({counters.window(_pause_name(quota), period, time.time()): 1})


def used(quota: Quota) -> dict[Span, float]:
    windows = _windows(quota, time.time())
    totals = counters.read(windows.values())
    return {period: totals[window] for period, window in windows.items()}


@contextmanager
def slot(quota: Quota | None, priority: Priority, deadline: float) -> Iterator[None]:
    """Wait until another call may be in flight."""
    if quota is None or not quota.in_flight:
        yield
        return
    names = [f"slot:{quota.name}:{number}" for number in range(quota.in_flight)]
    while (left := deadline - time.monotonic()) > 0:
        for name in [] if priority.yields and leases.any_held(names) else names:
            with leases.holding(name, left + 1) as is_ours:
                if is_ours:
                    yield
                    return
        threads.sleep(POLL_SECONDS)
    raise Busy("too many calls to it are waiting")


def _windows(quota: Quota, now: float) -> dict[Span, Window]:
    subject = leases.in_this_mode(f"quota:{quota.name}")
    return {period: counters.window(subject, period, now) for period in quota.limits}


def _pauses(quota: Quota, now: float) -> list[Window]:
    return [counters.window(_pause_name(quota), period, now) for period in PAUSABLE]


def _pause_name(quota: Quota) -> str:
    return leases.in_this_mode(f"pause:{quota.name}")
