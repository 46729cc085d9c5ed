"""A set of requests, as a query string or a command's flags name it."""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple, TypeVar

from django.db.models import Count, Q, QuerySet, Sum
from django.utils import timezone

from weathermcp.core import moments
from weathermcp.history.filters import FILTERS, OUTCOMES, Condition
from weathermcp.history.models import Record, Tally
from weathermcp.history.tallies import KEPT_SECONDS, SPANS
from weathermcp.storage.counters import SECONDS, Span

T = TypeVar("T")

MAX_VALUE = 600
LAST_HOURS = {"hour": 1, "day": 24, "week": 7 * 24, "month": 30 * 24}
# As the links of version 1.0 had them.
_OLD_NAMES = {"time__gte": "since", "time__lt": "until", "key_name": "key"}
_ALL = Condition("All", Q(), Q(dimension=Tally.Dimension.OUTCOME))


class BadFilter(Exception):
    def __init__(self, name: str, problem: str) -> None:
        super().__init__(f"{name}: {problem}")
        self.name, self.problem = name, problem


class Counted(NamedTuple):
    requests: int
    without_a_record: int | None


@dataclass(frozen=True)
class Selection:
    since: datetime | None
    until: datetime | None
    conditions: dict[str, Condition]

    def records(self, *, in_any_mode: bool = False) -> QuerySet[Record]:
        found = Record.objects.all() if in_any_mode else Record.objects.in_this_mode()
        if self.since:
            found = found.filter(time__gte=self.since)
        if self.until:
            found = found.filter(time__lt=self.until)
        return found.filter(*(condition.records for condition in self.conditions.values()))

    def counted(self) -> Counted | None:
        """What the usage totals say, if some of them count exactly these requests."""
        conditions = list(self.conditions.values()) or [_ALL]
        # Every total also counts its errors, though not how many of those have no record.
        only_errors = len(conditions) == 2 and conditions[0] is OUTCOMES["errors"]
        condition, *others = conditions[1:] if only_errors else conditions
        span = next(filter(self._fits, SPANS), None)
        if span is None or others or condition.tallies is None:
            return None
        rows = Tally.objects.in_this_mode().filter(span=span)
        if self.since:
            rows = rows.filter(starts__gte=self.since.timestamp())
        if self.until:
            rows = rows.filter(starts__lt=self.until.timestamp())
        sums = {name: Sum(name, default=0) for name in ("calls", "errors", "only_counted")}
        unknown = Count("pk", filter=Q(only_counted=None))
        total = Counter(rows.filter(condition.tallies).aggregate(unknown=unknown, **sums))
        if condition.less:
            total.subtract(rows.filter(condition.less).aggregate(**sums))
        if only_errors:
            return Counted(total["errors"], None)
        return Counted(total["calls"], None if total["unknown"] else total["only_counted"])

    def _fits(self, span: Span) -> bool:
        is_kept = span not in KEPT_SECONDS or (
            self.since is not None and self.since.timestamp() >= time.time() - KEPT_SECONDS[span]
        )
        edges = filter(None, (self.since, self.until))
        return is_kept and all(edge.timestamp() % SECONDS[span] == 0 for edge in edges)


def tidy(given: Mapping[str, str | None]) -> dict[str, str]:
    """Under today's names, and without the fields of a form that were left empty."""
    texts = ((name, (text or "").strip()) for name, text in given.items())
    return {_OLD_NAMES.get(name, name): text for name, text in texts if text}


def select(given: Mapping[str, str | None]) -> Selection:
    """Raises BadFilter. A filter is never passed over, since that would select too much."""
    for name, text in given.items():
        if text is not None and not text.strip():  # As from a shell variable that is not set.
            raise BadFilter(name, "It is empty. Give a value, or leave it out.")
    texts = tidy(given)

    def read(name: str, reader: Callable[[str], T]) -> T:
        if len(texts[name]) > MAX_VALUE or "\0" in texts[name]:
            raise BadFilter(name, f"Give one line of at most {MAX_VALUE} characters.")
        try:
            return reader(texts[name])
        except ValueError as error:
            raise BadFilter(name, str(error)) from None

    for name in texts.keys() - {"since", "until", "last", *FILTERS}:
        raise BadFilter(name, "There is no such filter.")
    starts = [
        read(name, reader)
        for name, reader in (("since", moments.start_of), ("last", _start_of_the_last))
        if name in texts
    ]
    since = max(starts, default=None)
    until = read("until", moments.end_of) if "until" in texts else None
    if since and until and until < since:
        raise BadFilter("until", "It is before the start.")
    conditions = {name: read(name, FILTERS[name]) for name in FILTERS if name in texts}
    return Selection(since, until, conditions)


def _start_of_the_last(text: str) -> datetime:
    if text not in LAST_HOURS:
        raise ValueError(f"Give one of: {', '.join(LAST_HOURS)}.")
    return timezone.now() - timedelta(hours=LAST_HOURS[text])
