"""What callers are getting: what the failing checks mean for them, and how their calls ended."""

import time
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import Max, Sum

from weathermcp.health.checks import Result
from weathermcp.health.models import Incident, Status
from weathermcp.history import usage
from weathermcp.history.usage import Dimension
from weathermcp.upstream.services import SERVICES

RECENT_MINUTES = 5
MAY_WORK = (Status.OK, Status.UNKNOWN)


class Effect(NamedTuple):
    text: str
    fails_calls: bool


class RecentCalls(NamedTuple):
    calls: int = 0
    unanswered: int = 0
    stale: int = 0
    from_a_fallback: int = 0


def effects_of(results: Iterable[Result]) -> list[Effect]:
    """The worst first."""
    sources = defaultdict(list)
    for result in results:
        if (service := SERVICES.get(result.name)) and service.probe:
            for need in service.serves or (service.title,):
                sources[need].append(result)
    effects = []
    for need, able in sources.items():
        working = [result.title for result in able if result.status in MAY_WORK]
        if all(result.status == Status.OFF for result in able):
            effects.append(Effect(f"This server's plan does not include {need}.", False))
        elif not working:
            effects.append(Effect(f"Calls for {need} fail, unless something is stored.", True))
        elif len(working) < len(able):
            effects.append(Effect(f"Only {' and '.join(working)} is giving {need}.", False))
    return sorted(effects, key=lambda effect: not effect.fails_calls)


def recent_calls() -> RecentCalls:
    whole, _ = usage.figures(usage.RecentSpans("minute", RECENT_MINUTES, time.time()))
    return RecentCalls(
        calls=whole.counts[Dimension.AVAILABILITY].total(),
        unanswered=whole.counts[Dimension.AVAILABILITY]["unanswered"],
        stale=whole.counts[Dimension.CACHE]["stale"],
        from_a_fallback=whole.counts[Dimension.FALLBACK].total(),
    )


def unexplained_failures() -> int:
    """Recent calls that went unanswered, since the last incident that could have been why."""
    recent = usage.RecentSpans("minute", RECENT_MINUTES, time.time())
    ended = Incident.objects.in_this_mode().aggregate(last=Max("ended_at"))["last"]
    later = recent.tallies().filter(starts__gt=ended.timestamp() if ended else 0)
    failures = later.filter(dimension=Dimension.AVAILABILITY, value="unanswered")
    return int(failures.aggregate(calls=Sum("calls", default=0))["calls"])
