"""What each filter of the history means, for records and for the usage totals.

The dashboard's links, the list, the export and the API all go through `selection` to these.
"""

from collections.abc import Callable
from typing import NamedTuple

from django.db.models import Q

from weathermcp.history import search, usage
from weathermcp.history.models import Outcome, Record
from weathermcp.history.tallies import LATENCY_BUCKETS_MS
from weathermcp.history.usage import Dimension
from weathermcp.keys.models import ApiKey
from weathermcp.protocol.messages import METERED
from weathermcp.protocol.tools import TOOLS


class Condition(NamedTuple):
    words: str  # What it selects, as a page says it.
    records: Q
    tallies: Q | None = None  # The totals that count just those requests, if any do.
    less: Q | None = None  # Totals to take away from those.


ERRORS = [outcome.value for outcome in Outcome if outcome != Outcome.OK]
REFUSALS = [Outcome.UNAUTHORIZED, Outcome.RATE_LIMITED, Outcome.PROTOCOL_ERROR]

# Version 1.0 did not note which requests did work. That is nearly all that it did not refuse.
_DID_WORK = Q(is_metered=True) | (
    Q(is_metered=None, method__in=sorted(METERED))
    & ~Q(outcome__in=[Outcome.UNAUTHORIZED, Outcome.RATE_LIMITED])
)


def _counted_as(dimension: str, *values: object) -> Q:
    return Q(dimension=dimension, value__in=[str(value) for value in values])


def _is_counted(dimension: str, value: str) -> bool:
    return usage.all_time().filter(_counted_as(dimension, value)).exists()


def _outcomes(words: str, *outcomes: str) -> Condition:
    return Condition(words, Q(outcome__in=outcomes), _counted_as(Dimension.OUTCOME, *outcomes))


OUTCOMES = {
    **{outcome.value: _outcomes(str(outcome.label), outcome.value) for outcome in Outcome},
    "errors": _outcomes("Any error", *ERRORS),
    "refused": _outcomes("Any refusal", *REFUSALS),
    "unanswered": Condition(
        "Our failures", Q(unanswered=True), _counted_as(Dimension.AVAILABILITY, "unanswered")
    ),
    "answered": Condition(
        "Answered calls",
        _DID_WORK & Q(unanswered=False),
        _counted_as(Dimension.AVAILABILITY, "answered"),
    ),
}
CACHE_RESULTS = {
    result: Condition(f"Cache {result}", Q(cache=result), _counted_as(Dimension.CACHE, result))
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
    """By name, or else by id."""
    if key := ApiKey.objects.filter(name=text).first():
        return _key_id(str(key.pk))
    if _is_a_number(text):
        return _key_id(text)
    if not _is_counted(Dimension.KEY, text):
        raise ValueError("No key has that name.")
    return _caller(text)


def _caller(text: str) -> Condition:
    """Calls from the console and over stdio have a name and no key."""
    return Condition(f"Caller {text}", Q(key=None, key_name=text), _counted_as(Dimension.KEY, text))


def _key_id(text: str) -> Condition:
    key = ApiKey.objects.filter(pk=text).first() if _is_a_number(text) else None
    if key is None:
        raise ValueError("There is no such key.")
    return Condition(f"Key {key.name}", Q(key=key), _counted_as(Dimension.KEY, key.pk))


def _team(text: str) -> Condition:
    if not _is_counted(Dimension.TEAM, text):
        text = ApiKey.objects.spelling_of_team(text)
    return Condition(f"Team {text}", Q(team=text), _counted_as(Dimension.TEAM, text))


def _tool(text: str) -> Condition:
    if text not in TOOLS and not _is_counted(Dimension.TOOL, text):
        raise ValueError("No tool has that name.")
    name = TOOLS[text].name if text in TOOLS else text
    return Condition(f"Tool {name}", Q(tool=name), _counted_as(Dimension.TOOL, name))


def _place(text: str) -> Condition:
    counted = _counted_as(Dimension.PLACE, text)
    label = usage.all_time().filter(counted).values_list("label", flat=True)[:1]
    return Condition(f"Place {label[0] if label else text}", search.for_place(text), counted)


def _slower_than(text: str) -> Condition:
    if not _is_a_number(text):
        raise ValueError("Give a whole number of milliseconds.")
    floor = int(text)
    above = _counted_as(Dimension.LATENCY, *(ms for ms in LATENCY_BUCKETS_MS if ms > floor))
    if floor == 0:
        return Condition("Timed calls", _DID_WORK, above)
    is_counted = floor in LATENCY_BUCKETS_MS[:-1]
    slower = _DID_WORK & Q(duration_ms__gt=floor)
    return Condition(f"Slower than {floor:,} ms", slower, above if is_counted else None)


def _is_a_number(text: str) -> bool:
    return text.isascii() and text.isdecimal() and len(text) < 10


# Each raises ValueError for a value that it cannot use.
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
    "slower_than": _slower_than,
    "q": lambda text: Condition(f"Search for {text}", search.for_text(text)),
}
