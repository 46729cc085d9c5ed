"""The fields that every weather answer has: its summary, place, units and source."""

import time
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, Self, TypedDict, TypeVar

import orjson
from pydantic import BaseModel, Field, create_model
from pydantic.json_schema import SkipJsonSchema

from tools.weather.answers import wording
from tools.weather.answers.detail import NORMAL, Detail
from tools.weather.answers.places import (
    Alternative,
    NamedPlace,
    Site,
    alternatives,
    named_place,
    place_notes,
)
from tools.weather.domain import clock
from tools.weather.domain.clock import Interval
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Forecast, OlderHours
from tools.weather.domain.units import System
from tools.weather.domain.variables import EXTRAS
from weathermcp.family import Answer, Call
from weathermcp.family.datasets import Served
from weathermcp.family.simulation import is_demo

SIMULATED = "Simulated data, not real weather."

# Open-Meteo requires a link beside its data, and CC BY 4.0 requires a link to the licence.
LINKS = {
    "Open-Meteo.com": "https://open-meteo.com/",
    "CC BY 4.0": "https://creativecommons.org/licenses/by/4.0/",
}
_WITH_A_UNIT = (*EXTRAS, "degree_days")  # The names in `include` that are fields of `units` too.


class Units(BaseModel, frozen=True):
    temperature: str
    wind_speed: str
    precipitation: str
    snowfall: str
    pressure: str

    @classmethod
    @lru_cache(256)
    def of(cls, system: System, include: tuple[str, ...] = ()) -> Self:
        names = [*Units.model_fields, *(name for name in include if name in _WITH_A_UNIT)]
        names += ["temperature_spread"] if "confidence" in include else []
        return cls(**{name: system.unit_of(name).symbol for name in names})


# The usual units, and the unit of each variable that `include` asked for.
if TYPE_CHECKING:
    ExtendedUnits = Units
else:
    _more = [
        name for name in (*_WITH_A_UNIT, "temperature_spread") if name not in Units.model_fields
    ]
    ExtendedUnits = create_model(
        "ExtendedUnits", __base__=Units, **dict.fromkeys(_more, (str | None, None))
    )


@lru_cache(256)
def attribution(*credits: str) -> str:
    """Join the credits into one line, without repeats, and add the links that they require."""
    line = "; ".join(dict.fromkeys(part for credit in credits for part in credit.split("; ")))
    for name, url in LINKS.items():
        line = line.replace(name, f"{name} ({url})", 1)
    return line


class Provenance(BaseModel):
    provider: str
    attribution: str
    fetched_at: str
    stale: bool
    # Only the request's record uses this.
    providers: SkipJsonSchema[list[str]] = Field(exclude=True)

    @classmethod
    def of(
        cls,
        served: Served[Any],
        place: Location,
        span: Interval | None = None,
        more_credits: Sequence[str] = (),
    ) -> Self:
        """Describe the source of the data for `span`.

        A fallback's forecast may keep hours from an older forecast. If the span includes any, their
        provider is credited too. If it ends in them, the answer takes their age.
        """
        provider, fetched_at = served.encoded.provider, served.encoded.fetched_at
        past, later = _older_hours(served, span)
        providers = [provider, *(older.provider for older in (past, later) if older)]
        if later:
            fetched_at = later.fetched_at
            if span and span.start >= later.edge:
                provider, providers = later.provider, [later.provider]
        credits = [*map(served.dataset.credit_of, providers), *more_credits]
        return cls(
            provider="simulated" if is_demo() else provider,
            providers=providers,
            attribution=SIMULATED if is_demo() else attribution(*credits),
            fetched_at=clock.local(fetched_at, place.zone).isoformat("T", "seconds"),
            stale=served.is_stale or fetched_at != served.encoded.fetched_at,
        )

    @staticmethod
    def joint(sources: Sequence["Provenance"]) -> "Provenance":
        """The provenance of the oldest data, with the credits of all of it."""
        oldest = min(sources, key=lambda source: datetime.fromisoformat(source.fetched_at))
        credits = (credit for source in sources for credit in source.attribution.split("; "))
        providers = [provider for source in sources for provider in source.providers]
        changes = {"attribution": "; ".join(dict.fromkeys(credits)), "providers": providers}
        return oldest.model_copy(update=changes)

    def as_text(self) -> str:
        fetched = self.fetched_at[:16].replace("T", " ")
        return f"Source: {self.attribution.rstrip('.')}. Fetched {fetched}."

    def add_to_record(self, call: Call) -> None:
        call.provider = self.provider
        call.providers.update(self.providers)
        call.fetched_at = datetime.fromisoformat(self.fetched_at).timestamp()


class WeatherAnswer(Answer):
    """An answer whose rows are dicts, in fields that are marked `SkipValidation`."""

    def as_json(self) -> str:
        values = vars(self)
        fields = {name: values[name] for name in _published(type(self)) if values[name] is not None}
        return orjson.dumps(fields, default=_model_as_json).decode()


@cache
def _published(model: type[BaseModel]) -> list[str]:
    return [name for name, field in model.model_fields.items() if not field.exclude]


def _model_as_json(model: BaseModel) -> orjson.Fragment:
    return orjson.Fragment(model.model_dump_json(exclude_none=True))


class PlaceAnswer(WeatherAnswer):
    summary: str
    place: NamedPlace
    alternatives: list[Alternative] | None = None
    source: Provenance | None = None

    def add_to_record(self, call: Call) -> None:
        call.answer = self.summary
        if self.source:
            self.source.add_to_record(call)

    def details(self) -> Iterable[str]:
        """The sections of the text that go between the summary and the credits."""
        return ()

    def as_text(self) -> str:
        closing = [f"Place: {self.place.as_text()}"]
        if self.alternatives:
            others = (each.as_text(beside=self.place) for each in self.alternatives)
            closing.append(f"Or did you mean: {'; '.join(others)}")
        if self.source:
            closing.append(self.source.as_text())
        elif self.place.id.startswith("geonames:") and not is_demo():
            closing.append(f"Source: {attribution('places from GeoNames, CC BY 4.0')}.")
        return "\n\n".join(filter(None, [self.summary, *self.details(), "\n".join(closing)]))


P = TypeVar("P", bound=PlaceAnswer)


def fitted(versions: Iterable[P], detail: Detail) -> P:
    """The first version of an answer that is small enough, or else the last.

    A version that is too large first loses `alternatives`, because its summary names them too.
    """
    for answer in versions:
        if answer.alternatives and not detail.is_small_enough(answer):
            # `model_copy` would keep the cached encoding.
            answer = answer.model_validate(dict(answer) | {"alternatives": None})
        if detail.is_small_enough(answer):
            break
    return answer


class Envelope(TypedDict):
    summary: str
    place: NamedPlace
    alternatives: list[Alternative] | None
    source: Provenance | None


def envelope(
    site: Site,
    served: Served[Any] | None,
    summary: str,
    span: Interval | None = None,
    more_credits: Sequence[str] = (),
    *,
    detail: Detail = NORMAL,
) -> Envelope:
    """Build the fields that every PlaceAnswer has.

    Cautions, such as that the data is stale, go into the summary because every client shows it.
    `span` is the asked time, if the data is a forecast.
    """
    older = older_hours_note(served, site.place, span) if served and span else ""
    return Envelope(
        summary=wording.sentences(*cautions(served), summary, older, place_notes(site)),
        place=named_place(site, served),
        alternatives=alternatives(site.resolved, only_close=not detail.has_rows),
        source=Provenance.of(served, site.place, span, more_credits) if served else None,
    )


def cautions(served: Served[Any] | None) -> list[str]:
    """The sentences that open a summary if its data is simulated or stale."""
    found = [SIMULATED] if is_demo() else []
    if served and served.is_stale:
        age = wording.duration(served.age)
        found.append(f"Stale: this data is {age} old, as nothing newer can be had right now.")
    return found


def _older_hours(
    served: Served[Any], span: Interval | None
) -> tuple[OlderHours | None, OlderHours | None]:
    """The hours of an older forecast that the span includes, before and after the fallback's."""
    if span is None or not isinstance(served.data, Forecast):
        return None, None
    past, later = served.data.older_start, served.data.older_end
    return (
        past if past and span.start < past.edge else None,
        later if later and span.end > later.edge else None,
    )


def older_hours_note(served: Served[Any], place: Location, span: Interval) -> str:
    """Say which of the span's hours are left from the forecast before a fallback's."""
    past, later = _older_hours(served, span)
    parts = []
    if past:
        edge = wording.moment(past.edge, place.zone)
        parts.append(f"Hours before {edge} are from an older forecast for {place.name}.")
    if later:
        edge, age = wording.moment(later.edge, place.zone), time.time() - later.fetched_at
        parts.append(
            f"{'This' if span.start >= later.edge else f'From {edge} on, this'} is an older "
            f"forecast for {place.name}, fetched {wording.duration(age)} ago, as the newer one "
            "does not reach so far."
        )
    return " ".join(parts)
