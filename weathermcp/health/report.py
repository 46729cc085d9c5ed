"""Builds the status page's report: checks, their effect on callers, uptime and incidents.

Everything in the report is public.
"""

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, NamedTuple

from django.db.models import Max
from django.utils import timezone

from weathermcp.health import checks, gaps
from weathermcp.health.checks import Result
from weathermcp.health.models import CheckDay, Incident, Status
from weathermcp.history import spool, usage
from weathermcp.history.models import Outcome
from weathermcp.history.usage import Dimension
from weathermcp.storage import availability, connections
from weathermcp.storage.models import is_demo
from weathermcp.upstream.services import SERVICES

UPTIME_DAYS = 30
LATEST_INCIDENTS = 10
RECENT_MINUTES = 5
MAY_WORK = (Status.OK, Status.UNKNOWN)


class Effect(NamedTuple):
    """What a failing upstream means for callers."""

    text: str
    fails_calls: bool


class RecentCalls(NamedTuple):
    calls: int = 0
    unanswered: int = 0
    stale: int = 0
    from_a_fallback: int = 0

    @property
    def troubles(self) -> list[tuple[int, str, str]]:
        """Each count of calls that suffered, with its words and its filter in the history."""
        return [
            (self.unanswered, "unanswered", "outcome=unanswered"),
            (self.from_a_fallback, "from a fallback", "source=fallback"),
            (self.stale, "with stale data", "cache=stale"),
        ]


class Bar(NamedTuple):
    day: date
    runs: int
    passes: int

    @property
    def percent(self) -> float | None:
        return 100 * self.passes / self.runs if self.runs else None


class Row(NamedTuple):
    result: checks.Result
    bars: list[Bar]

    @property
    def uptime_percent(self) -> float | None:
        runs = sum(bar.runs for bar in self.bars)
        return 100 * sum(bar.passes for bar in self.bars) / runs if runs else None


@dataclass(frozen=True)
class StatusReport:
    status: Status
    rows: list[Row]
    backlog: spool.Backlog
    metrics: dict[str, float | None] = field(default_factory=dict)
    incidents: list[Incident] = field(default_factory=list)
    recent: RecentCalls | None = None
    unexplained_failures: list[str] = field(default_factory=list)
    unwatched: list[gaps.Gap] = field(default_factory=list)

    @property
    def unknown_seconds(self) -> float:
        """How much of the time that the uptime figures cover was not watched."""
        first_day = usage.RecentSpans("day", UPTIME_DAYS, time.time()).steps[0]
        return gaps.seconds_between(self.unwatched, first_day, time.time())

    @property
    def incidents_with_gaps(self) -> list[tuple[Incident, float]]:
        return [(each, unknown_seconds_of(each, self.unwatched)) for each in self.incidents]

    @property
    def effects(self) -> list[Effect]:
        return effects_of(row.result for row in self.rows)

    @property
    def verdict(self) -> tuple[str, str]:
        """The page's headline, and its tone."""
        if self.status == Status.DOWN:
            return "The service is down", "bad"
        if any(effect.fails_calls for effect in self.effects):
            return "Some calls are failing", "bad"
        if self.unexplained_failures:
            return "Some recent calls went unanswered", "warn"
        if self.status == Status.OK:
            return "Everything is working", "good"
        return "Degraded, but still answering", "warn"

    def as_json(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "simulated": is_demo(),
            "effects": [effect.text for effect in self.effects],
            "last_five_minutes": self.recent and self.recent._asdict(),
            "checks": {
                row.result.name: {
                    "status": row.result.status,
                    "detail": row.result.detail,
                    "seen_at": row.result.seen_at,
                    "latency_ms": row.result.latency_ms,
                    "uptime_percent": _rounded_share(row.uptime_percent),
                }
                for row in self.rows
            },
            "spool": {
                "records": self.backlog.records,
                "bytes": self.backlog.bytes,
                "oldest_age_seconds": self.backlog.oldest_age_seconds,
            },
            "metrics": self.metrics,
            "incidents": [
                {
                    "check": incident.name,
                    "detail": incident.detail,
                    "started_at": incident.started_at,
                    "ended_at": incident.ended_at,
                    "unknown_seconds": round(unknown),
                }
                for incident, unknown in self.incidents_with_gaps
            ],
        }


def build() -> StatusReport:
    backlog = spool.backlog()
    try:
        with connections.use_partition(connections.BOOKKEEPING):
            results = checks.all_results(backlog)
            if results[0].is_failing:
                return _bare(results, backlog)
            incidents = _latest_incidents()
            rows, metrics, recent = _with_uptime(results), _metrics(), recent_calls()
            is_explained = any(effect.fails_calls for effect in effects_of(results))
            unexplained, unwatched = [] if is_explained else unexplained_failures(), gaps.stored()
    except connections.UNAVAILABLE as error:
        availability.report_failure(error)
        return without_the_database(error)
    return StatusReport(
        checks.overall(results), rows, backlog, metrics, incidents, recent, unexplained, unwatched
    )


def without_the_database(error: Exception) -> StatusReport:
    backlog = spool.backlog()
    return _bare(
        [checks.database_down(availability.public_cause(error)), checks.of_spool(backlog)], backlog
    )


def effects_of(results: Iterable[Result]) -> list[Effect]:
    """Say what callers lose by each upstream that is not working. Failing calls come first."""
    sources = defaultdict(list)
    for result in results:
        if (service := SERVICES.get(result.name)) and service.probe:
            for need in service.serves or (service.title,):
                sources[need].append(result)
    effects = []
    for need, providers in sources.items():
        working = [result.title for result in providers if result.status in MAY_WORK]
        if all(result.status == Status.OFF for result in providers):
            effects.append(Effect(f"This server's plan does not include {need}.", False))
        elif not working:
            effects.append(Effect(f"Calls for {need} fail, unless something is stored.", True))
        elif len(working) < len(providers):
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


def unexplained_failures() -> list[str]:
    """Say why calls went unanswered since the last incident ended, if any recent ones did."""
    recent = usage.RecentSpans("minute", RECENT_MINUTES, time.time())
    ended = Incident.objects.in_this_mode().aggregate(last=Max("ended_at"))["last"]
    later = recent.rollups().filter(starts__gt=ended.timestamp() if ended else 0)

    def count(dimension: str, value: str = "") -> int:
        rollups = later.filter(dimension=dimension, value=value)
        return sum(rollups.values_list("calls", flat=True))

    if not (unanswered := count(Dimension.AVAILABILITY, "unanswered")):
        return []
    errors, refused = count(Dimension.OUTCOME, Outcome.SERVER_ERROR), count(Dimension.OVER_BUDGET)
    others = unanswered - errors - refused
    reasons = {
        "An upstream could not be asked: this service's own budget or queue had no room.": refused,
        "An upstream failed in part or was slow, or this service had no room to ask it.": others,
        "There was a server error, in this service or at an upstream such as OpenAI.": errors,
    }
    return [reason for reason, calls in reasons.items() if calls > 0]


def unknown_seconds_of(incident: Incident, unwatched: Iterable[gaps.Gap]) -> float:
    """Return how much of an incident nobody was watching, in which it may have been over."""
    if incident.name == checks.DATABASE:  # It leaves a gap, but a running process has timed it.
        return 0
    ended_at = incident.ended_at or timezone.now()
    return gaps.seconds_between(unwatched, incident.started_at.timestamp(), ended_at.timestamp())


def _bare(results: list[checks.Result], backlog: spool.Backlog) -> StatusReport:
    return StatusReport(checks.overall(results), [Row(result, []) for result in results], backlog)


def _latest_incidents() -> list[Incident]:
    """Return the latest incidents, and every older one that is still open."""
    incidents = Incident.objects.in_this_mode()
    return list(dict.fromkeys([*incidents[:LATEST_INCIDENTS], *incidents.filter(ended_at=None)]))


def _with_uptime(results: list[checks.Result]) -> list[Row]:
    today = timezone.now().date()
    days = [today - timedelta(days=ago) for ago in reversed(range(UPTIME_DAYS))]
    counted = {
        (row.name, row.day): (row.runs, row.passes)
        for row in CheckDay.objects.in_this_mode().filter(day__gte=days[0])
    }
    return [
        Row(result, [])
        if result.name == checks.SPOOL
        else Row(result, [Bar(day, *counted.get((result.name, day), (0, 0))) for day in days])
        for result in results
    ]


def _metrics() -> dict[str, float | None]:
    hour, _ = usage.figures(usage.RecentSpans("minute", 60, time.time()))
    month, _ = usage.figures(usage.RecentSpans("day", UPTIME_DAYS, time.time()))
    return {
        "availability_percent": _rounded_share(month.answered_percent),
        "requests_last_hour": hour.calls,
        "errors_last_hour": hour.errors,
        "cache_hit_percent": _rounded(hour.cache_hit_percent),
        **{f"p{rank}_ms": _rounded(hour.latency_ms(rank)) for rank in (50, 95, 99)},
    }


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 3)


def _rounded_share(percent: float | None) -> float | None:
    """Never round up to 100, which would hide a rare failure."""
    return percent if percent is None or percent == 100 else min(round(percent, 3), 99.999)
