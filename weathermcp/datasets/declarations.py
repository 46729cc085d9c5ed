"""What a family declares about data that it fetches and keeps."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from weathermcp.storage.counters import CLOCK_SKEW_SECONDS
from weathermcp.upstream.budget import LIVE, Priority


class Subject(Protocol):
    """What data is about, such as a place."""

    @property
    def id(self) -> str: ...

    @property
    def label(self) -> str: ...


S = TypeVar("S", bound=Subject)
D = TypeVar("D")


class Wanted(NamedTuple, Generic[S, D]):
    """What a source is asked for."""

    subject: S
    variant: Any = ""  # Which part, such as a range of dates. It is stored as its `str`.
    earlier: D | None = None  # What this same source gave last time, if that is still kept.
    priority: Priority = LIVE


class Encoded(NamedTuple):
    """Data as the database and the memory tier hold it."""

    provider: str
    fetched_at: float
    data: bytes

    def is_younger_than(self, seconds: float) -> bool:
        """What a clock that ran ahead has stored is of no known age."""
        return -CLOCK_SKEW_SECONDS < time.time() - self.fetched_at < seconds


@dataclass(frozen=True)
class Source(Generic[S, D]):
    """One provider of a dataset. Its functions raise UpstreamError when it fails."""

    provider: str
    credit: str
    fetch: Callable[[Wanted[S, D]], D]
    # It leaves out any subject that the provider rejects.
    fetch_many: Callable[[Sequence[S], Priority], Mapping[S, D]] | None = None
    covers: Callable[[S], bool] = field(default=lambda subject: True)


@dataclass(frozen=True, eq=False)
class Dataset(ABC, Generic[S, D]):
    name: str
    title: str
    sources: Sequence[Source[S, D]]  # In the order in which they are asked.
    fresh_seconds: Callable[[], float]
    usable_seconds: Callable[[], float]  # Up to this age it is served, marked stale, in an outage.
    has_failover: bool = field(default=True, kw_only=True)

    @abstractmethod
    def encode(self, data: D) -> bytes: ...

    @abstractmethod
    def decode(self, encoded: bytes) -> D:
        """Raise ValueError for bytes that cannot be read. They then count as a miss."""

    def kept_elsewhere(self, subject: S, variant: str) -> Encoded | None:
        """A copy in another table, looked for just before a source is asked."""
        return None

    def has_not_expired(self, encoded: Encoded) -> bool:
        """Whether its source vouches for it beyond `fresh_seconds`."""
        return False

    def is_outdated(self, encoded: Encoded) -> bool:
        """Whether to fetch it again whatever its age. Until that works it is served as stale."""
        return False

    def filled_in(self, fetched: D, kept: Encoded) -> D:
        """What to store when a source other than the first has answered. It may know less."""
        return fetched

    def after_storing(self, subjects: Sequence[S]) -> None:
        """A chance to keep the family's own tables up to date."""
        return None

    def sources_for(self, subject: S) -> list[Source[S, D]]:
        covering = [source for source in self.sources if source.covers(subject)]
        return covering if self.has_failover else covering[:1]

    def is_from_a_fallback(self, encoded: Encoded) -> bool:
        return self.has_failover and encoded.provider != self.sources[0].provider

    def source_named(self, provider: str) -> Source[S, D] | None:
        return next((source for source in self.sources if source.provider == provider), None)

    def credit_of(self, provider: str) -> str:
        source = self.source_named(provider)
        return source.credit if source else ""

    def wanted(
        self, source: Source[S, D], subject: S, variant: Any, kept: Encoded | None
    ) -> Wanted[S, D]:
        is_its_own = kept is not None and kept.provider == source.provider
        return Wanted(subject, variant, self.decode(kept.data) if kept and is_its_own else None)

    def lease_name(self, subject: S, variant: Any = "") -> str:
        return f"{self.name}:{subject.id}:{variant}"
