"""Adds requests to the usage totals. `usage` reads them."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import Any

from weathermcp.history.entries import Entry
from weathermcp.history.models import Tally
from weathermcp.storage import bulk
from weathermcp.storage.counters import Span, start_of
from weathermcp.storage.statements import Statement

SPANS: tuple[Span, ...] = ("day", "hour", "minute")
# The finer totals serve the dashboard's short views, and daily ones are kept for good.
# `tasks.prune_history` has the exceptions: totals by place, and the hourly ones for the Usage tab.
KEPT_SECONDS = {"minute": 3 * 3600, "hour": 3 * 86_400}
# Upper bounds. The last bucket also takes anything slower.
LATENCY_BUCKETS_MS = (1, 2, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 15_000)

_ADD_TO_EXISTING = """
    ON CONFLICT (simulated, span, dimension, starts, value) DO UPDATE SET
        calls = history_tally.calls + excluded.calls,
        errors = history_tally.errors + excluded.errors,
        duration_ms = history_tally.duration_ms + excluded.duration_ms,
        quota_used = history_tally.quota_used + excluded.quota_used,
        only_counted = history_tally.only_counted + excluded.only_counted
"""


def addition(entries: Iterable[Entry]) -> Statement:
    rows: dict[tuple[Any, ...], dict[str, Any]] = {}
    for (simulated, minute, dimension, value, label), group in _by_minute(entries).items():
        calls = sum(entry.times for entry in group)
        errors = sum(entry.times for entry in group if entry.outcome != "ok")
        duration_ms = sum(entry.duration_ms for entry in group)
        quota_used = sum(entry.quota_used for entry in group)
        only_counted = sum(entry.times for entry in group if not entry.is_stored)
        for span in SPANS:
            starts = start_of(span, minute)
            row = rows.setdefault(
                (simulated, span, dimension, starts, value),
                {
                    "simulated": simulated,
                    "span": span,
                    "dimension": dimension,
                    "starts": starts,
                    "value": value,
                    "label": label,
                    "calls": 0,
                    "errors": 0,
                    "duration_ms": 0.0,
                    "quota_used": 0.0,
                    "only_counted": 0,
                },
            )
            row["calls"] += calls
            row["errors"] += errors
            row["duration_ms"] += duration_ms
            row["quota_used"] += quota_used
            row["only_counted"] += only_counted
    # In sorted order, so that two processes cannot deadlock.
    return bulk.insertion(Tally, [rows[key] for key in sorted(rows)], on_conflict=_ADD_TO_EXISTING)


def _by_minute(entries: Iterable[Entry]) -> dict[tuple[bool, int, str, str, str], list[Entry]]:
    groups: dict[tuple[bool, int, str, str, str], list[Entry]] = {}
    for entry in entries:
        minute = start_of("minute", entry.time.timestamp())
        for kind in _kinds(entry):
            groups.setdefault((entry.simulated, minute, *kind), []).append(entry)
    return groups


def _kinds(entry: Entry) -> Iterator[tuple[str, str, str]]:
    """The dimension, value and label of each tally that the entry belongs to."""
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
    if entry.is_metered:
        each_ms = entry.duration_ms / entry.times
        bucket = bisect_left(LATENCY_BUCKETS_MS, each_ms, hi=len(LATENCY_BUCKETS_MS) - 1)
        yield "latency", str(LATENCY_BUCKETS_MS[bucket]), ""
    if entry.is_metered or entry.unanswered:
        yield "availability", "unanswered" if entry.unanswered else "answered", ""
