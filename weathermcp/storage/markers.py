"""Markers tell every process that something has happened, such as a heartbeat or an invalidation.

`touch` records an event, and `read` shows when it last happened. Compare `version`, and not the
time, to find out whether it has happened again: machines' clocks differ.
"""

import time
from collections.abc import Iterable

from weathermcp.storage import bulk
from weathermcp.storage.models import Marker
from weathermcp.storage.statements import Statement, execute

# The ORM's upsert cannot add to the stored version.
_TOUCH = """
    INSERT INTO storage_marker (name, version, touched_at) VALUES (%s, 1, %s)
    ON CONFLICT (name) DO UPDATE SET
        version = storage_marker.version + 1, touched_at = excluded.touched_at
"""


def touch(*names: str, at: float | None = None) -> None:
    # In sorted order, so that two transactions cannot deadlock.
    execute(Statement(_TOUCH, [[name, at or time.time()] for name in sorted(names)]))


def read(names: Iterable[str]) -> dict[str, Marker]:
    """Return the markers by name, leaving out those that have never been touched."""
    return Marker.objects.in_bulk(list(names))


def prune(prefix: str, *, older_than: float) -> None:
    """Delete the markers with this prefix that have not been touched for that many seconds."""
    named = Marker.objects.filter(name__startswith=prefix)
    bulk.delete(named.filter(touched_at__lt=time.time() - older_than))
