"""When each key last called, in this process or any other."""

import math
import threading
import time
from collections.abc import Iterable
from datetime import UTC, datetime

from weathermcp.keys.models import ApiKey
from weathermcp.storage import availability
from weathermcp.storage.counters import latest_credible_time

ACTIVE_SECONDS = 600
STAMP_EVERY_SECONDS = 5.0
TRUSTED_SECONDS = 1.0

# When the latest two keys called, by id. Two are enough to find one other than the caller.
_latest_here: dict[int, float] = {}
_latest_anywhere: dict[int, float] = {}
_stamped_at: dict[int, float] = {}
_read_at = -math.inf
_reading = threading.Lock()


def note_call(key_id: int) -> None:
    global _latest_here
    others = [(other, at) for other, at in _latest_here.items() if other != key_id]
    _latest_here = dict([*others[-1:], (key_id, time.time())])


def stamp_last_use(key_ids: Iterable[int]) -> None:
    for key_id in key_ids:
        if time.monotonic() - _stamped_at.get(key_id, -math.inf) >= STAMP_EVERY_SECONDS:
            ApiKey.objects.filter(pk=key_id).update(last_used_at=datetime.now(UTC))
            _stamped_at[key_id] = time.monotonic()


def stamp_earlier_use(key_id: int, at: datetime) -> None:
    ApiKey.objects.filter(pk=key_id).exclude(last_used_at__gte=at).update(last_used_at=at)


def others_are_active(key_id: int | None) -> bool:
    """Whether another key has called in the last ten minutes."""
    if others_are_active_here(key_id, ACTIVE_SECONDS):
        return True
    # One thread reads, and the others make do with what was read last.
    if time.monotonic() - _read_at >= TRUSTED_SECONDS and _reading.acquire(blocking=False):
        try:
            availability.if_possible(_read_latest)
        finally:
            _reading.release()
    return _has_another(_latest_anywhere, key_id, ACTIVE_SECONDS)


def others_are_active_here(key_id: int | None, seconds: float) -> bool:
    return _has_another(_latest_here, key_id, seconds)


def _has_another(called_at: dict[int, float], key_id: int | None, seconds: float) -> bool:
    since, until = time.time() - seconds, latest_credible_time()
    return any(other != key_id and since <= at <= until for other, at in called_at.items())


def _read_latest() -> None:
    global _latest_anywhere, _read_at
    used = ApiKey.objects.filter(
        last_used_at__lte=datetime.fromtimestamp(latest_credible_time(), UTC)
    )
    latest = used.order_by("-last_used_at").values_list("pk", "last_used_at")[:2]
    _latest_anywhere = {key_id: at.timestamp() for key_id, at in latest if at}
    _read_at = time.monotonic()
