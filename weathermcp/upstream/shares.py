"""A fair share: while another key is active, one key gets at most half of anything shared.

This module knows whose call is running, and shares out the places in which calls wait for an
upstream. `budget` shares out the quotas.
"""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import NamedTuple

from weathermcp.core.deadline import WORK_SECONDS
from weathermcp.upstream.errors import Busy, ShareSpent

SHARE = 0.5
# Well below the web server's thread count, so that cache hits are served whatever the upstreams do.
MAX_WAITING = 320


class Claimant(NamedTuple):
    name: str
    others_are_active: Callable[[], bool]  # Of the keys. It may read the database.
    step_aside: Callable[[], None] = lambda: None  # Told when the call begins to wait.
    note_cost: Callable[[float], None] = lambda weight: None  # A refund is negative.


claimant: ContextVar[Claimant | None] = ContextVar("claimant", default=None)
_has_a_place = ContextVar("has_a_place", default=False)

_waiting: Counter[str] = Counter()
_lock = threading.Lock()


@contextmanager
def on_behalf_of(whose: Claimant | None) -> Iterator[None]:
    """Work for nobody, or for many, is charged to no share."""
    token = claimant.set(whose)
    try:
        yield
    finally:
        claimant.reset(token)


@contextmanager
def waiting_place() -> Iterator[None]:
    whose = claimant.get() or Claimant("", lambda: False)
    whose.step_aside()
    share = int(MAX_WAITING * SHARE)
    # Asked early, as many of the key's calls may be here at once.
    others_are_active = _waiting[whose.name] >= share / 2 and whose.others_are_active()
    with _lock:
        is_within_share = _waiting[whose.name] < share
        if others_are_active and not is_within_share:
            problem = f"this key has {share} calls waiting for upstreams, which is its share"
            raise ShareSpent(problem, wait=WORK_SECONDS)
        # What a key took beyond its share while it was alone does not keep a newcomer out.
        taken = [min(count, share) if is_within_share else count for count in _waiting.values()]
        if sum(taken) >= MAX_WAITING:
            raise Busy("too many callers are waiting for upstreams", wait=WORK_SECONDS)
        _waiting[whose.name] += 1
    token = _has_a_place.set(True)
    try:
        yield
    finally:
        _has_a_place.reset(token)
        with _lock:
            _waiting[whose.name] -= 1
            if not _waiting[whose.name]:
                del _waiting[whose.name]


def callers_waiting_place() -> AbstractContextManager[None]:
    """A place for a caller that has none yet. Background work needs none."""
    return waiting_place() if claimant.get() and not _has_a_place.get() else nullcontext()
