"""Requests above the usual limit, for the tools that take one. Few may run, to save memory."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from weathermcp.keys import limits
from weathermcp.protocol import messages
from weathermcp.protocol.calls import Caller
from weathermcp.protocol.tools import TOOLS, largest_body

# In one process.
AT_ONCE = 4
AT_ONCE_FOR_A_KEY = 2  # So that a key which sends slowly cannot keep the others out.

_running: Counter[str] = Counter()
_lock = threading.Lock()


@contextmanager
def room_for_one(caller: Caller) -> Iterator[None]:
    """Raises OverLimit when there is none."""
    subject = limits.subject_of(caller.key_id, caller.person_id)
    with _lock:
        if _running.total() >= AT_ONCE or _running[subject] >= AT_ONCE_FOR_A_KEY:
            reason = f"Too many large requests are running: send {AT_ONCE_FOR_A_KEY} at a time."
            raise limits.OverLimit(reason, 2)
        _running[subject] += 1
    try:
        yield
    finally:
        with _lock:
            _running.subtract([subject])


def parse(body: bytes, caller: Caller) -> Any:
    """A large body is accepted only as a single call to a tool that takes one."""
    if len(body) <= messages.MAX_BODY_BYTES:
        return messages.parse(body)
    limit, document = messages.MAX_BODY_BYTES, messages.parse(body, largest_body(caller.scopes))
    match document:
        case {"method": "tools/call", "params": {"name": str(name)}} if name in TOOLS:
            limit = max(limit, TOOLS[name].max_body_bytes)
    if len(body) > limit:
        raise messages.body_too_large(limit)
    return document
