"""Named claims that hold across processes and machines."""

import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from django.db import connection

from weathermcp.storage.connections import UNAVAILABLE
from weathermcp.storage.models import Lease, is_demo

# The ORM has no upsert with a condition, and would need two statements for every lease.
_TAKE = """
    INSERT INTO storage_lease (name, holder, expires) VALUES (%s, %s, %s)
    ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, expires = excluded.expires
    WHERE storage_lease.expires <= %s
"""
_GIVE_BACK = "DELETE FROM storage_lease WHERE name = %s AND holder = %s"


def take(name: str, seconds: float) -> str | None:
    """Return the holder's token, or None when someone else has the lease."""
    holder, now = uuid.uuid4().hex, time.time()
    with connection.cursor() as cursor:
        cursor.execute(_TAKE, [in_this_mode(name), holder, now + seconds, now])
        return holder if cursor.rowcount else None


@contextmanager
def holding(name: str, seconds: float) -> Iterator[bool]:
    """Try once for the lease, yield whether that worked, and give it back afterwards."""
    holder = take(name, seconds)
    try:
        yield holder is not None
    finally:
        # A lease that is not given back expires, so this must not fail a call.
        if holder:
            with suppress(*UNAVAILABLE), connection.cursor() as cursor:
                cursor.execute(_GIVE_BACK, [in_this_mode(name), holder])


def any_held(names: Iterable[str]) -> bool:
    held = Lease.objects.filter(name__in=map(in_this_mode, names), expires__gt=time.time())
    return held.exists()


def in_this_mode(name: str) -> str:
    return f"demo:{name}" if is_demo() else name
