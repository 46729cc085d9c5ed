"""How an answer says where its data is from, and that it is stale or simulated."""

from datetime import UTC, datetime
from typing import Any, Self

from django.utils.timesince import timesince
from pydantic import BaseModel, model_validator

from weathermcp.datasets.cache import Served
from weathermcp.protocol.calls import Call
from weathermcp.protocol.schemas import Answer
from weathermcp.storage.models import is_demo

SIMULATED = "Simulated data, made up for the demo."


class DataSource(BaseModel):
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
