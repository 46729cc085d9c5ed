"""Caches whole answers until the minute ends, for a question that many callers ask."""

import time
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

from tools.weather.answers.detail import Detail
from tools.weather.answers.places import Site
from tools.weather.datasets.warning_checks import WarningCheck
from tools.weather.domain.units import System
from weathermcp.family import Answer, Arguments
from weathermcp.family.datasets import Served
from weathermcp.family.storage import MemoryTier
from weathermcp.protocol.schemas import meta_bytes, structured_bytes

A = TypeVar("A", bound=Answer)

_ASKED_ONCE = object()


def _size_of(cached: Any) -> int:
    """An answer's objects and its two encoded forms take about seven times the size of its JSON."""
    return 1000 if cached is _ASKED_ONCE else 7 * (structured_bytes(cached) + meta_bytes(cached))


_answers: MemoryTier[Hashable, Any] = MemoryTier("answers", megabytes=3, size_of=_size_of)


def get_or_build(
    arguments: Arguments,
    site: Site,
    system: System,
    detail: Detail,
    served: Served[Any],
    check: WarningCheck,
    build: Callable[[], A],
    other_version: float | None = None,
) -> A:
    """The cached answer for these arguments and this version of the data, or else a new one.

    `other_version` is that of any other data in the answer.
    """
    if site.saved_as or site.home_of:  # All callers share this cache.
        return build()
    # The key holds the arguments' values, because a pydantic model is slow to hash and the cache
    # hashes a key many times.
    asked = (type(arguments), *vars(arguments).values())
    versions = (served.encoded.fetched_at, served.is_stale, check.version, other_version)
    # Callers' preferences can give the same arguments other units, or another choice of place.
    others, remarks = site.resolved.alternatives, site.resolved.remarks
    chosen = (site.subject.id, remarks, site.unused, *[other.id for other in others])
    key = (asked, chosen, system, detail, site.language, *versions, time.time() // 60)
    cached = _answers.get(key)
    if isinstance(cached, Answer):
        return cast(A, cached)
    answer = build()
    # An answer is cached only when it is asked for a second time. Most questions come once, and
    # their answers would evict the popular ones.
    _answers.put(key, answer if cached else _ASKED_ONCE)
    return answer
