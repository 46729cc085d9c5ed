"""Named locks that expire, shared by every process and machine on the database.

In an outage of the database, a lease that is taken for a call holds only within this process.
"""

import math
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from django.db import connection

from weathermcp.storage import availability
from weathermcp.storage.counters import latest_credible_time
from weathermcp.storage.models import Lease, is_demo

LONGEST_CALL_SECONDS = 15  # Tool calls take one lease for different lengths of time, up to this.

# The ORM has no upsert with a condition, and would need two statements for every lease.
_TAKE = """
    INSERT INTO storage_lease (name, holder, expires) VALUES (%s, %s, %s)
    ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, expires = excluded.expires
    WHERE storage_lease.expires <= %s OR storage_lease.expires > %s
"""
_RELEASE = "DELETE FROM storage_lease WHERE name = %s AND holder = %s"

_held_locally: dict[str, str] = {}  # The holders of leases taken without the database, by name.


class Hold(NamedTuple):
    """A lease that someone holds. Those of equal length sort in the order of their taking."""

    expires: float
    name: str
    holder: str  # A token that begins with the holder's label.


def take(name: str, seconds: float, label: str = "") -> str | None:
    """Return the holder's token, or None when someone else has the lease."""
    holder, now = _new_holder(label), time.time()
    with connection.cursor() as cursor:
        cursor.execute(_TAKE, [in_this_mode(name), holder, now + seconds, now, _latest(seconds)])
        return holder if cursor.rowcount else None


@contextmanager
def holding(name: str, seconds: float, label: str = "") -> Iterator[bool]:
    """Try once for the lease, yield whether that worked, and release it afterwards."""
    holder = availability.with_db_fallback(
        lambda: take(name, seconds, label), fallback=lambda: _take_locally(name, label)
    )
    try:
        yield holder is not None
    finally:
        if holder and _held_locally.get(name) == holder:
            del _held_locally[name]
        elif holder:  # If the release fails, the lease will expire.
            availability.best_effort(lambda: _release(name, holder))


def holds(names: Iterable[str]) -> list[Hold]:
    """Return those of the named leases that someone holds."""
    asked = {in_this_mode(name): name for name in names}

    def stored() -> list[Hold]:
        rows = Lease.objects.filter(
            name__in=asked, expires__gt=time.time(), expires__lte=_latest(0)
        )
        return [Hold(row.expires, asked[row.name], row.holder) for row in rows]

    return availability.with_db_fallback(
        stored,
        fallback=lambda: [
            Hold(math.inf, name, holder)
            for name in asked.values()
            if (holder := _held_locally.get(name))
        ],
    )


def _take_locally(name: str, label: str) -> str | None:
    holder = _new_holder(label)
    return holder if _held_locally.setdefault(name, holder) == holder else None


def _new_holder(label: str) -> str:
    return label + uuid.uuid4().hex[len(label) :]


def _release(name: str, holder: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(_RELEASE, [in_this_mode(name), holder])


def _latest(seconds: float) -> float:
    """Return the latest credible expiry. A lease with a later one was taken by a wrong clock."""
    return latest_credible_time() + max(seconds, LONGEST_CALL_SECONDS)


def in_this_mode(name: str) -> str:
    """Prefix a name in demo mode, so that a demo and a real server can share a database."""
    return f"demo:{name}" if is_demo() else name
