"""Erases what the records, the caches, the audit trail and saved rows reveal about a key's caller.

Call counts stay.
"""

import math
import time
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from itertools import accumulate
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q, QuerySet
from django.db.models.signals import pre_delete
from django.dispatch import Signal, receiver

from weathermcp.audit import trail
from weathermcp.core.deadline import WORK_SECONDS
from weathermcp.datasets.cache import Dataset
from weathermcp.datasets.models import StoredData
from weathermcp.history import missed, privacy, search, spool
from weathermcp.history.models import Detail, Outcome, Record, Topic
from weathermcp.history.usage import SPANS
from weathermcp.keys.models import ApiKey, Owner
from weathermcp.storage import bulk, memory
from weathermcp.storage.counters import Period, start_of
from weathermcp.storage.statements import Statement, execute

BATCH = 100

# Sent with `traces` before a key's records are blanked, so that a family can delete its own rows.
key_erased = Signal()
# Sent with `owner` after that, and before an owner is deleted with its key or its user.
owner_erased = Signal()

_BLANKS = dict.fromkeys(["arguments", "answer", "place", "rivals", "address"], "")

# The ORM would take seconds to build a batch's thousands of statements, while other writers wait.
_SUBTRACT = """
    UPDATE history_tally SET calls = calls - %s, errors = errors - %s
    WHERE simulated = %s AND span = %s AND dimension = 'place' AND starts = %s AND value = %s
"""
_DELETE_IF_EMPTY = """
    DELETE FROM history_tally WHERE calls <= 0
    AND simulated = %s AND span = %s AND dimension = 'place' AND starts = %s AND value = %s
"""


class Erasure(NamedTuple):
    records: int
    is_finished: bool


class Traces:
    """The evidence that links cached rows to one key's calls, in one mode (demo or real).

    A cached row does not say who asked for it. But it names a place, and it was stored during the
    call that fetched it, whose time even an erased record shows.
    """

    def __init__(self, records: QuerySet[Record], key: ApiKey, *, simulated: bool) -> None:
        self.simulated, self.owner = simulated, Owner.of_key(key)
        changes = trail.private_entries_about(privacy.audited_as(self.owner))
        self._changes = sorted(at.timestamp() for at in changes.values_list("timestamp", flat=True))
        others = Record.objects.filter(simulated=simulated).exclude(key=key)
        # The two queries differ in form so that neither has to read all the other callers' records.
        self.others_places = _all_place_ids(Exists(others.filter(topic_id=OuterRef("pk"))))
        self.places = _all_place_ids(Q(pk__in=records.values("topic_id")))
        fetching = records.exclude(cache=Record.Cache.HIT, upstream_ms=0).order_by("time")
        self._starts, ends = [], []
        for started, duration_ms in fetching.values_list("time", "duration_ms").iterator():
            self._starts.append(started.timestamp())
            ends.append(started.timestamp() + duration_ms / 1000)
        self._latest_ends = list(accumulate(ends, max))  # A running maximum, since calls overlap.

    def is_during_a_call(self, moment: datetime) -> bool:
        """Return whether one of the key's calls that may have fetched data was running then."""
        begun = bisect_right(self._starts, moment.timestamp())
        return begun > 0 and moment.timestamp() <= self._latest_ends[begun - 1]

    def is_during_a_change(self, moment: datetime) -> bool:
        """Return whether the owner's details were being saved then, in the console for example."""
        following = bisect_left(self._changes, moment.timestamp())
        return (
            following < len(self._changes)
            and self._changes[following] - moment.timestamp() <= WORK_SECONDS
        )

    def include(self, subject: str, stored_at: datetime) -> bool:
        """Return whether the key asked for or fetched this subject, and nobody else asked."""
        is_asked = subject in self.places or self.is_during_a_call(stored_at)
        return is_asked and subject not in self.others_places


def erase(key: ApiKey, seconds: float = math.inf) -> Erasure:
    """Erase for about `seconds` at most. Calling it again continues from there."""
    until, erased = time.monotonic() + seconds, 0
    for target in filter(None, (key, key.person)):
        trail.note(target, "erase")
    spool.replay(seconds / 2)
    is_in_the_spool = _is_in_the_spool(key)
    # Leave later records intact, so that the next erasure can still find what they cached.
    latest = Record.objects.aggregate(pk=Max("pk"))["pk"] or 0
    records = Record.objects.filter(key=key, pk__lte=latest)
    _clear_the_caches(records, key)  # First, while the records still name their places.
    _erase_owner(Owner.of_key(key))
    missed.erase(key)
    whole = left = records.exclude(detail=Detail.ERASED).order_by("time")
    # The search can be slow, so it is no part of the transaction.
    while found := list(left.values_list("pk", "time")[:BATCH]):
        batch = _erase_some(whole.filter(pk__in=[pk for pk, _ in found]))
        erased += len(batch)
        search.prune_topics(Topic.objects.filter(pk__in={each.topic_id for each in batch}))
        left = whole.filter(time__gte=found[-1][1])
        if time.monotonic() > until:
            break
    return Erasure(erased, is_finished=not (is_in_the_spool or left.exists()))


def _erase_owner(owner: Owner) -> None:
    with transaction.atomic():
        Owner.objects.select_for_update().filter(pk=owner.pk).first()  # Its writers wait meanwhile.
        owner_erased.send(Owner, owner=owner)
    trail.hide_private(privacy.audited_as(owner))


@receiver(pre_delete, sender=Owner)
def _before_an_owner_is_deleted(instance: Owner, **_: Any) -> None:
    _erase_owner(instance)


def _is_in_the_spool(key: ApiKey) -> bool:
    last = 0
    while batch := spool.read(after=last, limit=spool.REPLAY_BATCH):
        if any(entry and entry.key_id == key.pk for entry in batch.values()):
            return True
        last = max(batch)
    return False


def _clear_the_caches(records: QuerySet[Record], key: ApiKey) -> None:
    for simulated in (False, True):  # Saving a place leaves traces even in a mode with no records.
        traces = Traces(records.filter(simulated=simulated), key, simulated=simulated)
        rows = StoredData.objects.filter(simulated=simulated, dataset__in=Dataset.owned_by(""))
        stored = rows.values_list("pk", "subject", "fetched_at")
        bulk.delete_each(rows, [pk for pk, subject, at in stored if traces.include(subject, at)])
        key_erased.send(ApiKey, traces=traces)
    memory.invalidate_all()


def _all_place_ids(their_topics: Q | Exists) -> set[str]:
    places = Topic.objects.filter(their_topics).values_list("places", flat=True).distinct()
    return {place_id for each in places for place_id in search.place_ids(each)}


@transaction.atomic
def _erase_some(chosen: QuerySet[Record]) -> list[Record]:
    batch = list(chosen.select_for_update().only("simulated", "time", "topic_id", "outcome"))
    _subtract_from_place_rollups(batch)
    records = Record.objects.filter(pk__in=[record.pk for record in batch])
    records.update(**_BLANKS, detail=Detail.ERASED, topic_id=search.NO_TOPIC)
    records.filter(outcome__in=privacy.OUTCOMES_THAT_NAME_PLACES).exclude(error="").update(error="")
    return batch


def _subtract_from_place_rollups(records: Sequence[Record]) -> None:
    """Take the records out of the rollups by place, which can name a caller's own coordinates."""
    calls: Counter[tuple[bool, Period, int, str]] = Counter()
    errors = calls.copy()
    topics = Topic.objects.filter(pk__in={record.topic_id for record in records})
    places = dict(topics.values_list("pk", "places"))
    for record in records:
        for place_id in search.place_ids(places.get(record.topic_id, "")):
            for span in SPANS:
                rollup = record.simulated, span, start_of(span, record.time.timestamp()), place_id
                calls[rollup] += 1
                errors[rollup] += record.outcome != Outcome.OK
    rollups = sorted(calls)  # In the order that recording locks them, to avoid a deadlock.
    execute(Statement(_SUBTRACT, [(calls[each], errors[each], *each) for each in rollups]))
    execute(Statement(_DELETE_IF_EMPTY, rollups))
