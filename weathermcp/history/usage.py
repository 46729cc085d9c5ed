"""Figures from the usage totals. None reads a record, so they stay fast as history grows."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import F, Max, QuerySet, Sum

from weathermcp.history.models import Outcome, Record, Tally
from weathermcp.history.tallies import LATENCY_BUCKETS_MS
from weathermcp.storage.counters import SECONDS, Span, start_of

Dimension = Tally.Dimension


class Ranked(NamedTuple):
    value: str
    label: str
    calls: int
    errors: int
    duration_ms: float


@dataclass(frozen=True)
class RecentSpans:
    """The latest `length` minutes, hours or days, the unfinished one included."""

    span: Span
    length: int
    now: float

    @property
    def steps(self) -> range:
        last, step = start_of(self.span, self.now), SECONDS[self.span]
        return range(last - (self.length - 1) * step, last + 1, step)

    def tallies(self) -> QuerySet[Tally]:
        return Tally.objects.in_this_mode().filter(span=self.span, starts__gte=self.steps[0])


class Figures:
    """The headline figures of one stretch of time."""

    def __init__(self) -> None:
        self.counts: defaultdict[str, Counter[str]] = defaultdict(Counter)

    @property
    def calls(self) -> int:
        return self.counts[Dimension.OUTCOME].total()

    @property
    def errors(self) -> int:
        return self.calls - self.counts[Dimension.OUTCOME][Outcome.OK]

    @property
    def cache_hit_percent(self) -> float | None:
        return _percent(self.counts[Dimension.CACHE], Record.Cache.HIT)

    @property
    def answered_percent(self) -> float | None:
        return _percent(self.counts[Dimension.AVAILABILITY], "answered")

    def slower_than(self, floor_ms: int) -> int:
        """The floor is 0, or the edge of a bucket."""
        buckets = self.counts[Dimension.LATENCY]
        return sum(calls for upper, calls in buckets.items() if int(upper) > floor_ms)

    def latency_ms(self, percentile: int) -> float | None:
        """Interpolated inside its bucket, as Prometheus does it."""
        buckets = self.counts[Dimension.LATENCY]
        rank, lower = buckets.total() * percentile / 100, 0
        for upper in LATENCY_BUCKETS_MS:
            calls = buckets[str(upper)]
            if calls and rank <= calls:
                return lower + (upper - lower) * rank / calls
            rank, lower = rank - calls, upper
        return None


def figures(recent: RecentSpans) -> tuple[Figures, dict[int, Figures]]:
    """The figures for all those spans together, and for each one."""
    whole, steps = Figures(), {starts: Figures() for starts in recent.steps}
    dimensions = (
        *(Dimension.OUTCOME, Dimension.CACHE, Dimension.FALLBACK),
        *(Dimension.LATENCY, Dimension.AVAILABILITY),
    )
    rows = recent.tallies().filter(dimension__in=dimensions, starts__lte=recent.steps[-1])
    for starts, dimension, value, calls in rows.values_list(
        "starts", "dimension", "value", "calls"
    ):
        whole.counts[dimension][value] += calls
        steps[starts].counts[dimension][value] += calls
    return whole, steps


def ranking(tallies: QuerySet[Tally], dimension: str, limit: int | None = None) -> list[Ranked]:
    """The busiest values first."""
    rows = (
        tallies.filter(dimension=dimension)
        .values_list("value")
        .annotate(Max("label"), Sum("calls"), Sum("errors"), Sum("duration_ms"))
        .order_by(F("calls__sum").desc(), "value")
    )
    return [Ranked(*row) for row in rows[:limit]]


def bucket_floor(latency_ms: float) -> int:
    return max((bound for bound in LATENCY_BUCKETS_MS if bound < latency_ms), default=0)


def all_time() -> QuerySet[Tally]:
    return Tally.objects.in_this_mode().filter(span="day")


def _percent(counts: Mapping[str, int], value: str) -> float | None:
    total = sum(counts.values())
    return 100 * counts.get(value, 0) / total if total else None
