"""Makes the Topic of a request: the places that it matched, and the words to find it by."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

import orjson
from anyascii import anyascii
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from weathermcp.history.models import Record, Topic
from weathermcp.storage import bulk
from weathermcp.storage.statements import Statement

NO_TOPIC = 0

_ONLY_LOCK = "ON CONFLICT (id) DO UPDATE SET words = excluded.words WHERE false"
_NOT_A_WORD = re.compile("[^a-z0-9]+")
# Left out, or else each new day would bring a new topic for every place.
_DATE_OR_TIME = re.compile(r"[0-9]{4}-[0-9]{2}(-[0-9]{2}.*)?")


class About(NamedTuple):
    """A Topic's values."""

    id: int
    places: str
    words: str


def about(arguments: str, places: Mapping[str, str]) -> About:
    return _about(arguments, tuple(places.items()))


def fold(text: str) -> str:
    """São Paulo is "sao paulo". It is done here, so that every database finds the same."""
    plain = anyascii(unicodedata.normalize("NFKC", text)).lower().replace("'", "")
    return _NOT_A_WORD.sub(" ", plain).strip()


def place_mark(place_id: str) -> str:
    """What `places` contains if it has that place."""
    return f"\n{place_id}\n"


def place_ids(places: str) -> list[str]:
    return list(filter(None, places.split("\n")))


def addition(found: Iterable[About]) -> Statement:
    """Run it in the transaction that gives records these topics: it keeps `prune` off them."""
    # In sorted order, so that two processes cannot deadlock.
    rows = [topic._asdict() for topic in sorted(set(found)) if topic.id != NO_TOPIC]
    return bulk.insertion(Topic, rows, on_conflict=_ONLY_LOCK)


def prune(topics: QuerySet[Topic]) -> None:
    """Delete those of these topics that no record refers to any more."""
    unused = topics.filter(~Exists(Record.objects.filter(topic_id=OuterRef("pk"))))
    ids = list(unused.values_list("pk", flat=True))
    for first in range(0, len(ids), bulk.DELETE_BATCH):
        with transaction.atomic():
            batch = Topic.objects.filter(pk__in=ids[first : first + bulk.DELETE_BATCH])
            locked = list(batch.select_for_update(skip_locked=True).values_list("pk", flat=True))
            unused.filter(pk__in=locked).delete()  # A record may have come meanwhile.


@lru_cache(512)
def _about(arguments: str, places: Iterable[tuple[str, str]]) -> About:
    ids = "".join(sorted(place_mark(place_id) for place_id, _ in places))
    texts = [*_texts_in(_parsed(arguments)), *(label for _, label in places)]
    words = "|".join(sorted(set(map(fold, texts)) - {""}))
    if not (ids or words):
        return About(NO_TOPIC, "", "")
    digest = hashlib.blake2b(f"{ids}|{words}".encode(), digest_size=8).digest()
    return About(int.from_bytes(digest, signed=True), ids, words)


def _parsed(arguments: str) -> Any:
    try:
        return orjson.loads(arguments)
    except orjson.JSONDecodeError:  # They were cut short, or there are none.
        return arguments


def _texts_in(arguments: Any) -> Iterator[str]:
    waiting = [arguments]  # No recursion: a caller chooses how deep they are.
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
        elif isinstance(value, str) and not _DATE_OR_TIME.fullmatch(value):
            yield unquote(value)  # As in a resource's URI.
