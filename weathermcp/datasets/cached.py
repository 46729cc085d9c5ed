"""`CachedDataset`, the simple form of `Dataset`, and the answers that name their data's source."""

import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Generic, NamedTuple, Self, TypeVar

from django.utils.timesince import timesince
from pydantic import BaseModel, model_validator

from weathermcp.datasets.cache import Codec, Dataset, Served
from weathermcp.datasets.models import MAX_ID
from weathermcp.datasets.sources import Source
from weathermcp.protocol.calls import Call
from weathermcp.protocol.schemas import Answer
from weathermcp.storage.models import is_demo

M = TypeVar("M", bound=BaseModel)

SIMULATED = "Simulated data, made up for the demo."


class DataSource(BaseModel):
    # Where an answer's data is from. A docstring would be published in every tool's schema.
    provider: str
    attribution: str
    fetched_at: datetime
    stale: bool

    @classmethod
    def of(cls, served: Served[Any]) -> Self:
        provider = served.encoded.provider
        return cls(
            provider="simulated" if is_demo() else provider,
            attribution=served.dataset.credit_of(provider),
            fetched_at=datetime.fromtimestamp(int(served.encoded.fetched_at), UTC),
            stale=served.is_stale,
        )

    def warnings(self) -> list[str]:
        """The sentences that say that the data is simulated or stale, if it is."""
        found = [SIMULATED] if self.provider == "simulated" else []
        if self.stale:
            age = timesince(self.fetched_at, depth=1).replace("\N{NO-BREAK SPACE}", " ")
            found.append(f"Stale: this data is {age} old, as nothing newer can be had right now.")
        return found


class SourcedAnswer(Answer):
    """An answer from a cached dataset. Its summary begins by saying if it is stale or simulated."""

    summary: str
    source: DataSource

    @model_validator(mode="before")
    @classmethod
    def _warn_in_the_summary(cls, fields: dict[str, Any]) -> dict[str, Any]:
        warnings = DataSource.model_validate(fields["source"]).warnings()
        unsaid = [warning for warning in warnings if warning not in fields["summary"]]
        return fields | {"summary": " ".join([*unsaid, fields["summary"]])}

    def details(self) -> list[str]:
        """Lines for the text, between the summary and the source."""
        return []

    def as_text(self) -> str:
        credit, fetched_at = self.source.attribution.rstrip("."), self.source.fetched_at
        source = f"Source: {credit}. Fetched {fetched_at:%Y-%m-%d %H:%M} UTC."
        return "\n".join([self.summary, *self.details(), source])

    def add_to_record(self, call: Call) -> None:
        super().add_to_record(call)
        call.provider, call.fetched_at = self.source.provider, self.source.fetched_at.timestamp()


class DataKey(str):
    """The text that data is cached under. A source finds it in `wanted.subject`."""

    @property
    def id(self) -> str:
        """The text itself, or its digest if the database could not store it whole."""
        if len(self) <= MAX_ID and self == self.label:
            return str(self)
        return hashlib.sha256(self.encode()).hexdigest()

    @property
    def label(self) -> str:
        return self.replace("\0", "")[:MAX_ID]  # PostgreSQL refuses NUL in text.


class Fetched(NamedTuple, Generic[M]):
    data: M
    source: DataSource


class CachedDataset(Generic[M]):
    """A pydantic model under a text key, from the first of `sources` that answers.

    It is served as it is for `fresh_seconds`. After that it is fetched again, and if no source
    answers it is served as stale, up to the age of `usable_seconds`. `name`, of at most 40
    characters, is stored with it. `title` begins a sentence, as in "The tide table".
    """

    def __init__(
        self,
        name: str,
        title: str,
        model: type[M],
        sources: Sequence[Source[DataKey, M]],
        *,
        fresh_seconds: float,
        usable_seconds: float,
    ) -> None:
        as_json: Codec[M] = Codec(
            lambda data: data.model_dump_json().encode(), model.model_validate_json
        )
        self._dataset = Dataset(
            name, title, as_json, sources, fresh_for=fresh_seconds, usable_for=usable_seconds
        )

    def get(self, key: str, call: Call) -> Fetched[M]:
        """Fresh data, or else stale data. Raises Unavailable if there is neither."""
        return _fetched(self._dataset.get(DataKey(key), call))

    def kept(self, key: str) -> Fetched[M] | None:
        """The stored data, even if it is stale. No source is asked."""
        served = self._dataset.stored(DataKey(key))
        return _fetched(served) if served else None

    def refresh(self, key: str, *, older_than: float | None = None) -> Fetched[M]:
        """For a job: fetch the data within half of the budget. Raises UpstreamError.

        Nothing is fetched while the copy is fresh or, if given, younger than `older_than` seconds.
        """
        return _fetched(self._dataset.refresh(DataKey(key), older_than=older_than))


def _fetched(served: Served[M]) -> Fetched[M]:
    return Fetched(served.data, DataSource.of(served))
