"""Gives a topic to the records that version 1.0 wrote, so that a search finds them."""

import time
from collections import defaultdict
from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet

from weathermcp.history import topics
from weathermcp.history.models import Detail, Record, Tally
from weathermcp.storage import statements

AT_ONCE = 1000


def waiting() -> QuerySet[Record]:
    return Record.objects.filter(topic_id=None)


def newest(limit: int) -> QuerySet[Record]:
    # Both columns, so that the order is that of an index.
    return waiting().order_by("-topic_id", "-time").only("arguments", "place")[:limit]


def topics_of(records: Sequence[Record]) -> dict[topics.About, list[int]]:
    """The records' ids, by topic. A record has no place ids, so they come from the totals."""
    labels = {label for record in records for label in record.place.split("; ") if label}
    counted = Tally.objects.filter(span="day", dimension=Tally.Dimension.PLACE, label__in=labels)
    id_of = dict(counted.values_list("label", "value").distinct().order_by("value"))
    found = defaultdict(list)
    for record in records:
        places = {id_of.get(label, label): label for label in record.place.split("; ") if label}
        found[topics.about(record.arguments, places)].append(record.pk)
    return found


def give_topics(seconds: float) -> None:
    """Work for about that long at most, from the newest record back."""
    until = time.monotonic() + seconds
    while time.monotonic() < until and (found := topics_of(list(newest(AT_ONCE)))):
        with transaction.atomic():
            for topic, ids in found.items():
                Record.objects.filter(pk__in=ids).exclude(detail=Detail.ERASED).update(
                    topic_id=topic.id
                )
            statements.execute(topics.addition(found))  # Last, as it holds up the writers.
