"""Finds records by text, by place, or by the start of a request id.

Each record points to a Topic, which holds its places' ids and its searchable words. A search scans
the topics, which are few, so it needs no full-text extension and finds the same on both databases.
"""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import timedelta
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

import orjson
from anyascii import anyascii
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from weathermcp.history import missed
from weathermcp.history.models import Record, Topic
from weathermcp.storage import bulk
from weathermcp.storage.statements import Statement

NO_TOPIC = 0
MAX_LISTED = 5000

_ONLY_LOCK = "ON CONFLICT (id) DO UPDATE SET words = excluded.words WHERE false"
_NOT_A_WORD = re.compile("[^a-z0-9]+")
# Dates are left out of a topic, or every place would get a new topic each day.
_DATE_OR_TIME = re.compile(r"[0-9]{4}-[0-9]{2}(-[0-9]{2}.*)?")
_START_OF_AN_ID = re.compile(r"[0-9a-f]{4,32}(\.[0-9]*)?")


# Topics


class TopicValues(NamedTuple):
    """The fields of a Topic, as a hashable value."""

    id: int
    places: str
    words: str


def topic_of(
    arguments: str, places: Mapping[str, str], missed_names: Collection[str] = ()
) -> TopicValues:
    """Return the topic for a request's JSON arguments, its places' labels by id, and its misses."""
    if missed_names:
        places = {**places, **dict.fromkeys(map(missed.topic_id, missed_names), "")}
    return _topic_of(arguments, tuple(places.items()))


def fold(text: str) -> str:
    """Reduce text to lower-case ASCII words: São Paulo becomes "sao paulo"."""
    plain = anyascii(unicodedata.normalize("NFKC", text)).lower().replace("'", "")
    return _NOT_A_WORD.sub(" ", plain).strip()


def place_mark(place_id: str) -> str:
    """Return the substring by which `Topic.places` is searched for this place."""
    return f"\n{place_id}\n"


def place_ids(places: str) -> list[str]:
    return list(filter(None, places.split("\n")))


def topic_upsert(found: Iterable[TopicValues]) -> Statement:
    """Build the statement that inserts these topics, and locks those that already exist.

    Run it in the transaction that inserts their records, so that `prune_topics` skips them.
    """
    # In sorted order, so that two processes cannot deadlock.
    rows = [topic._asdict() for topic in sorted(set(found)) if topic.id != NO_TOPIC]
    return bulk.insertion(Topic, rows, on_conflict=_ONLY_LOCK)


def prune_topics(topics: QuerySet[Topic]) -> None:
    """Delete those of the given topics that no record refers to."""
    unused = topics.filter(~Exists(Record.objects.filter(topic_id=OuterRef("pk"))))
    ids = list(unused.values_list("pk", flat=True))
    for first in range(0, len(ids), bulk.DELETE_BATCH):
        with transaction.atomic():
            batch = Topic.objects.filter(pk__in=ids[first : first + bulk.DELETE_BATCH])
            locked = list(batch.select_for_update(skip_locked=True).values_list("pk", flat=True))
            unused.filter(pk__in=locked).delete()  # Checks again for a new record.


@lru_cache(512)
def _topic_of(arguments: str, places: Iterable[tuple[str, str]]) -> TopicValues:
    ids = "".join(sorted(place_mark(place_id) for place_id, _ in places))
    texts = [*_texts_in(_parsed(arguments)), *(label for _, label in places)]
    words = "|".join(sorted(set(map(fold, texts)) - {""}))
    if not (ids or words):
        return TopicValues(NO_TOPIC, "", "")
    digest = hashlib.blake2b(f"{ids}|{words}".encode(), digest_size=8).digest()
    return TopicValues(int.from_bytes(digest, signed=True), ids, words)


def _parsed(arguments: str) -> Any:
    try:
        return orjson.loads(arguments)
    except orjson.JSONDecodeError:  # The arguments were truncated, or are empty.
        return arguments


def _texts_in(arguments: Any) -> Iterator[str]:
    waiting = [arguments]  # A stack and not recursion, since the caller controls the depth.
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
        elif isinstance(value, str) and not _DATE_OR_TIME.fullmatch(value):
            yield unquote(value)  # A resource's URI is percent-encoded.


# Searching


def for_text(text: str) -> Q:
    """Select the records whose arguments or places contain each comma-separated part of `text`.

    Text that could be the start of a request id also selects the records with such an id.
    """
    parts = list(filter(None, map(fold, re.split("[,;]", text))))
    if not parts:
        return Q(pk__in=[])
    found = _with_topics(Q(*(Q(words__contains=part) for part in parts)))
    start = text.lower().removesuffix("…")
    return found | _with_id_from(start) if _START_OF_AN_ID.fullmatch(start) else found


def for_place(place_id: str) -> Q:
    return _with_topics(Q(places__contains=place_mark(place_id)))


def _with_topics(condition: Q) -> Q:
    """Select the records whose topic meets the condition."""
    matching = Topic.objects.filter(condition).values_list("pk", flat=True)
    ids = list(matching[: MAX_LISTED + 1])
    if len(ids) > MAX_LISTED:  # So many match that a scan from the newest record soon fills a page.
        return Q(topic_id__in=matching)
    return _listed_if_few(Q(topic_id__in=ids), indexed_by="topic_id")


def _with_id_from(start: str) -> Q:
    # A range can use the index under any collation, which `startswith` alone cannot.
    whole, _, _ = start.partition(".")
    found = Q(request_id__gte=whole, request_id__lt=f"{whole}g", request_id__startswith=start)
    last = Record.objects.filter(found).order_by("request_id").only("time").last()
    if last is None:
        return Q(pk__in=[])
    # A request id begins with its timestamp, so later records need not be scanned.
    in_time = Q(time__lte=last.time + timedelta(minutes=1))
    return _listed_if_few(found, indexed_by="request_id", otherwise=found & in_time)


def _listed_if_few(found: Q, *, indexed_by: str, otherwise: Q | None = None) -> Q:
    """Replace a condition that few records meet with a list of their ids.

    PostgreSQL would otherwise expect many matches, and scan back from the newest record.
    """
    in_index_order = Record.objects.filter(found).order_by(indexed_by)
    ids = list(in_index_order.values_list("pk", flat=True)[: MAX_LISTED + 1])
    return Q(pk__in=ids) if len(ids) <= MAX_LISTED else otherwise or found
