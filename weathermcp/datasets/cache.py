"""`Dataset`: one kind of cached data, with its sources, its encoding and its lifetimes."""

import sys
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import KW_ONLY, dataclass
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from typing import Any, Generic, NamedTuple

import structlog
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.functional import cached_property

from weathermcp.core.deadline import WORK_SECONDS, Deadline, seconds_left
from weathermcp.core.limiter import Limiter
from weathermcp.datasets import background
from weathermcp.datasets.background import BackgroundFetch
from weathermcp.datasets.models import MAX_NAME, StoredData
from weathermcp.datasets.read_through import ReadThrough
from weathermcp.datasets.sources import D, S, Source, Wanted, first_to_answer
from weathermcp.protocol.calls import Call
from weathermcp.protocol.errors import Unavailable
from weathermcp.protocol.registry import register
from weathermcp.storage import availability, bulk, connections, leases, markers, threads
from weathermcp.storage.counters import CLOCK_SKEW_SECONDS
from weathermcp.storage.memory import MemoryTier
from weathermcp.storage.models import is_demo
from weathermcp.upstream import queueing
from weathermcp.upstream.budget import BACKGROUND, LIVE, OPTIONAL, Priority
from weathermcp.upstream.errors import (
    BreakerOpen,
    Busy,
    NotInPlan,
    Outage,
    OverBudget,
    UpstreamError,
    when_it_ends,
)
from weathermcp.upstream.services import Service

FAILBACK_SECONDS = 30  # While a fallback's data is served, earlier sources are retried this often.
DEMAND_KEPT_SECONDS = 86_400
REFRESH_BATCH = 10  # The subjects in one request of `refresh_many`.
BATCH_PAUSE_SECONDS = 0.25  # Between a job's batches, to leave the processor to callers.
MOST_SPARE_MB = 27  # With the default memory, 1,400 forecasts can then be held decoded too.
LEAST_RECENT_MB = 2

Lifetime = float | Callable[[], float]  # In seconds. A function lets it follow a setting.
MemoryKey = tuple[str, str, str]  # The dataset's name, the subject's id and the variant.

log = structlog.get_logger()


class Codec(NamedTuple, Generic[D]):
    """How data is stored. If `decode` raises ValueError, the row counts as a miss."""

    encode: Callable[[D], bytes]
    decode: Callable[[bytes], D]
    # The bytes that decoded data takes. With this, memory keeps recently used data decoded, and
    # callers share it, so none may change it.
    size_of: Callable[[D], int] | None = None


class Encoded(NamedTuple):
    """One stored copy of data."""

    provider: str
    fetched_at: float
    data: bytes
    decoded: Any = None  # Set only by a dataset that has `prepare`, in place of `data`.

    def is_younger_than(self, seconds: float) -> bool:
        """False for a copy dated in the future: the clock was wrong, so its age is unknown."""
        return -CLOCK_SKEW_SECONDS < time.time() - self.fetched_at < seconds


@dataclass(frozen=True)
class Served(Generic[D]):
    """What a dataset gives. `data` is decoded when it is first used."""

    dataset: "Dataset[Any, D]"
    encoded: Encoded
    is_stale: bool = False

    @cached_property
    def data(self) -> D:
        decoded: D | None = self.encoded.decoded
        return self.dataset.codec.decode(self.encoded.data) if decoded is None else decoded

    @property
    def age(self) -> float:
        return time.time() - self.encoded.fetched_at


DATASETS: dict[str, "Dataset[Any, Any]"] = {}

_encoded: MemoryTier[MemoryKey, Encoded] = MemoryTier(
    "datasets",
    megabytes=lambda: settings.DATASET_MEMORY_MB,
    size_of=lambda encoded: len(encoded.data),
)
# Decoded data, for the copies in `_encoded` that were used last.
_recent: MemoryTier[MemoryKey, Served[Any]] = MemoryTier(
    "recent",
    megabytes=lambda: max(LEAST_RECENT_MB, spare_megabytes()),
    size_of=lambda served: size_of(served.data) if (size_of := served.dataset.codec.size_of) else 0,
)
# For datasets that have `prepare`. They have few subjects, so their size is not counted.
_decoded: MemoryTier[MemoryKey, Encoded] = MemoryTier("decoded", megabytes=1, size_of=lambda _: 0)
_failback_tried_at: MemoryTier[Hashable, float] = MemoryTier(
    "fallbacks", megabytes=1, size_of=lambda _: 0
)
_decoding_large_data = Limiter(1)


@dataclass(frozen=True, eq=False)
class Dataset(Generic[S, D]):
    """Data about subjects, from the first of `sources` that answers, shared by all processes.

    A copy is served as it is for `fresh_for` seconds. After that it is fetched again, and if no
    source answers it is served as stale, up to the age of `usable_for`.
    """

    name: str  # Stored with each row.
    title: str  # Begins a sentence, as in "The tide table".
    codec: Codec[D]
    sources: Sequence[Source[S, D]]
    _: KW_ONLY
    fresh_for: Lifetime
    usable_for: Lifetime
    # If false, only the first source that covers a subject is ever asked.
    has_failover: bool = True
    # Overrule `fresh_for` for one copy: its source may vouch for it longer, or it may be outdated
    # at any age. An outdated copy is still served as stale.
    is_unexpired: Callable[[Served[D]], bool] | None = None
    is_outdated: Callable[[Served[D]], bool] | None = None
    # Given what a fallback fetched and the previous copy, returns what to store.
    merge_fallback: Callable[[D, Served[D]], D] | None = None
    # Runs in the transaction that stores rows, for a family that has a table of subjects.
    on_store: Callable[[Sequence[S]], object] | None = None
    # For large data about a few subjects. Memory then holds it decoded, after this has run on it.
    # Such data is never served stale.
    prepare: Callable[[D], object] | None = None
    # The seconds that a background fetch or `refresh` may take, if that is longer than a call.
    timeout: float | None = None
    retry_after: float = 5  # After a background fetch fails, `prefetch` waits this many seconds.
    tracks_demand: bool = False  # Whether background fetches are noted for `in_demand`.
    # The family that prunes and erases the rows itself. By default the service does both.
    owner: str = ""

    def __post_init__(self) -> None:
        if max(len(self.name), *(len(source.provider) for source in self.sources)) > MAX_NAME:
            raise ImproperlyConfigured(
                f"{self.name}: its name, and each source's, may have {MAX_NAME} characters."
            )
        register(DATASETS, self.name, self)

    @staticmethod
    def owned_by(owner: str) -> dict[str, "Dataset[Any, Any]"]:
        return {name: dataset for name, dataset in DATASETS.items() if dataset.owner == owner}

    # Serving a call.

    def get(
        self, subject: S, call: Call, variant: Any = "", *, priority: Priority = LIVE
    ) -> Served[D]:
        """Fresh data, or else stale data. Raises Unavailable if there is neither.

        Some source must cover the subject.
        """
        served = _Entry(self, subject, variant, priority).serve(call)
        call.providers.add(served.encoded.provider)
        if self.is_from_a_fallback(served.encoded):
            call.used_a_fallback = True
        return served

    def peek(self, subject: S, variant: Any = "") -> Served[D] | None:
        """The data if it is fresh and in memory. This never waits."""
        entry = _Entry(self, subject, variant)
        found = entry.peek()
        return found and entry.served(found)

    def stored(self, subject: S, variant: Any = "") -> Served[D] | None:
        """The data in memory or the database, fresh or stale. No source is asked."""
        entry = _Entry(self, subject, variant)
        found = entry.peek() or entry.load()
        return entry.served(found) if found else entry.stale()

    def prefetch(
        self, subject: S, service: Service, variant: Any = "", *, older_than: float | None = None
    ) -> BackgroundFetch[Served[D]] | None:
        """Start to get data that an answer can do without, within half of the budget.

        It gives None if `service`, which the source asks, has just failed or has many such fetches.
        With `older_than`, a copy of that age is replaced even though it is fresh.
        """
        fetch = self._background_fetch(subject, service, variant, OPTIONAL, older_than)
        return background.start_optional(fetch, self.retry_after)

    def get_in_background(self, subject: S, service: Service) -> BackgroundFetch[Served[D]]:
        """Start to get data that an answer needs, and that may take longer than a call can wait."""
        return background.start(self._background_fetch(subject, service, "", LIVE, None))

    def unavailable(self, error: UpstreamError) -> Unavailable:
        """The refusal that tells a caller why the data cannot be had."""
        if isinstance(error, NotInPlan):
            return Unavailable(f"{self.title} is unavailable, as {error}.")
        return Unavailable(
            f"{self.title} is unavailable right now, as its source "
            f"{'cannot be asked' if isinstance(error, Busy) else 'failed'}: {error}.",
            when=when_it_ends(error.ends_at),
            is_over_budget=isinstance(error, OverBudget),
        )

    def _background_fetch(
        self, subject: S, service: Service, variant: Any, priority: Priority, max_age: float | None
    ) -> BackgroundFetch[Served[D]]:
        def new_entry() -> _Entry[S, D]:
            if self.tracks_demand:
                availability.best_effort(lambda: markers.touch(self._demand_marker(subject.id)))
            return _Entry(self, subject, variant, priority, max_age)

        def stored() -> Served[D] | None:
            entry = new_entry()
            found = entry.load()
            return found and entry.served(found)

        def fetch() -> Served[D]:
            entry = new_entry()
            return entry.served(entry.get())

        return BackgroundFetch(
            self.lease_name(subject, variant),
            service,
            timeout=self.timeout or WORK_SECONDS,
            fetch=fetch,
            stored=stored,
        )

    # Periodic jobs.

    def refresh(self, subject: S, *, older_than: float | None = None) -> Served[D]:
        """Fetch the data within half of the budget. Raises UpstreamError.

        Nothing is fetched while the copy is fresh or, if given, younger than `older_than` seconds.
        """
        with Deadline.after(self.timeout) if self.timeout else nullcontext():
            return Served(self, _Entry(self, subject, "", BACKGROUND, older_than).get())

    def refresh_many(
        self,
        subjects: Sequence[S],
        priority: Priority,
        *,
        older_than: float | None = None,
        fallback_older_than: float = 0,
        failures: dict[str, str] | None = None,
    ) -> int:
        """Fetch the subjects in batches and in order, and return how many were stored.

        With `older_than`, younger rows are skipped, but a fallback's row only if it is also younger
        than `fallback_older_than`. The first batch that fails raises UpstreamError. `failures` is
        filled with the reason of each provider that failed, even if another one answered.
        """

        def due(among: Sequence[S]) -> list[S]:
            if older_than is None:
                return list(among)
            young = self.rows().filter(
                _younger_than(older_than),
                Q(provider=self.sources[0].provider) | _younger_than(fallback_older_than),
                subject__in=[subject.id for subject in among],
            )
            skipped = set(young.values_list("subject", flat=True))
            return [subject for subject in among if subject.id not in skipped]

        refreshed, subjects = 0, due(subjects)
        for first in range(0, len(subjects), REFRESH_BATCH):
            if first and priority.yields:
                threads.sleep(BATCH_PAUSE_SECONDS)
            with ExitStack() as held, Deadline.after(WORK_SECONDS):
                # A caller takes the same lease on a miss, so no subject is fetched twice.
                leased = [
                    each
                    for each in subjects[first : first + REFRESH_BATCH]
                    if held.enter_context(leases.holding(self.lease_name(each), WORK_SECONDS + 1))
                ]
                if batch := due(leased):
                    refreshed += self._refresh_batch(batch, priority, failures)
        return refreshed

    def in_demand(self, subjects: Iterable[S], seconds: float) -> list[S]:
        """The subjects for which any process started a background fetch in the last `seconds`.

        That is remembered for a day.
        """
        by_name = {self._demand_marker(subject.id): subject for subject in subjects}
        since = time.time() - seconds
        asked = markers.read(by_name).values()
        return [by_name[marker.name] for marker in asked if marker.touched_at > since]

    def prune(self) -> None:
        """Delete the rows that are too old to serve.

        A row shows what was asked about, so none is kept longer than the request history either.
        """
        useful = timedelta(seconds=max(self.fresh_seconds(), self.usable_seconds()))
        oldest = timezone.now() - min(useful, timedelta(days=settings.HISTORY_RETENTION_DAYS))
        bulk.delete(StoredData.objects.filter(dataset=self.name, fetched_at__lt=oldest))
        if self.tracks_demand:
            markers.prune(self._demand_marker(""), older_than=DEMAND_KEPT_SECONDS)

    def _demand_marker(self, subject_id: str) -> str:
        return leases.in_this_mode(f"demand:{self.name}:{subject_id}")

    def _refresh_batch(
        self, subjects: list[S], priority: Priority, failures: dict[str, str] | None
    ) -> int:
        @contextmanager
        def noting_failure(source: Source[S, D]) -> Iterator[None]:
            try:
                yield
            except UpstreamError as error:
                if failures is not None:
                    failures[source.provider] = str(error)
                raise

        def ask(source: Source[S, D]) -> Mapping[S, D]:
            if source.fetch_many:
                with noting_failure(source):
                    return source.fetch_many(subjects, priority)
            fetched = {}
            for subject in subjects:
                with suppress(UpstreamError), noting_failure(source):
                    wanted: Wanted[S, D] = Wanted(subject, priority=priority)
                    fetched[subject] = self._ask(source, wanted, self.read(subject))
            return fetched

        # A source that is merely busy is not passed over: its data is worth a later try.
        source, fetched = first_to_answer(self.sources, ask, fail_over_on=(Outage, BreakerOpen))
        return len(self._write(source, fetched))

    # Lifetimes and sources.

    def fresh_seconds(self) -> float:
        return self.fresh_for() if callable(self.fresh_for) else self.fresh_for

    def usable_seconds(self) -> float:
        return self.usable_for() if callable(self.usable_for) else self.usable_for

    def sources_for(self, subject: S) -> list[Source[S, D]]:
        covering = [source for source in self.sources if source.covers(subject)]
        return covering if self.has_failover else covering[:1]

    def is_from_a_fallback(self, encoded: Encoded) -> bool:
        return self.has_failover and encoded.provider != self.sources[0].provider

    def credit_of(self, provider: str) -> str:
        return next((each.credit for each in self.sources if each.provider == provider), "")

    def lease_name(self, subject: S, variant: Any = "") -> str:
        return f"{self.name}:{subject.id}:{variant}"

    def _ask(self, source: Source[S, D], wanted: Wanted[S, D], previous: Served[D] | None) -> D:
        if previous and previous.encoded.provider == source.provider:
            wanted = wanted._replace(earlier=previous.data)
        data = source.fetch(wanted)
        if previous and self.merge_fallback and source is not self.sources[0]:
            return self.merge_fallback(data, previous)
        return data

    # The database.

    def rows(self) -> QuerySet[StoredData]:
        return StoredData.objects.in_this_mode().filter(dataset=self.name)

    def read(
        self, subject: S, variant: Any = "", *, younger_than: float | None = None
    ) -> Served[D] | None:
        """The database's row, by default of any age. One that cannot be read counts as missing."""
        rows = StoredData.objects.filter(
            subject=subject.id, dataset=self.name, variant=str(variant), simulated=is_demo()
        )
        if younger_than is not None:
            rows = rows.filter(_younger_than(younger_than))
        for provider, fetched_at, data in rows.values_list("provider", "fetched_at", "data"):
            if any(source.provider == provider for source in self.sources):
                encoded = Encoded(sys.intern(provider), fetched_at.timestamp(), bytes(data))
                served = Served(self, encoded)
                try:
                    _ = served.data
                except ValueError:
                    log.warning("stored data cannot be read", dataset=self.name)
                else:
                    return served
        return None

    def _write(
        self, source: Source[S, D], fetched: Mapping[S, D], variant: Any = ""
    ) -> dict[S, Encoded]:
        """Encode the data and store it. While the database is down, it is only encoded."""
        now = time.time()
        encoded = {
            subject: Encoded(source.provider, now, self.codec.encode(data))
            for subject, data in fetched.items()
        }
        subjects = sorted(fetched, key=lambda each: each.id)  # So that writers cannot deadlock.
        rows = [
            StoredData(
                dataset=self.name,
                subject=subject.id,
                variant=str(variant),
                label=subject.label,
                provider=source.provider,
                fetched_at=datetime.fromtimestamp(now, UTC),
                data=encoded[subject].data,
            )
            for subject in subjects
        ]

        @transaction.atomic
        def store() -> None:
            StoredData.objects.bulk_create(
                rows,
                update_conflicts=True,
                unique_fields=["subject", "dataset", "variant", "simulated"],
                update_fields=["label", "provider", "fetched_at", "data"],
            )
            if self.on_store:
                self.on_store(subjects)

        availability.with_db_fallback(store, fallback=lambda: None)
        return encoded


def spare_megabytes() -> float:
    """The room for a cache of what is worked out from stored data. It may be negative.

    Such a cache gives way as memory fills with the data itself, since a read of the database costs
    far more than working anything out again.
    """
    full_at = max(1, min(MOST_SPARE_MB, settings.DATASET_MEMORY_MB))
    return float(MOST_SPARE_MB * (1 - _encoded.megabytes_used / full_at))


def invalidate_datasets() -> None:
    """Make every process read its datasets from the database again, after rows were changed."""
    _encoded.invalidate()
    _recent.invalidate()
    _decoded.invalidate()


def _younger_than(seconds: float) -> Q:
    """A filter for rows of at most that age, leaving out those dated in the future."""
    now = timezone.now()
    return Q(
        fetched_at__gte=now - timedelta(seconds=seconds),
        fetched_at__lt=now + timedelta(seconds=CLOCK_SKEW_SECONDS),
    )


class _Entry(ReadThrough[Encoded], Generic[S, D]):
    """A dataset's data about one subject and variant. `max_age` replaces the fresh lifetime."""

    def __init__(
        self,
        dataset: Dataset[S, D],
        subject: S,
        variant: Any,
        priority: Priority = LIVE,
        max_age: float | None = None,
    ) -> None:
        self.dataset, self.subject, self.variant = dataset, subject, variant
        self.priority = priority
        self.max_age = dataset.fresh_seconds() if max_age is None else max_age
        self.last: Served[D] | None = None  # The copy that was last read or wrapped.
        memory = _decoded if dataset.prepare else _encoded
        self.key: MemoryKey
        super().__init__(memory, (dataset.name, subject.id, str(variant)))

    def serve(self, call: Call) -> Served[D]:
        dataset = self.dataset
        if found := self.peek() or self.load():
            better = self._fail_back(found) if dataset.is_from_a_fallback(found) else None
            call.note_cache("miss" if better else "hit")
            return self.served(better or found)
        call.note_cache("miss")
        try:
            return self.served(self.fetch_once())
        except UpstreamError as error:
            if (stale := self.stale()) is None:
                raise dataset.unavailable(error) from None
        call.note_cache("stale")
        return stale

    def served(self, encoded: Encoded) -> Served[D]:
        """Wrap a copy. One that was just read, or was used lately, is not decoded again."""
        is_kept = self.dataset.codec.size_of and self.priority is not BACKGROUND
        if is_kept and (recent := _recent.get(self.key)) and recent.encoded is encoded:
            return recent
        if not (self.last and self.last.encoded is encoded):
            self.last = Served(self.dataset, encoded)
        if is_kept:
            _recent.put(self.key, self.last)
        return self.last

    def stale(self) -> Served[D] | None:
        if self.latest and self.latest.is_younger_than(self.dataset.usable_seconds()):
            return Served(self.dataset, self.latest, is_stale=True)
        return None

    def lease_name(self) -> str:
        return self.dataset.lease_name(self.subject, self.variant)

    def is_fresh(self, value: Encoded) -> bool:
        dataset = self.dataset
        if dataset.is_outdated and dataset.is_outdated(self.served(value)):
            return False
        if value.is_younger_than(self.max_age):
            return True
        return dataset.is_unexpired is not None and dataset.is_unexpired(self.served(value))

    def load(self) -> Encoded | None:
        found = super().load()
        return self.latest if self.dataset.prepare else found  # The query has judged its age.

    def read(self) -> Encoded | None:
        dataset = self.dataset
        # Large data is slow to decode, so only a fresh row of it is read.
        max_age = self.max_age if dataset.prepare else None

        def from_the_database() -> Encoded | None:
            self.last = dataset.read(self.subject, self.variant, younger_than=max_age)
            return self._prepared(self.last) if self.last else None

        with self._turn_to_decode():
            return availability.with_db_fallback(
                from_the_database,
                fallback=lambda: None if dataset.prepare else self.memory.get(self.key),
            )

    def fetch(self) -> Encoded:
        return self._fetch_from(self.dataset.sources_for(self.subject))

    def to_memory(self, value: Encoded) -> Encoded | None:
        return None if self.dataset.prepare and value.decoded is None else value

    def _prepared(self, served: Served[D]) -> Encoded:
        """A periodic job serves no callers, so it neither prepares large data nor holds it."""
        if self.dataset.prepare is None or self.priority is BACKGROUND:
            return served.encoded
        self.dataset.prepare(served.data)
        return served.encoded._replace(data=b"", decoded=served.data)

    def _fetch_from(self, sources: Sequence[Source[S, D]]) -> Encoded:
        dataset, subject = self.dataset, self.subject
        wanted: Wanted[S, D] = Wanted(subject, self.variant, priority=self.priority)
        previous = self.latest and Served(dataset, self.latest)
        source, data = first_to_answer(sources, lambda each: dataset._ask(each, wanted, previous))
        encoded = dataset._write(source, {subject: data}, self.variant)[subject]
        del data  # It may be large, and is about to be decoded again.
        with self._turn_to_decode():
            return self._prepared(Served(dataset, encoded))

    def _turn_to_decode(self) -> AbstractContextManager[object]:
        """Large data is decoded by one thread at a time, which bounds memory and is no slower."""
        if self.dataset.prepare is None:
            return nullcontext()
        connections.release()
        return _decoding_large_data.slot(timeout=seconds_left())

    def _fail_back(self, current: Encoded) -> Encoded | None:
        """Try the sources that come before the fallback which gave `current`.

        One caller does so now and then, while the others are served the fallback's data.
        """
        now = time.time()
        tried_at = max(current.fetched_at, _failback_tried_at.get(self.key) or 0)
        sources = self.dataset.sources_for(self.subject)
        better = list(takewhile(lambda source: source.provider != current.provider, sources))
        if not better or abs(now - tried_at) < FAILBACK_SECONDS:
            return None
        _failback_tried_at.put(self.key, now)

        def stored() -> Encoded | None:
            found = self.load()
            return found if found and found.provider != current.provider else None

        with suppress(UpstreamError):
            return queueing.single_flight(
                f"better:{self.lease_name()}",
                stored=stored,
                fetch=lambda: self.remember(self._fetch_from(better)),
            )
        return None
