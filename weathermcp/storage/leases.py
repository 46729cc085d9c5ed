"""Named claims that hold across processes and machines, or without the database in this one."""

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

LONGEST_CALLS_SECONDS = 15  # Tool calls take the same lease for various times, up to this.

# The ORM has no upsert with a condition, and would need two statements for every lease.
_TAKE = """
    INSERT INTO storage_lease (name, holder, expires) VALUES (%s, %s, %s)
    ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, expires = excluded.expires
    WHERE storage_lease.expires <= %s OR storage_lease.expires > %s
"""
_GIVE_BACK = "DELETE FROM storage_lease WHERE name = %s AND holder = %s"

_held_here: dict[str, str] = {}  # Holders by name, of leases taken without the database.


class Hold(NamedTuple):
    """Holds of equal length sort in the order in which they were taken."""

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
    """Try once for the lease, yield whether that worked, and give it back afterwards."""
    holder = availability.either(
        lambda: take(name, seconds, label), otherwise=lambda: _take_here(name, label)
    )
    try:
        yield holder is not None
    finally:
        if holder and _held_here.get(name) == holder:
            del _held_here[name]
        elif holder:  # A lease that is not given back expires.
            availability.if_possible(lambda: _give_back(name, holder))


def holds(names: Iterable[str]) -> list[Hold]:
    """Who has each of these leases, leaving out those that are free."""
    asked = {in_this_mode(name): name for name in names}

    def stored() -> list[Hold]:
        rows = Lease.objects.filter(
            name__in=asked, expires__gt=time.time(), expires__lte=_latest(0)
        )
        return [Hold(row.expires, asked[row.name], row.holder) for row in rows]

    return availability.either(
        stored,
        otherwise=lambda: [
            Hold(math.inf, name, holder)
            for name in asked.values()
            if (holder := _held_here.get(name))
        ],
    )


def _take_here(name: str, label: str) -> str | None:
    holder = _new_holder(label)
    return holder if _held_here.setdefault(name, holder) == holder else None


def _new_holder(label: str) -> str:
    return label + uuid.uuid4().hex[len(label) :]


def _give_back(name: str, holder: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(_GIVE_BACK, [in_this_mode(name), holder])


def _latest(seconds: float) -> float:
    """A lease that lasts beyond this was taken by a wrong clock."""
    return latest_credible_time() + max(seconds, LONGEST_CALLS_SECONDS)


def in_this_mode(name: str) -> str:
    return f"demo:{name}" if is_demo() else name
