"""Caches whole answers until the minute ends, for a question that many callers ask."""

import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain.location import Location
from weathermcp.datasets.cache import Served
from weathermcp.family import Answer, Arguments
from weathermcp.protocol.schemas import meta_bytes, structured_bytes
from weathermcp.storage.memory import Memory

A = TypeVar("A", bound=Answer)

_ASKED_ONCE = object()


def _size_of(kept: Any) -> int:
    """An answer's objects and its two encoded forms take about seven times its JSON."""
    return 1000 if kept is _ASKED_ONCE else 7 * (structured_bytes(kept) + meta_bytes(kept))


_answers: Memory[Hashable, Any] = Memory("answers", megabytes=3, size_of=_size_of)


def get_or_build(
    question: Arguments,
    place: Location,
    served: Served[Any],
    check: WarningCheck,
    write: Callable[[], A],
) -> A:
    # Not the model itself, which is slow to hash: the cache hashes a key many times over.
    asked = (type(question), *vars(question).values())
    versions = (served.encoded.fetched_at, served.is_stale, check.version)
    key = (asked, place.id, *versions, time.time() // 60)
    kept = _answers.get(key)
    if isinstance(kept, Answer):
        return cast(A, kept)
    answer = write()
    # Most questions come only once, and their answers would push the popular ones out.
    _answers.put(key, answer if kept else _ASKED_ONCE)
    return answer
