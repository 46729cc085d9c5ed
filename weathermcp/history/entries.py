"""`Entry`, which collects a request's record while the request is being served."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import orjson
import structlog

from weathermcp.core.logs import new_request_id
from weathermcp.core.redaction import redact
from weathermcp.history.models import Detail, Outcome
from weathermcp.keys.limits import Claim, subject_of
from weathermcp.protocol.calls import Call
from weathermcp.storage.models import is_demo

MAX_ARGUMENTS = 2000
MAX_ANSWER = 4000
MAX_ERROR = 1000
MAX_NAME = 120
MAX_PLACES = 500


log = structlog.get_logger()


@dataclass
class Entry:
    """The fields of a Record. It is a dataclass because a model instance is slow to create.

    The spool stores entries as JSON, so a field that is added needs a default, and a field that is
    renamed loses its value in a spool file that an earlier version left.
    """

    request_id: str = field(default_factory=new_request_id)
    time: datetime = field(default_factory=lambda: datetime.now(UTC))
    simulated: bool = field(default_factory=is_demo)
    key_id: int | None = None
    key_name: str = ""
    client: str = ""
    address: str = ""
    revision: str = ""
    method: str = ""
    tool: str = ""
    arguments: str = ""
    place: str = ""
    cache: str = ""
    upstream_ms: float = 0.0
    outcome: str = Outcome.OK.value
    status: int = 200
    error: str = ""
    unanswered: bool = False
    duration_ms: float = 0.0
    answer: str = ""
    provider: str = ""
    data_age_seconds: int | None = None
    used_a_fallback: bool = False
    rivals: str = ""
    team: str | None = None
    quota_used: float = 0.0
    is_metered: bool = False  # It is not a ping or a list, so it counts in the latency figures.
    detail: str = Detail.FULL.value

    # These are not columns.
    places: dict[str, str] = field(default_factory=dict)  # Each matched place's label, by its id.
    missed: dict[str, tuple[str, str]] = field(default_factory=dict)  # As `Call.missed`.
    is_charged: bool = False  # It counts against its key's limits.
    is_stored: bool = True  # False if it gets no record, and is only counted in the rollups.
    may_be_committed: bool = False  # A commit was tried. Even one that timed out may have worked.
    times: int = 1  # The number of requests summed in it. The duration and quota are their totals.
    person_id: int | None = None  # Set if the key is an OAuth connection.
    was_over_budget: bool = False  # As `Unavailable.is_over_budget`.

    @property
    def subject(self) -> str:
        """The key or person whose limits this request counts against."""
        return subject_of(self.key_id, self.person_id, self.simulated)

    @property
    def used_its_key(self) -> bool:
        return self.key_id is not None and self.outcome != Outcome.UNAUTHORIZED

    def take_notes_from(self, call: Call) -> None:
        """Copy what the tool noted: its places, cache result, answer and data source."""
        self.set_places(dict(call.places))
        if call.missed:
            self.missed = {storable(name): offer for name, offer in call.missed.items()}
        self.rivals = storable_json(call.rivals or None, MAX_ANSWER)
        self.cache = call.cache or ""
        self.used_a_fallback = call.used_a_fallback and bool(call.answer)
        self.answer = storable(call.answer, MAX_ANSWER)
        # A demo's answers name no real provider, and nor do its records.
        others = call.providers if call.provider and not self.simulated else ()
        self.provider = storable(", ".join(sorted({call.provider, *others})), MAX_PLACES)
        if call.fetched_at is not None:
            self.data_age_seconds = max(0, int(datetime.now(UTC).timestamp() - call.fetched_at))

    def set_places(self, places: dict[str, str]) -> None:
        self.places = places
        self.place = storable("; ".join(sorted(places.values())), MAX_PLACES)

    def withdraw_answer(self) -> None:
        """Remove the answer, because the caller got an error instead."""
        self.answer, self.provider, self.data_age_seconds = "", "", None
        self.used_a_fallback = False


def claims_of(entries: Iterable[Entry]) -> list[Claim]:
    """Return the rate limit reservations that these requests hold."""
    return [(each.subject, each.request_id) for each in entries if each.key_id and each.is_charged]


def log_request(entry: Entry, **more: object) -> None:
    log.info(
        "request",
        request_id=entry.request_id,
        key=entry.key_name,
        method=entry.method,
        tool=entry.tool,
        outcome=entry.outcome,
        cache=entry.cache,
        duration_ms=entry.duration_ms,
        **more,
    )


def storable(text: str, limit: int = MAX_NAME) -> str:
    """Make a caller's text safe to store: truncated, redacted and free of invalid characters."""
    text = _cleaned_name(text) if len(text) <= MAX_NAME else _cleaned(text)
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _cleaned(text: str) -> str:
    return redact(text.replace("\0", "\ufffd"))  # PostgreSQL refuses NUL in text.


_cleaned_name = lru_cache(256)(_cleaned)  # Clients, methods and revisions repeat a lot.


def storable_json(value: Any, limit: int = MAX_ARGUMENTS) -> str:
    return "" if value is None else storable(orjson.dumps(value).decode(), limit)
