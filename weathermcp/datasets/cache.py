"""Serves a dataset: from memory while fresh, fetched once when not, and stale in an outage."""

import time
from dataclasses import dataclass
from typing import Any, Generic

from django.utils.functional import cached_property

from weathermcp.datasets import failover, table
from weathermcp.datasets.declarations import D, Dataset, Encoded, S
from weathermcp.protocol import Call, Unavailable
from weathermcp.storage.memory import Memory
from weathermcp.upstream import single_flight
from weathermcp.upstream.errors import UpstreamError

# Data stays encoded here, so this holds some 2,000 forecasts. With the other tiers, and the map of
# time zones, it is as much as keeps a web process near 200 MB.
in_memory: Memory[tuple[str, str, str], Encoded] = Memory(
    "datasets", megabytes=8, size_of=lambda encoded: len(encoded.data)
)


@dataclass(frozen=True)
class Served(Generic[D]):
    dataset: Dataset[Any, D]
    encoded: Encoded
    is_stale: bool = False

    @cached_property
    def data(self) -> D:
        return self.dataset.decode(self.encoded.data)

    @property
    def age(self) -> float:
        return time.time() - self.encoded.fetched_at

    @property
    def credit(self) -> str:
        source = self.dataset.source_named(self.encoded.provider)
        return source.credit if source else ""


def get(dataset: Dataset[S, D], subject: S, call: Call, variant: Any = "") -> Served[D]:
    """Some source must cover the subject. Raises Unavailable when there is nothing to serve."""
    key = (dataset.name, subject.id, str(variant))
    kept = in_memory.get(key)

    def fresh() -> Encoded | None:
        return kept if kept and time.time() - kept.fetched_at < dataset.fresh_seconds() else None

    def reread() -> Encoded | None:
        nonlocal kept
        kept = in_memory.load(key, lambda: table.read(dataset, subject, str(variant)))
        return fresh()

    def look_elsewhere() -> Encoded | None:
        nonlocal kept
        other = table.if_readable(dataset, dataset.kept_elsewhere(subject, str(variant)))
        if other and (kept is None or other.fetched_at > kept.fetched_at):
            in_memory.put(key, kept := other)
        return fresh()

    def fetch() -> Encoded:
        source, data = failover.first_to_answer(
            dataset.sources_for(subject),
            lambda source: source.fetch(dataset.wanted(source, subject, variant, kept)),
        )
        encoded = table.write(dataset, source, {subject: data}, str(variant))[subject]
        in_memory.put(key, encoded)
        return encoded

    if found := fresh() or reread():
        call.note_cache("hit")
        return Served(dataset, found)
    call.note_cache("miss")
    try:
        name = dataset.lease_name(subject, variant)
        found = single_flight.once(name, stored=lambda: reread() or look_elsewhere(), fetch=fetch)
        return Served(dataset, found)
    except UpstreamError as error:
        if kept is None:
            look_elsewhere()  # Only the thread that led the fetch has looked.
        if kept is None or time.time() - kept.fetched_at > dataset.usable_seconds():
            raise Unavailable(
                f"{dataset.title} is unavailable right now, as its source failed: {error}. "
                "Try again in a few minutes."
            ) from None
    call.note_cache("stale")
    return Served(dataset, kept, is_stale=True)
