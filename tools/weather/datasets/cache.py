"""Stored reports: served from memory while fresh, fetched once when not, and kept for outages."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Generic, NamedTuple, TypeVar

from tools.weather.domain.location import Location
from tools.weather.domain.readings import Data
from tools.weather.models import Place, Report
from weathermcp.protocol import Answer, Call, Unavailable
from weathermcp.storage import bulk
from weathermcp.storage.memory import Memory
from weathermcp.storage.models import is_demo
from weathermcp.storage.statements import execute
from weathermcp.upstream import single_flight
from weathermcp.upstream.errors import UpstreamError

D = TypeVar("D", bound=Data, covariant=True)
A = TypeVar("A", bound=Answer)
StoredData = TypeVar("StoredData", bound=Data)

MAX_ANSWERS_A_REPORT = 4

_REPLACE = """
    ON CONFLICT (place_id, kind, variant) DO UPDATE
    SET provider = excluded.provider, fetched_at = excluded.fetched_at, data = excluded.data
"""


@dataclass(frozen=True)
class Kind(Generic[D]):
    name: str
    title: str
    form: type[D]
    fresh_seconds: Callable[[], float]
    usable_seconds: Callable[[], float]  # Up to this age it is served, marked stale, in an outage.

    def lease_name(self, place: Location, variant: str = "") -> str:
        return f"{self.name}:{place.id}:{variant}"


@dataclass(frozen=True)
class Stored(Generic[D]):
    data: D
    fetched_at: float
    answers: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def age(self) -> float:
        return time.time() - self.fetched_at

    def answer(self, question: Hashable, build: Callable[[], A]) -> A:
        """Building an answer costs more than all the rest of a call, so keep it for the minute."""
        key = (question, time.time() // 60)
        answer: A | None = self.answers.get(key)
        if answer is None:
            if len(self.answers) >= MAX_ANSWERS_A_REPORT:
                self.answers.clear()
            answer = self.answers[key] = build()
        return answer


class Served(NamedTuple, Generic[D]):
    stored: Stored[D]
    is_stale: bool


# A forecast with one answer takes 120 KB, and a web process is to stay under 200 MB.
_memory: Memory[tuple[str, str, str], Any] = Memory(
    "datasets", megabytes=18, size_of=lambda _: 120_000
)


def get(
    call: Call,
    kind: Kind[StoredData],
    place: Location,
    fetch: Callable[[StoredData | None], StoredData],
    variant: str = "",
) -> Served[StoredData]:
    """`fetch` is given the outdated data, if there is any."""
    key = (kind.name, place.id, variant)
    latest: Stored[StoredData] | None = _memory.get(key)

    def fresh() -> Stored[StoredData] | None:
        return latest if latest and latest.age < kind.fresh_seconds() else None

    def reread() -> Stored[StoredData] | None:
        nonlocal latest
        latest = _memory.load(key, lambda: read(kind, place, variant))
        return fresh()

    def fetch_and_store() -> Stored[StoredData]:
        data = fetch(latest.data if latest else None)
        stored: Stored[StoredData] = _memory.load(key, lambda: store(kind, place, data, variant))
        return stored

    if found := fresh() or reread():
        call.note_cache("hit")
        return Served(found, is_stale=False)
    call.note_cache("miss")
    try:
        name = kind.lease_name(place, variant)
        return Served(
            single_flight.once(name, stored=reread, fetch=fetch_and_store), is_stale=False
        )
    except UpstreamError as error:
        if latest is None or latest.age > kind.usable_seconds():
            raise Unavailable(
                f"{kind.title} is unavailable right now, as its source failed: {error}. "
                "Try again in a few minutes."
            ) from None
    call.note_cache("stale")
    return Served(latest, is_stale=True)


def read(kind: Kind[StoredData], place: Location, variant: str = "") -> Stored[StoredData] | None:
    rows = Report.objects.filter(
        place__identifier=place.id, place__simulated=is_demo(), kind=kind.name, variant=variant
    )
    for data, fetched_at in rows.values_list("data", "fetched_at"):
        return Stored(kind.form.model_validate_json(data), fetched_at.timestamp())
    return None


def store(
    kind: Kind[StoredData], place: Location, data: StoredData, variant: str = ""
) -> Stored[StoredData]:
    stored = Stored(data, time.time())
    row = {
        "kind": kind.name,
        "variant": variant,
        "provider": data.provider,
        "fetched_at": datetime.fromtimestamp(stored.fetched_at, UTC),
        "data": data.model_dump_json(),
    }
    execute(
        bulk.insertion(Report, [row | {"place_id": save_place(place).pk}], on_conflict=_REPLACE)
    )
    return stored


def save_place(place: Location) -> Place:
    details = ("name", "region", "country", "country_code", "latitude", "longitude", "timezone")
    row = Place(identifier=place.id, **{name: getattr(place, name) for name in details})
    Place.objects.bulk_create(
        [row],
        update_conflicts=True,
        unique_fields=["identifier", "simulated"],
        update_fields=[*details, "stored_at"],
    )
    return row
