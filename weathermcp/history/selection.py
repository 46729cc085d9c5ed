"""Selects requests by time and by filter, and pages through their records.

The console's list and links, the export and the API all go through `select`. Each filter names both
the records that it matches and the usage rollups that count them, so a figure on the dashboard
agrees with the list behind its link.
"""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple, TypeVar

from django.db.models import Count, Max, Min, Q, QuerySet, Sum
from django.utils import timezone

from weathermcp.core import dates
from weathermcp.history import missed, search, usage
from weathermcp.history.models import Outcome, Record, UsageRollup
from weathermcp.history.usage import KEPT_SECONDS, LATENCY_BUCKETS_MS, SPANS, Dimension
from weathermcp.keys.models import ApiKey
from weathermcp.protocol.tools import TOOLS
from weathermcp.storage import paging
from weathermcp.storage.counters import SECONDS, Period
from weathermcp.storage.paging import Page

T = TypeVar("T")

MAX_VALUE = 600
LAST_HOURS = {"hour": 1, "day": 24, "week": 7 * 24, "month": 30 * 24}
ERRORS = [outcome.value for outcome in Outcome if outcome != Outcome.OK]
REFUSALS = [Outcome.UNAUTHORIZED, Outcome.RATE_LIMITED, Outcome.PROTOCOL_ERROR]


class BadFilter(Exception):
    def __init__(self, name: str, problem: str) -> None:
        super().__init__(f"{name}: {problem}")
        self.name, self.problem = name, problem


class Condition(NamedTuple):
    """One filter with its value."""

    words: str  # Its description in the console.
    records: Q
    rollups: Q | None = None  # The rollups that count exactly those requests, if there are any.
    less: Q | None = None  # Rollups to subtract from those.


class Counted(NamedTuple):
    requests: int
    without_a_record: int | None


class OnlyCounted(NamedTuple):
    """The least and the most requests that a selection counts, but that got no record."""

    least: int = 0
    most: int = 0

    def __str__(self) -> str:
        return f"{'' if self.least == self.most else 'up to '}{self.most:,}"

    @property
    def note(self) -> str:
        return f"Requests left out, as they were only counted: {self}." if self.most else ""


@dataclass(frozen=True)
class Selection:
    """A set of requests: those in a time range that meet every condition."""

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
        """Count these requests from the rollups. Return None if no rollups match them exactly."""
        conditions = list(self.conditions.values()) or [_ALL]
        # Each rollup counts its errors too, so "errors" can be combined with one other filter.
        # It does not count how many of those errors have no record.
        only_errors = len(conditions) == 2 and conditions[0] is OUTCOMES["errors"]
        condition, *others = conditions[1:] if only_errors else conditions
        span = next(filter(self._fits, SPANS), None)
        if span is None or others or condition.rollups is None:
            return None
        rows = UsageRollup.objects.in_this_mode().filter(span=span)
        if self.since:
            rows = rows.filter(starts__gte=self.since.timestamp())
        if self.until:
            rows = rows.filter(starts__lt=self.until.timestamp())
        sums = {name: Sum(name, default=0) for name in ("calls", "errors", "only_counted")}
        unknown = Count("pk", filter=Q(only_counted=None))
        total = Counter(rows.filter(condition.rollups).aggregate(unknown=unknown, **sums))
        if condition.less:
            total.subtract(rows.filter(condition.less).aggregate(**sums))
        if only_errors:
            return Counted(total["errors"], None)
        return Counted(total["calls"], None if total["unknown"] else total["only_counted"])

    def only_counted(self) -> OnlyCounted:
        """Count those of these requests that got no record, for any time range and filters.

        The rollups give only bounds if the range cuts through one, or if filters are combined.
        """
        span = next(filter(self._is_kept, reversed(SPANS)))
        rows = UsageRollup.objects.in_this_mode().filter(span=span, only_counted__gt=0)
        inside = Q(span=span)
        if self.since:
            rows = rows.filter(starts__gt=self.since.timestamp() - SECONDS[span])
            inside &= Q(starts__gte=self.since.timestamp())
        if self.until and self.until < timezone.now():
            rows = rows.filter(starts__lt=self.until.timestamp())
            inside &= Q(starts__lte=self.until.timestamp() - SECONDS[span])

        def bounds(rollups: Q | None, less: Q | None = None) -> OnlyCounted:
            if rollups is None:
                return OnlyCounted()
            sums = rows.filter(rollups).aggregate(
                least=Sum("only_counted", filter=inside, default=0),
                most=Sum("only_counted", default=0),
            )
            others = bounds(less)
            return OnlyCounted(sums["least"] - others.least, sums["most"] - others.most)

        least, most = everyone = bounds(_ALL.rollups)
        for condition in self.conditions.values() if most else ():
            own = bounds(condition.rollups, condition.less)
            least -= everyone.least - own.least  # At worst, each filter excludes different ones.
            most = min(most, own.most) if condition.rollups else most
        return OnlyCounted(max(0, least), most)

    def _is_kept(self, span: Period) -> bool:
        """Return whether the rollups of this span still reach back to the start of the range."""
        return span not in KEPT_SECONDS or (
            self.since is not None and self.since.timestamp() >= time.time() - KEPT_SECONDS[span]
        )

    def _fits(self, span: Period) -> bool:
        """Return whether rollups of this span cover the time range exactly, and are still kept."""
        edges = filter(None, (self.since, self.until))
        return self._is_kept(span) and all(edge.timestamp() % SECONDS[span] == 0 for edge in edges)


def tidy(given: Mapping[str, str | None]) -> dict[str, str]:
    """Strip the values, and drop those that are empty, as a form's unused fields are."""
    texts = ((name, (text or "").strip()) for name, text in given.items())
    return {name: text for name, text in texts if text}


def select(given: Mapping[str, str | None]) -> Selection:
    """Parse a query string's or a command's filters.

    A filter that is unknown, empty or invalid raises BadFilter. Ignoring it would select too much.
    """
    for name, text in given.items():
        if text is not None and not text.strip():  # Such as an unset shell variable.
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
    now = timezone.now()
    since = until = None
    if "since" in texts:
        since, _ = read("since", lambda text: dates.interval_of(text, now))
    if "until" in texts:
        day = since.date() if since else None
        _, until = read("until", lambda text: dates.interval_of(text, now, after=day))
    if "last" in texts:
        since = max(filter(None, (since, read("last", _start_of_the_last))))
    if since and until and until < since:
        raise BadFilter("until", "It is before the start.")
    conditions = {name: read(name, FILTERS[name]) for name in FILTERS if name in texts}
    return Selection(since, until, conditions)


def _start_of_the_last(text: str) -> datetime:
    if text not in LAST_HOURS:
        raise ValueError(f"Give one of: {', '.join(LAST_HOURS)}.")
    return timezone.now() - timedelta(hours=LAST_HOURS[text])


# The filters

_ALL = Condition("All", Q(), Q(dimension=UsageRollup.Dimension.OUTCOME))
_METERED = Q(is_metered=True)


def _in_rollups(dimension: str, *values: object) -> Q:
    return Q(dimension=dimension, value__in=[str(value) for value in values])


def _is_counted(dimension: str, value: str) -> bool:
    return usage.all_time().filter(_in_rollups(dimension, value)).exists()


def _outcomes(words: str, *outcomes: str) -> Condition:
    return Condition(words, Q(outcome__in=outcomes), _in_rollups(Dimension.OUTCOME, *outcomes))


OUTCOMES = {
    **{outcome.value: _outcomes(str(outcome.label), outcome.value) for outcome in Outcome},
    "errors": _outcomes("Any error", *ERRORS),
    "refused": _outcomes("Any refusal", *REFUSALS),
    "unanswered": Condition(
        "Our failures", Q(unanswered=True), _in_rollups(Dimension.AVAILABILITY, "unanswered")
    ),
    "answered": Condition(
        "Answered calls",
        _METERED & Q(unanswered=False),
        _in_rollups(Dimension.AVAILABILITY, "answered"),
    ),
}
CACHE_RESULTS = {
    result: Condition(f"Cache {result}", Q(cache=result), _in_rollups(Dimension.CACHE, result))
    for result in Record.Cache.values
}
SOURCES = {
    "fallback": Condition(
        "From a fallback", Q(used_a_fallback=True), Q(dimension=Dimension.FALLBACK)
    ),
}
_NO_TEAM = Condition(
    "No team",
    Q(team=None) & ~Q(key_name=""),
    Q(dimension=Dimension.KEY),
    less=Q(dimension=Dimension.TEAM),
)


def _one_of(choices: dict[str, Condition]) -> Callable[[str], Condition]:
    def choose(text: str) -> Condition:
        if text.lower() not in choices:
            raise ValueError(f"Give one of: {', '.join(choices)}.")
        return choices[text.lower()]

    return choose


def _key(text: str) -> Condition:
    """Select a key by its name, or else by its id."""
    if key := ApiKey.objects.filter(name=text).first():
        return _key_id(str(key.pk))
    if is_a_number(text):
        return _key_id(text)
    if not _is_counted(Dimension.KEY, text):
        raise ValueError("No key has that name.")
    return _caller(text)


def _caller(text: str) -> Condition:
    """Select calls from the console or over stdio, which have a name but no key."""
    return Condition(f"Caller {text}", Q(key=None, key_name=text), _in_rollups(Dimension.KEY, text))


def _key_id(text: str) -> Condition:
    key = ApiKey.objects.filter(pk=text).first() if is_a_number(text) else None
    if key is None:
        raise ValueError("There is no such key.")
    return Condition(f"Key {key.name}", Q(key=key), _in_rollups(Dimension.KEY, key.pk))


def _team(text: str) -> Condition:
    if not _is_counted(Dimension.TEAM, text):
        text = ApiKey.objects.spelling_of_team(text)
    return Condition(f"Team {text}", Q(team=text), _in_rollups(Dimension.TEAM, text))


def _tool(text: str) -> Condition:
    if text not in TOOLS and not _is_counted(Dimension.TOOL, text):
        raise ValueError("No tool has that name.")
    name = TOOLS[text].name if text in TOOLS else text
    return Condition(f"Tool {name}", Q(tool=name), _in_rollups(Dimension.TOOL, name))


def _place(text: str) -> Condition:
    counted = _in_rollups(Dimension.PLACE, text)
    label = usage.all_time().filter(counted).values_list("label", flat=True)[:1]
    return Condition(f"Place {label[0] if label else text}", search.for_place(text), counted)


def _missed(text: str) -> Condition:
    records = search.for_place(missed.topic_id(text))
    return Condition(f"Not found: {text}", records, missed.in_rollups(text))


def _slower_than(text: str) -> Condition:
    if not is_a_number(text):
        raise ValueError("Give a whole number of milliseconds.")
    floor = int(text)
    above = _in_rollups(Dimension.LATENCY, *(ms for ms in LATENCY_BUCKETS_MS if ms > floor))
    if floor == 0:
        return Condition("Timed calls", _METERED, above)
    is_counted = floor in LATENCY_BUCKETS_MS[:-1]
    slower = _METERED & Q(duration_ms__gt=floor)
    return Condition(f"Slower than {floor:,} ms", slower, above if is_counted else None)


def is_a_number(text: str) -> bool:
    return text.isascii() and text.isdecimal() and len(text) < 10


# Each filter's parser, by the filter's name. A parser raises ValueError for an invalid value.
# `health` adds the filter `incident`.
FILTERS: dict[str, Callable[[str], Condition]] = {
    "outcome": _one_of(OUTCOMES),
    "key": _key,
    "key_id": _key_id,
    "caller": _caller,
    "team": _team,
    "without": _one_of({"team": _NO_TEAM}),
    "tool": _tool,
    "cache": _one_of(CACHE_RESULTS),
    "source": _one_of(SOURCES),
    "place": _place,
    "missed": _missed,
    "slower_than": _slower_than,
    "q": lambda text: Condition(f"Search for {text}", search.for_text(text)),
}


# Paging

SCAN_SECONDS = 0.15
RECORDS_A_STEP = 250_000


def page_of(chosen: Selection, cursor: str | None, size: int) -> Page[Record]:
    """Return a page of records, newest first, in a bounded time however long the history is.

    If time runs out, the page is short, and its cursor continues from where the scan stopped.
    """
    # Any one filter but `slower_than` has an index that is ordered by time.
    if len(chosen.conditions) < 2 and "slower_than" not in chosen.conditions:
        return paging.newest_first(chosen.records(), "time", cursor, size)
    records = paging.after(chosen.records(), "time", cursor)
    found = paging.fetch_if_quick(records[: size + 1])
    if found is not None:
        return paging.page_of(found, "time", size)
    newest = paging.read_cursor(cursor)[0] if cursor else chosen.until
    return _scan_in_steps(records, chosen.since, newest, size)


def _scan_in_steps(
    records: QuerySet[Record], since: datetime | None, until: datetime | None, size: int
) -> Page[Record]:
    """Scan back through time, about RECORDS_A_STEP records at once, until the page is full."""
    gives_up_at = time.monotonic() + SCAN_SECONDS
    ends = Record.objects.aggregate(Min("time"), Max("time"), Min("pk"), Max("pk"))
    if ends["pk__max"] is None:
        return Page([], None)
    share = min(1, RECORDS_A_STEP / (ends["pk__max"] - ends["pk__min"] + 1))
    step = max(timedelta(seconds=1), (ends["time__max"] - ends["time__min"]) * share)
    oldest = max(ends["time__min"], since or ends["time__min"])
    reached = min(ends["time__max"], until or ends["time__max"])
    found: list[Record] = []
    left = records
    while True:
        reached -= step
        this_step = left.filter(time__gte=reached)[: size + 1]
        found += paging.fetch_by_the_narrowest_filter(this_step)
        if len(found) > size or reached <= oldest:
            return paging.page_of(found, "time", size)
        if time.monotonic() > gives_up_at:
            return Page(found, paging.cursor_at(reached))
        left = records.filter(time__lt=reached)
