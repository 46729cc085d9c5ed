"""Finds records by their topics, or by the start of their ids."""

import re
from collections.abc import Callable
from datetime import timedelta

from django.db.models import Q

from weathermcp.history import old_records, topics
from weathermcp.history.models import Record, Topic

MAX_LISTED = 5000
OLD_RECORDS_READ = 2000

_START_OF_AN_ID = re.compile(r"[0-9a-f]{4,32}(\.[0-9]*)?")


def for_text(text: str) -> Q:
    """Each part between commas must be in something that was sent, or in a matched place."""
    parts = list(filter(None, map(topics.fold, re.split("[,;]", text))))
    if not parts:
        return Q(pk__in=[])
    found = _with_topics(
        Q(*(Q(words__contains=part) for part in parts)),
        lambda topic: all(part in topic.words for part in parts),
    )
    start = text.lower().removesuffix("…")
    return found | _with_id_from(start) if _START_OF_AN_ID.fullmatch(start) else found


def for_place(place_id: str) -> Q:
    mark = topics.place_mark(place_id)
    return _with_topics(Q(places__contains=mark), lambda topic: mark in topic.places)


def misses_old_records() -> bool:
    return len(old_records.newest(OLD_RECORDS_READ + 1).values("pk")) > OLD_RECORDS_READ


def _with_topics(stored: Q, matches: Callable[[topics.About], bool]) -> Q:
    """The same test is given twice: for stored topics, and for records that have none yet."""
    matching = Topic.objects.filter(stored).values_list("pk", flat=True)
    ids = list(matching[: MAX_LISTED + 1])
    found = Q(topic_id__in=matching)  # So many that a page soon fills.
    if len(ids) <= MAX_LISTED:
        found = _listed_if_few(Q(topic_id__in=ids), indexed_by="topic_id")
    old = old_records.topics_of(list(old_records.newest(OLD_RECORDS_READ)))
    return found | Q(pk__in=[pk for topic in filter(matches, old) for pk in old[topic]])


def _with_id_from(start: str) -> Q:
    # A range can use the index under any collation, which `startswith` alone cannot.
    whole, _, _ = start.partition(".")
    found = Q(request_id__gte=whole, request_id__lt=f"{whole}g", request_id__startswith=start)
    last = Record.objects.filter(found).order_by("request_id").only("time").last()
    if last is None:
        return Q(pk__in=[])
    # Ids begin with their time, so there is no need to look through the later records.
    in_time = Q(time__lte=last.time + timedelta(minutes=1))
    return _listed_if_few(found, indexed_by="request_id", otherwise=found & in_time)


def _listed_if_few(found: Q, *, indexed_by: str, otherwise: Q | None = None) -> Q:
    """Name a few records by id. PostgreSQL would expect many, and scan from the newest back."""
    in_index_order = Record.objects.filter(found).order_by(indexed_by)
    ids = list(in_index_order.values_list("pk", flat=True)[: MAX_LISTED + 1])
    return Q(pk__in=ids) if len(ids) <= MAX_LISTED else otherwise or found
