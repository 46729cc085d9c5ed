"""What every weather answer has: the place, the units and the source."""

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Self, TypedDict

from pydantic import BaseModel, Field, WithJsonSchema

from tools.weather.answers import place_notes, wording
from tools.weather.answers.named_places import Alternative, NamedPlace, alternatives
from tools.weather.datasets.catalogue import PROVIDERS
from tools.weather.domain import clock
from tools.weather.domain.location import Location
from tools.weather.domain.units import System
from tools.weather.places.resolution import Resolved
from weathermcp.datasets.cache import Served
from weathermcp.protocol import Answer
from weathermcp.storage.models import is_demo

# A figure is a whole number where it can be. pydantic is slow at unions, and need not check ours.
if TYPE_CHECKING:
    Number = float | None
else:
    Number = Annotated[Any, WithJsonSchema({"type": "number"})]

SIMULATED = "Simulated data, not real weather."


class Units(BaseModel):
    temperature: str
    wind_speed: str
    precipitation: str
    snowfall: str
    pressure: str

    @classmethod
    @cache
    def of(cls, system: System) -> Self:
        return cls(**{name: getattr(system, name).symbol for name in cls.model_fields})


class Provenance(BaseModel):
    provider: str = Field(json_schema_extra={"enum": [*PROVIDERS, "simulated"]})
    attribution: str
    fetched_at: str
    stale: bool

    @classmethod
    def of(cls, served: Served[Any], place: Location) -> Self:
        return cls(
            provider="simulated" if is_demo() else served.encoded.provider,
            attribution=SIMULATED if is_demo() else served.credit,
            fetched_at=clock.local(served.encoded.fetched_at, place.zone).isoformat("T", "seconds"),
            stale=served.is_stale,
        )

    def as_text(self) -> str:
        return f"Source: {self.attribution.rstrip('.')}. Fetched {self.fetched_at}."


class PlaceAnswer(Answer):
    summary: str
    place: NamedPlace
    alternatives: list[Alternative] | None = None
    source: Provenance | None = None

    def details(self) -> Iterable[str]:
        """The text's sections between the summary and the credits."""
        return ()

    def as_text(self) -> str:
        closing = [f"Place: {self.place.as_text()}"]
        if self.alternatives:
            closing.append(f"Or did you mean: {'; '.join(a.as_text() for a in self.alternatives)}")
        if self.source:
            closing.append(self.source.as_text())
        return "\n\n".join(filter(None, [self.summary, *self.details(), "\n".join(closing)]))


class Frame(TypedDict):
    summary: str
    place: NamedPlace
    alternatives: list[Alternative] | None
    source: Provenance | None


def frame(resolved: Resolved, served: Served[Any] | None, summary: str) -> Frame:
    """The fields of a PlaceAnswer. Warnings go in the summary, which every client shows."""
    remarks = place_notes.on_choice(resolved)
    return Frame(
        summary=wording.sentences(*warnings(served), summary, remarks),
        place=NamedPlace.of(resolved.place),
        alternatives=alternatives(resolved),
        source=Provenance.of(served, resolved.place) if served else None,
    )


def warnings(served: Served[Any] | None) -> list[str]:
    found = [SIMULATED] if is_demo() else []
    if served and served.is_stale:
        age = wording.duration(served.age)
        found.append(f"Stale: this data is {age} old, as nothing newer can be had right now.")
    return found
