"""Calls, errors and upstream quota by key, team, tool or day, between any two instants."""

import math
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from django.db.models import Count, Q, Sum

from weathermcp.history.filters import ERRORS
from weathermcp.history.models import Tally
from weathermcp.history.selection import Selection
from weathermcp.history.usage import Dimension
from weathermcp.keys.models import ApiKey
from weathermcp.storage.counters import SECONDS, Span, start_of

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
    """In the order of their names."""
    rows = _summed(by, since, until)
    if by == "team":
        rows[NO_TEAM] = _without_a_team(_summed("key", since, until), rows)
    if by == "key":
        for key in ApiKey.objects.only("name"):
            if row := rows.get(str(key.pk)):
                row.name, row.key_id = key.name, key.pk
    for row in rows.values():
        row.quota_used = round(row.quota_used, 2) + 0.0  # Never -0.0.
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
    end = min(end, start_of("day", time.time()) + 2 * SECONDS["day"])  # Nothing is later.
    for value, calls, errors, quota_used in _parts(by, start, end, ("day", "hour")):
        row = rows[value]
        row.name = value
        row.calls += calls
        row.errors += errors
        row.quota_used += quota_used
    return rows


def _parts(by: By, since: float, until: float, spans: Sequence[Span]) -> Iterator[_Sums]:
    """The whole spans come from the totals, and what is left at each end from finer ones."""
    if since >= until:
        return
    if not spans:
        yield from _from_records(by, since, until)
        return
    span, *finer = spans
    first = math.ceil(since / SECONDS[span]) * SECONDS[span]
    last = math.floor(until / SECONDS[span]) * SECONDS[span]
    if first > last or (span == "hour" and not _has_all_its_hours(since)):
        yield from _parts(by, since, until, finer)
        return
    yield from _from_totals(by, span, first, last)
    yield from _parts(by, since, first, finer)
    yield from _parts(by, last, until, finer)


def _has_all_its_hours(instant: float) -> bool:
    """Version 1.0 deleted a day's hourly totals after three days."""
    day = start_of("day", instant)
    totals = Tally.objects.in_this_mode().filter(
        span__in=("day", "hour"), dimension=Dimension.OUTCOME, starts__range=(day, day + 86_399)
    )
    calls = dict(totals.values_list("span").annotate(Sum("calls")))
    return calls.get("hour") == calls.get("day")


def _from_totals(by: By, span: Span, first: float, last: float) -> Iterator[_Sums]:
    totals = Tally.objects.in_this_mode().filter(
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
    """Within one day."""
    start, end = (datetime.fromtimestamp(instant, UTC) for instant in (since, until))
    columns = {"key": ["key_id", "key_name"], "day": ["simulated"]}.get(by, [by])
    sums: Any = (
        Selection(start, end, {})
        .records()
        .values_list(*columns)
        .annotate(
            calls=Count("*"),
            errors=Count("outcome", filter=Q(outcome__in=ERRORS)),
            quota=Sum("quota_used", default=0),
        )
    )
    for *values, calls, errors, quota_used in sums:
        value = start.date() if by == "day" else next(filter(None, values), None)
        if value:
            yield str(value), calls, errors, quota_used


def _without_a_team(keys: dict[str, UsageRow], teams: dict[str, UsageRow]) -> UsageRow:
    """By subtraction, so that the calls from before keys had teams are not lost."""
    whole, part = total(keys.values()), total(teams.values())
    return UsageRow(
        NO_TEAM,
        whole.calls - part.calls,
        whole.errors - part.errors,
        whole.quota_used - part.quota_used,
    )
