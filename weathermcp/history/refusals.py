"""Caps how many refusals are stored, so that a stranger cannot fill the disk. All are counted."""

import ipaddress
import threading
import time
from collections import Counter

from weathermcp.history.entries import Entry
from weathermcp.storage.counters import start_of

# In each clock hour and web process.
STORED_PER_SOURCE = 60
STORED_FOR_ALL_STRANGERS = 600

_stored: Counter[int | str] = Counter()
_hour = 0
_lock = threading.Lock()


def apply_cap(entry: Entry) -> None:
    global _hour
    caps: dict[int | str, int] = {entry.key_id or _network(entry.address): STORED_PER_SOURCE}
    if entry.key_id is None:
        caps["strangers"] = STORED_FOR_ALL_STRANGERS
    with _lock:
        if (hour := start_of("hour", time.time())) != _hour:
            _hour = hour
            _stored.clear()
        entry.is_stored = all(_stored[source] < cap for source, cap in caps.items())
        if entry.is_stored:
            _stored.update(caps.keys())


def _network(address: str) -> str:
    """One IPv6 subscriber has a whole /64 to choose from."""
    if ":" not in address or "." in address:
        return address
    return str(ipaddress.ip_network((address.partition("%")[0], 64), strict=False))
