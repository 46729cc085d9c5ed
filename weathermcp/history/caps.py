"""Caps the records of requests that no key's limit covers. The usage totals count them all."""

import threading
import time
from collections import Counter
from collections.abc import Hashable

from weathermcp.core.addresses import subscriber_of
from weathermcp.history.entries import Entry
from weathermcp.history.models import Outcome
from weathermcp.protocol.messages import METERED
from weathermcp.storage.counters import start_of

# In each clock hour and process.
REFUSALS_PER_SOURCE = 60
REFUSALS_FOR_ALL_STRANGERS = 600
OTHER_MESSAGES_PER_KEY = 600  # Pings, notifications, lists, and whatever is not understood.

_stored: Counter[Hashable] = Counter()
_hour = 0
_lock = threading.Lock()


def apply(entry: Entry) -> None:
    """Decide whether it is stored. A tool call, resource read or prompt of a key's always is."""
    global _hour
    caps: dict[Hashable, int]
    if entry.outcome in (Outcome.UNAUTHORIZED, Outcome.RATE_LIMITED) or not entry.key_name:
        caps = {entry.key_id or subscriber_of(entry.address): REFUSALS_PER_SOURCE}
        if entry.key_id is None:
            caps["strangers"] = REFUSALS_FOR_ALL_STRANGERS
    elif entry.is_metered or (entry.status == 503 and entry.method in ("", *METERED)):
        return
    else:
        caps = {("other", entry.key_id or entry.key_name): OTHER_MESSAGES_PER_KEY}
    with _lock:
        if (hour := start_of("hour", time.time())) != _hour:
            _hour = hour
            _stored.clear()
        entry.is_stored = all(_stored[source] < cap for source, cap in caps.items())
        if entry.is_stored:
            _stored.update(caps.keys())
