"""Notices that the machine has been asleep, so that what the sleep broke is not called an outage.

On waking, every heartbeat is old, calls in flight have timed out, and the network is not yet back.
A sleep shows as a gap in the wall clock between two calls of `note_awake`, since the monotonic
clock stops during a sleep on some systems and not on others.
"""

import math
import time

from weathermcp.core import process_state

SHORTEST_SLEEP_SECONDS = 20.0  # A busy machine causes shorter gaps.
SETTLE_SECONDS = 10.0  # For the network to come back.

_noted_at = math.inf  # Unix time. A process that never calls `note_awake` sees no sleep.
_woke_at = -math.inf  # On the clock of `time.monotonic`.


@process_state.on_reset
def _reset() -> None:
    global _noted_at, _woke_at
    _noted_at, _woke_at = math.inf, -math.inf


def note_awake() -> None:
    """Each process of `serve` calls this at least once a second."""
    global _noted_at, _woke_at
    now = time.time()
    if now - _noted_at > SHORTEST_SLEEP_SECONDS:
        _woke_at = time.monotonic()
    _noted_at = now


def seconds_awake() -> float:
    """Return the time since the last sleep ended, which is infinite if there has been none."""
    if time.time() - _noted_at > SHORTEST_SLEEP_SECONDS:  # This thread has woken first.
        return 0.0
    return time.monotonic() - _woke_at


def is_settling() -> bool:
    return seconds_awake() < SETTLE_SECONDS
