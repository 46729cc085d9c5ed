"""The times in which no process was watching, such as while the service was stopped.

Nothing is known of the upstreams in such a gap, so it is neither downtime nor uptime. Each gap is a
marker whose name ends in the time that it began, and which was touched when it ended.
"""

import time
from collections.abc import Iterable

from django.conf import settings

from weathermcp.storage import leases, markers
from weathermcp.storage.models import Marker

LATE_SECONDS = 8  # A busy process may report this long after its health interval.

Gap = tuple[float, float]  # Its start and its end, in Unix time.


def note_running() -> None:
    """Note that a process is watching, and store a gap if none has been.

    The worker and the watchdog each call this in every health interval.
    """
    name = leases.in_this_mode("running")
    last = markers.read([name]).get(name)
    if last and time.time() - last.touched_at > settings.HEALTH_INTERVAL_SECONDS + LATE_SECONDS:
        markers.touch(name, f"{_prefix()}{last.touched_at}")
    else:
        markers.touch(name)


def stored() -> list[Gap]:
    found = Marker.objects.filter(name__startswith=_prefix())
    return [(float(each.name.removeprefix(_prefix())), each.touched_at) for each in found]


def seconds_between(gaps: Iterable[Gap], since: float, until: float) -> float:
    return sum(max(0, min(until, end) - max(since, start)) for start, end in gaps)


def prune(older_than: float) -> None:
    markers.prune(_prefix(), older_than=older_than)


def _prefix() -> str:
    return leases.in_this_mode("gap:")
