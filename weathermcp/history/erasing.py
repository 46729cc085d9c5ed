"""Erases what one key's records say about its caller. The counts of its calls stay."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction
from django.db.models import F, QuerySet

from weathermcp.audit import trail
from weathermcp.history import catching_up, old_records, privacy, topics
from weathermcp.history.models import Detail, Outcome, Record, Tally, Topic
from weathermcp.history.tallies import SPANS
from weathermcp.keys.models import ApiKey
from weathermcp.storage.counters import start_of

AT_ONCE = 250

_BLANKS = dict.fromkeys(["arguments", "answer", "place", "rivals", "address"], "")


class Erasure(NamedTuple):
    records: int
    is_finished: bool


def erase(key: ApiKey, seconds: float = math.inf) -> Erasure:
    """Work for about that long at most. Calling it again goes on from there."""
    until, erased = time.monotonic() + seconds, 0
    trail.note(key, "erase")
    catching_up.catch_up(seconds / 2)
    whole = left = Record.objects.filter(key=key).exclude(detail=Detail.ERASED).order_by("time")
    while batch := _erase_some(left):
        erased += len(batch)
        topics.prune(Topic.objects.filter(pk__in={each.topic_id or 0 for each in batch}))
        left = whole.filter(time__gte=batch[-1].time)
        if time.monotonic() > until:
            break
    return Erasure(erased, is_finished=not left.exists())


@transaction.atomic
def _erase_some(left: QuerySet[Record]) -> list[Record]:
    batch = list(left.select_for_update()[:AT_ONCE])
    _take_out_of_the_totals_by_place(batch)
    records = Record.objects.filter(pk__in=[record.pk for record in batch])
    records.update(**_BLANKS, detail=Detail.ERASED, topic_id=topics.NO_TOPIC)
    records.filter(outcome__in=privacy.OUTCOMES_THAT_NAME_PLACES).exclude(error="").update(error="")
    return batch


def _take_out_of_the_totals_by_place(records: Sequence[Record]) -> None:
    """A place can be the caller's own coordinates, and its totals would still name it."""
    calls: Counter[tuple[bool, str, str, int, str]] = Counter()
    errors = calls.copy()
    places = _place_ids(records)
    for record in records:
        kinds = [(Tally.Dimension.PLACE.value, each) for each in places[record.pk]]
        if record.detail is None and len(kinds) > 1:
            kinds.append((Tally.Dimension.PLACES.value, record.place))
        for span in SPANS:
            for dimension, value in kinds:
                starts = start_of(span, record.time.timestamp())
                calls[record.simulated, span, dimension, starts, value] += 1
                errors[record.simulated, span, dimension, starts, value] += (
                    record.outcome != Outcome.OK
                )
    for tally in sorted(calls):  # In the writer's order, so that the two cannot deadlock.
        names = ("simulated", "span", "dimension", "starts", "value")
        row = Tally.objects.filter(**dict(zip(names, tally, strict=True)))
        if row.update(calls=F("calls") - calls[tally], errors=F("errors") - errors[tally]):
            row.filter(calls__lte=0).delete()


def _place_ids(records: Sequence[Record]) -> dict[int, list[str]]:
    stored = Topic.objects.in_bulk({record.topic_id for record in records})
    places = {r.pk: stored[r.topic_id].places for r in records if r.topic_id in stored}
    old = old_records.topics_of([record for record in records if record.topic_id is None])
    places |= {pk: topic.places for topic, ids in old.items() for pk in ids}
    return {record.pk: topics.place_ids(places.get(record.pk, "")) for record in records}
