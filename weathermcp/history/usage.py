"""Usage rollups: adds requests to them, and reads figures and reports from them.

A request is added to one rollup for each of its dimensions (outcome, key, tool and so on) in each
span (minute, hour and day). Figures come from these, so they stay fast as the history grows.
"""

import math
import time
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from django.db.models import Count, F, Max, Q, QuerySet, Sum

from weathermcp.history import missed
from weathermcp.history.entries import Entry
from weathermcp.history.models import Outcome, Record, UsageRollup
from weathermcp.keys.models import ApiKey
from weathermcp.storage import bulk
from weathermcp.storage.counters import SECONDS, Period, start_of
from weathermcp.storage.statements import Statement

Dimension = UsageRollup.Dimension

SPANS: tuple[Period, ...] = ("day", "hour", "minute")
# How long the rollups for the dashboard's short views are kept. Daily ones are kept for good.
# `tasks.prune_history` has the exceptions: rollups by place, and hourly ones for the Usage tab.
KEPT_SECONDS = {"minute": 3 * 3600, "hour": 3 * 86_400}
# Each bucket's upper bound. The last bucket also takes anything slower.
LATENCY_BUCKETS_MS = (1, 2, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 15_000)


# Adding requests to the rollups

_ADD_TO_EXISTING = """
    ON CONFLICT (simulated, span, dimension, starts, value) DO UPDATE SET
        calls = history_tally.calls + excluded.calls,
        errors = history_tally.errors + excluded.errors,
        duration_ms = history_tally.duration_ms + excluded.duration_ms,
        quota_used = history_tally.quota_used + excluded.quota_used,
        only_counted = history_tally.only_counted + excluded.only_counted
"""
_AMOUNTS = ("calls", "errors", "duration_ms", "quota_used", "only_counted")

_Kind = tuple[str, str, str]  # A rollup's dimension, value and label.


def rollup_upsert(entries: Iterable[Entry]) -> Statement:
    """Build the statement that adds these requests to their rollups."""
    rows: dict[tuple[bool, Period, str, int, str], dict[str, Any]] = {}
    for (simulated, minute), groups in _by_minute_and_kind(entries).items():
        spans = [(span, start_of(span, minute)) for span in SPANS]
        for (dimension, value, label), group in groups.items():
            sums = dict(zip(_AMOUNTS, map(sum, zip(*group, strict=True)), strict=True))
            row = {"simulated": simulated, "dimension": dimension, "value": value, "label": label}
            for span, starts in spans:
                if earlier := rows.get(key := (simulated, span, dimension, starts, value)):
                    earlier.update({name: earlier[name] + sums[name] for name in sums})
                else:
                    rows[key] = {**row, **sums, "span": span, "starts": starts}
    # In sorted order, so that two processes cannot deadlock.
    return bulk.insertion(
        UsageRollup, [rows[key] for key in sorted(rows)], on_conflict=_ADD_TO_EXISTING
    )


def _by_minute_and_kind(
    entries: Iterable[Entry],
) -> dict[tuple[bool, int], dict[_Kind, list[tuple[float, ...]]]]:
    """Group each entry's _AMOUNTS under its mode and minute, and under each of its kinds."""
    minutes: dict[tuple[bool, int], dict[_Kind, list[tuple[float, ...]]]] = {}
    for entry in entries:
        errors = 0 if entry.outcome == "ok" else entry.times
        only_counted = 0 if entry.is_stored else entry.times
        amounts = (entry.times, errors, entry.duration_ms, entry.quota_used, only_counted)
        minute = start_of("minute", entry.time.timestamp())
        groups = minutes.setdefault((entry.simulated, minute), {})
        for kind in _kinds(entry):
            groups.setdefault(kind, []).append(amounts)
    return minutes


def _kinds(entry: Entry) -> Iterator[_Kind]:
    """Yield the dimension, value and label of each rollup that the entry counts in."""
    yield "outcome", entry.outcome, ""
    if entry.key_name:
        yield "key", str(entry.key_id or entry.key_name), entry.key_name
    if entry.team:
        yield "team", entry.team, ""
    if entry.tool:
        yield "tool", entry.tool, ""
    if entry.cache:
        yield "cache", entry.cache, ""
    if entry.used_a_fallback:
        yield "fallback", "", ""
    for place_id, label in entry.places.items():
        yield "place", place_id, label
    if entry.missed:
        yield from missed.rollups_of(entry)
    if entry.is_metered:
        each_ms = entry.duration_ms / entry.times
        bucket = bisect_left(LATENCY_BUCKETS_MS, each_ms, hi=len(LATENCY_BUCKETS_MS) - 1)
        yield "latency", str(LATENCY_BUCKETS_MS[bucket]), ""
    if entry.is_metered or entry.unanswered:
        yield "availability", "unanswered" if entry.unanswered else "answered", ""
    if entry.was_over_budget:
        yield "over_budget", "", ""


# Figures for the dashboard, the status page and the metrics


class Ranked(NamedTuple):
    value: str
    label: str
    calls: int
    errors: int
    duration_ms: float


@dataclass(frozen=True)
class RecentSpans:
    """The latest `length` minutes, hours or days, the unfinished one included."""

    span: Period
    length: int
    now: float

    @property
    def steps(self) -> range:
        last, step = start_of(self.span, self.now), SECONDS[self.span]
        return range(last - (self.length - 1) * step, last + 1, step)

    def rollups(self) -> QuerySet[UsageRollup]:
        return UsageRollup.objects.in_this_mode().filter(span=self.span, starts__gte=self.steps[0])


class Figures:
    """The headline figures for one interval."""

    def __init__(self) -> None:
        self.counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.latencies: Counter[float] = Counter()  # Calls, by their rollup's mean duration.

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
        """Count the calls slower than `floor_ms`, which must be 0 or the bound of a bucket."""
        buckets = self.counts[Dimension.LATENCY]
        return sum(calls for upper, calls in buckets.items() if int(upper) > floor_ms)

    def latency_ms(self, percentile: int) -> float | None:
        """Estimate a percentile, taking each call to have lasted the mean of its rollup.

        A mean lies between real calls, which a point interpolated in a wide bucket may not.
        """
        rank = self.latencies.total() * percentile / 100
        for mean_ms, calls in sorted(self.latencies.items()):
            if (rank := rank - calls) <= 0:
                return mean_ms
        return None


def figures(recent: RecentSpans) -> tuple[Figures, dict[int, Figures]]:
    """Return the figures for all the spans together, and for each one by its start."""
    whole, steps = Figures(), {starts: Figures() for starts in recent.steps}
    dimensions = (
        *(Dimension.OUTCOME, Dimension.CACHE, Dimension.FALLBACK),
        *(Dimension.LATENCY, Dimension.AVAILABILITY),
    )
    rows = recent.rollups().filter(dimension__in=dimensions, starts__lte=recent.steps[-1])
    columns = ("starts", "dimension", "value", "calls", "duration_ms")
    for starts, dimension, value, calls, duration_ms in rows.values_list(*columns):
        for each in (whole, steps[starts]):
            each.counts[dimension][value] += calls
            if dimension == Dimension.LATENCY and calls > 0:
                each.latencies[round(duration_ms / calls, 3)] += calls
    return whole, steps


def ranking(
    rollups: QuerySet[UsageRollup], dimension: str, limit: int | None = None
) -> list[Ranked]:
    """Sum the rollups for each value of the dimension, and return the busiest first."""
    rows = (
        rollups.filter(dimension=dimension)
        .values_list("value")
        .annotate(Max("label"), Sum("calls"), Sum("errors"), Sum("duration_ms"))
        .order_by(F("calls__sum").desc(), "value")
    )
    return [Ranked(*row) for row in rows[:limit]]


def bucket_floor(latency_ms: float) -> int:
    return max((bound for bound in LATENCY_BUCKETS_MS[:-1] if bound < latency_ms), default=0)


def all_time() -> QuerySet[UsageRollup]:
    return UsageRollup.objects.in_this_mode().filter(span="day")


def _percent(counts: Mapping[str, int], value: str) -> float | None:
    total = sum(counts.values())
    return 100 * counts.get(value, 0) / total if total else None


# The usage report, between any two instants

By = Literal["key", "team", "tool", "day"]

NO_TEAM = ""

_Sums = tuple[str, int, int, float]  # A value, and its calls, errors and quota.


@dataclass
class UsageRow:
    name: str = ""
    calls: int = 0
    errors: int = 0
    quota_used: float = 0.0
    key_id: int | None = None


def breakdown(by: By, since: datetime | None, until: datetime | None) -> list[UsageRow]:
    """Sum the calls, errors and upstream quota by key, team, tool or day, in order of name."""
    rows = _summed(by, since, until)
    if by == "team":
        rows[NO_TEAM] = _without_a_team(_summed("key", since, until), rows)
    if by == "key":
        for key in ApiKey.objects.only("name"):
            if row := rows.get(str(key.pk)):
                row.name, row.key_id = key.name, key.pk
    for row in rows.values():
        row.quota_used = round(row.quota_used, 2) + 0.0  # Adding 0.0 turns -0.0 into 0.0.
    return sorted((row for row in rows.values() if row.calls), key=lambda row: row.name)


def total(rows: Collection[UsageRow]) -> UsageRow:
    return UsageRow(
        calls=sum(row.calls for row in rows),
        errors=sum(row.errors for row in rows),
        quota_used=sum(row.quota_used for row in rows),
    )


def _summed(by: By, since: datetime | None, until: datetime | None) -> dict[str, UsageRow]:
    rows: defaultdict[str, UsageRow] = defaultdict(UsageRow)
    start, end = since.timestamp() if since else 0, until.timestamp() if until else math.inf
    start = max(start, 0)  # Windows cannot convert an instant before 1970.
    end = min(end, start_of("day", time.time()) + 2 * SECONDS["day"])  # Makes an open end finite.
    for value, calls, errors, quota_used in _parts(by, start, end, SPANS):
        row = rows[value]
        row.name = value
        row.calls += calls
        row.errors += errors
        row.quota_used += quota_used
    return rows


def _parts(by: By, since: float, until: float, spans: Sequence[Period]) -> Iterator[_Sums]:
    """Sum a range from the coarsest rollups that fit inside it, and its ends from finer ones.

    What no rollup covers, such as a part of an hour long ago, is summed from the records.
    """
    if since >= until:
        return
    if not spans:
        yield from _from_records(by, since, until)
        return
    span, *finer = spans
    first = math.ceil(since / SECONDS[span]) * SECONDS[span]
    last = math.floor(until / SECONDS[span]) * SECONDS[span]
    if first > last or not _is_whole(span, since):
        yield from _parts(by, since, until, finer)
        return
    yield from _from_rollups(by, span, first, last)
    yield from _parts(by, since, first, finer)
    yield from _parts(by, last, until, finer)


def _is_whole(span: Period, instant: float) -> bool:
    """Return whether none of this span's rollups around the instant has been pruned."""
    if span != "hour":
        return instant >= time.time() - KEPT_SECONDS.get(span, math.inf)
    day = start_of("day", instant)
    totals = UsageRollup.objects.in_this_mode().filter(
        span__in=("day", "hour"), dimension=Dimension.OUTCOME, starts__range=(day, day + 86_399)
    )
    calls = dict(totals.values_list("span").annotate(Sum("calls")))
    return calls.get("hour") == calls.get("day")


def _from_rollups(by: By, span: Period, first: float, last: float) -> Iterator[_Sums]:
    totals = UsageRollup.objects.in_this_mode().filter(
        span=span,
        dimension=Dimension.OUTCOME if by == "day" else by,
        starts__gte=first,
        starts__lt=last,
    )
    sums = totals.values_list("starts" if by == "day" else "value").annotate(
        Sum("calls"), Sum("errors"), Sum("quota_used")
    )
    for value, calls, errors, quota_used in sums:
        name = datetime.fromtimestamp(value, UTC).date().isoformat() if by == "day" else value
        yield name, calls, errors, quota_used


def _from_records(by: By, since: float, until: float) -> Iterator[_Sums]:
    """Sum the records in a range that lies within one day."""
    start, end = (datetime.fromtimestamp(instant, UTC) for instant in (since, until))
    columns = {"key": ["key_id", "key_name"], "day": ["simulated"]}.get(by, [by])
    sums: Any = (
        Record.objects.in_this_mode()
        .filter(time__gte=start, time__lt=end)
        .values_list(*columns)
        .annotate(
            calls=Count("*"),
            errors=Count("outcome", filter=~Q(outcome=Outcome.OK)),
            quota=Sum("quota_used", default=0),
        )
    )
    for *values, calls, errors, quota_used in sums:
        value = start.date() if by == "day" else next(filter(None, values), None)
        if value:
            yield str(value), calls, errors, quota_used


def _without_a_team(keys: dict[str, UsageRow], teams: dict[str, UsageRow]) -> UsageRow:
    """Work out the usage that has no team, which has no rollup: all keys' less all teams'."""
    whole, part = total(keys.values()), total(teams.values())
    return UsageRow(
        NO_TEAM,
        whole.calls - part.calls,
        whole.errors - part.errors,
        whole.quota_used - part.quota_used,
    )
