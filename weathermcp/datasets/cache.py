"""Serves a dataset: from memory while fresh, fetched once when not, and stale in an outage."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, Generic

from django.utils.functional import cached_property

from weathermcp.datasets import failover, table
from weathermcp.datasets.declarations import D, Dataset, Encoded, S, Source
from weathermcp.protocol.calls import Call
from weathermcp.protocol.errors import Unavailable
from weathermcp.storage import availability
from weathermcp.storage.memory import Memory
from weathermcp.upstream import budget, single_flight
from weathermcp.upstream.errors import Busy, NotInPlan, UpstreamError, when_to_try_again

BACK_TO_THE_FIRST_SECONDS = 30  # How often a fallback's data is offered to the better sources.

# Data stays encoded here, so this holds some 2,000 forecasts. With the other tiers, and the map of
# time zones, it is as much as keeps a web process near 200 MB.
in_memory: Memory[tuple[str, str, str], Encoded] = Memory(
    "datasets", megabytes=8, size_of=lambda encoded: len(encoded.data)
)
_offered_at: Memory[tuple[str, str, str], float] = Memory(
    "fallbacks", megabytes=1, size_of=lambda _: 0
)


class Rationed(Unavailable):
    """The source would answer, but the caller's key has had its share."""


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


def get(
    dataset: Dataset[S, D],
    subject: S,
    call: Call,
    variant: Any = "",
    *,
    priority: budget.Priority = budget.LIVE,
) -> Served[D]:
    """Some source must cover the subject. Raises Unavailable when there is nothing to serve."""
    served = _serve(_Piece(dataset, subject, variant, priority), call)
    call.providers.add(served.encoded.provider)
    if dataset.is_from_a_fallback(served.encoded):
        call.used_a_fallback = True
    return served


def in_hand(dataset: Dataset[S, D], subject: S, variant: str = "") -> Served[D] | None:
    """Only if it is fresh and in memory, so this never waits."""
    found = _Piece(dataset, subject, variant, budget.LIVE).fresh()
    return found and Served(dataset, found)


def stored(dataset: Dataset[S, D], subject: S, variant: str = "") -> Served[D] | None:
    """Only if it is fresh and in the database, so no source is asked."""
    found = _Piece(dataset, subject, variant, budget.LIVE).reread()
    return found and Served(dataset, found)


def kept(dataset: Dataset[S, D], subject: S) -> Served[D] | None:
    """Stale too, as long as it is usable. No source is asked."""
    piece = _Piece(dataset, subject, "", budget.LIVE)
    if found := piece.fresh() or piece.reread():
        return Served(dataset, found)
    return piece.as_stale()


def refresh(dataset: Dataset[S, D], subject: S, older_than: float) -> Served[D]:
    """Fetch it if it is that old, and leave room in the budget. Raises UpstreamError."""
    piece = _Piece(
        replace(dataset, fresh_seconds=lambda: older_than), subject, "", budget.BACKGROUND
    )
    return Served(dataset, piece.fresh() or piece.reread() or piece.from_any_source())


def unavailable(dataset: Dataset[Any, Any], error: UpstreamError) -> Unavailable:
    if isinstance(error, NotInPlan):
        return Unavailable(f"{dataset.title} is unavailable, as {error}.")
    return (Rationed if error.is_the_callers_own else Unavailable)(
        f"{dataset.title} is unavailable right now, as its source "
        f"{'cannot be asked' if isinstance(error, Busy) else 'failed'}: {error}. "
        f"{when_to_try_again(error.ends_at)}"
    )


def _serve(piece: "_Piece[S, D]", call: Call) -> Served[D]:
    dataset = piece.dataset
    if found := piece.fresh() or piece.reread():
        better = piece.from_a_better_source(found) if dataset.is_from_a_fallback(found) else None
        call.note_cache("miss" if better else "hit")
        return Served(dataset, better or found)
    call.note_cache("miss")
    try:
        return Served(dataset, piece.from_any_source())
    except UpstreamError as error:
        if piece.kept is None:
            piece.look_elsewhere()  # Only the thread that led the fetch has looked.
        if (stale := piece.as_stale()) is None:
            raise unavailable(dataset, error) from None
    call.note_cache("stale")
    return stale


class _Piece(Generic[S, D]):
    """One piece of a dataset, and the latest copy of it that has been found."""

    __slots__ = ("dataset", "kept", "key", "priority", "subject", "variant")

    def __init__(
        self, dataset: Dataset[S, D], subject: S, variant: Any, priority: budget.Priority
    ) -> None:
        self.dataset, self.subject, self.variant = dataset, subject, variant
        self.priority = priority
        self.key = (dataset.name, subject.id, str(variant))
        self.kept = in_memory.get(self.key)

    def fresh(self) -> Encoded | None:
        kept, dataset = self.kept, self.dataset
        if kept is None or dataset.is_outdated(kept):
            return None
        if kept.is_younger_than(dataset.fresh_seconds()) or dataset.has_not_expired(kept):
            return kept
        return None

    def as_stale(self) -> Served[D] | None:
        if self.kept and self.kept.is_younger_than(self.dataset.usable_seconds()):
            return Served(self.dataset, self.kept, is_stale=True)
        return None

    def reread(self) -> Encoded | None:
        self.kept = availability.either(
            lambda: in_memory.load(self.key, self._read),
            otherwise=lambda: in_memory.get(self.key),
        )
        return self.fresh()

    def look_elsewhere(self) -> Encoded | None:
        elsewhere = availability.either(
            lambda: self.dataset.kept_elsewhere(self.subject, str(self.variant)),
            otherwise=lambda: None,
        )
        other = table.if_readable(self.dataset, elsewhere)
        if other and (self.kept is None or other.fetched_at > self.kept.fetched_at):
            self.kept = other
            in_memory.put(self.key, other)
        return self.fresh()

    def from_any_source(self) -> Encoded:
        return single_flight.once(
            self.dataset.lease_name(self.subject, self.variant),
            stored=lambda: self.reread() or self.look_elsewhere(),
            fetch=lambda: self._fetch(self.dataset.sources_for(self.subject)),
        )

    def from_a_better_source(self, fallbacks: Encoded) -> Encoded | None:
        """One caller now and then tries them, while the others are served what there is."""
        now = time.time()
        offered_at = max(fallbacks.fetched_at, _offered_at.get(self.key) or 0)
        sources = self.dataset.sources_for(self.subject)
        better = list(takewhile(lambda source: source.provider != fallbacks.provider, sources))
        if not better or abs(now - offered_at) < BACK_TO_THE_FIRST_SECONDS:
            return None
        _offered_at.put(self.key, now)

        def stored() -> Encoded | None:
            found = self.reread()
            return found if found and found.provider != fallbacks.provider else None

        with suppress(UpstreamError):
            name = f"better:{self.dataset.lease_name(self.subject, self.variant)}"
            return single_flight.once(name, stored=stored, fetch=lambda: self._fetch(better))
        return None

    def _read(self) -> Encoded | None:
        return table.read(self.dataset, self.subject, str(self.variant))

    def _fetch(self, sources: Sequence[Source[S, D]]) -> Encoded:
        dataset, subject, kept = self.dataset, self.subject, self.kept

        def ask(source: Source[S, D]) -> D:
            wanted = dataset.wanted(source, subject, self.variant, kept)
            return source.fetch(wanted._replace(priority=self.priority))

        source, data = failover.first_to_answer(sources, ask)
        if kept and source is not dataset.sources[0]:
            data = dataset.filled_in(data, kept)
        encoded = table.write(dataset, source, {subject: data}, str(self.variant))[subject]
        in_memory.put(self.key, encoded)
        return encoded
