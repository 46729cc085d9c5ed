"""What every weather answer has: the place, the units and the source."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, Self, TypedDict

from pydantic import BaseModel, Field, WithJsonSchema
from pydantic.json_schema import SkipJsonSchema

from tools.weather.answers import older_hours, place_notes, wording
from tools.weather.answers.named_places import Alternative, NamedPlace, alternatives
from tools.weather.domain import clock
from tools.weather.domain.clock import Interval
from tools.weather.domain.location import Location, height_of
from tools.weather.domain.readings import Hourly
from tools.weather.domain.units import System
from tools.weather.domain.variables import EXTRAS
from tools.weather.places.resolution import Resolved
from weathermcp.datasets.cache import Served
from weathermcp.family import Answer, Call
from weathermcp.family.simulation import is_demo

# A figure is a whole number where it can be. pydantic is slow at unions, and need not check ours.
if TYPE_CHECKING:
    Number = float | None
else:
    Number = Annotated[Any, WithJsonSchema({"type": "number"})]

SIMULATED = "Simulated data, not real weather."

# Open-Meteo asks for a link beside its data, and CC BY 4.0 for a link to itself.
LINKS = {
    "Open-Meteo.com": "https://open-meteo.com/",
    "CC BY 4.0": "https://creativecommons.org/licenses/by/4.0/",
}

Unused = Literal["point", "zero_height", "units"]

_UNUSED: dict[Unused, str] = {
    "point": "latitude and longitude were not used, as city was given. Send them without it.",
    "zero_height": "An elevation_m of 0 counts as left out; send 1 for sea level.",
    "units": "units was not used, as nothing here has an imperial form.",
}


class Site(NamedTuple):
    """The place of an answer."""

    resolved: Resolved
    subject: Location  # What the weather is fetched for: the place, or the place at a height.
    unused: tuple[Unused, ...] = ()

    @property
    def place(self) -> Location:
        return self.resolved.place

    @property
    def height(self) -> int | None:
        return height_of(self.subject)

    @property
    def is_wider_than_its_point(self) -> bool:
        is_an_area = bool(self.resolved.area) or self.place.kind in ("area", "island", "park")
        return is_an_area or self.may_span_countries

    @property
    def may_span_countries(self) -> bool:
        """Whether it is a mountain range, an informal region or a continent."""
        return self.place.feature in ("MTS", "RGN", "CONT")

    @property
    def name_as_asked(self) -> str:
        """If the caller named a region, its name, and not that of the town that stands for it."""
        return (self.resolved.area or self.place).name


class Units(BaseModel, frozen=True):
    temperature: str
    wind_speed: str
    precipitation: str
    snowfall: str
    pressure: str

    @classmethod
    @lru_cache(256)
    def of(cls, system: System, include: tuple[str, ...] = ()) -> Self:
        names = [*Units.model_fields, *(name for name in include if name in EXTRAS)]
        names += ["temperature_spread"] if "confidence" in include else []
        return cls(**{name: system.unit_of(name).symbol for name in names})


class DeepUnits(Units, frozen=True):
    """With the unit of each variable that was included."""

    humidity: str | None = None
    dew_point: str | None = None
    cloud_cover: str | None = None
    soil_temperature: str | None = None
    visibility: str | None = None
    freezing_level: str | None = None
    snow_depth: str | None = None
    sunshine: str | None = None
    radiation: str | None = None
    evapotranspiration: str | None = None
    temperature_spread: str | None = None


@lru_cache(256)
def attribution(*credits: str) -> str:
    """The credits as one line, in which no part comes twice, with the links that they need."""
    line = "; ".join(dict.fromkeys(part for credit in credits for part in credit.split("; ")))
    for name, url in LINKS.items():
        line = line.replace(name, f"{name} ({url})", 1)
    return line


class Provenance(BaseModel):
    provider: str
    attribution: str
    fetched_at: str
    stale: bool
    providers: SkipJsonSchema[list[str]] = Field([], exclude=True)  # For the record.

    @classmethod
    def of(
        cls,
        served: Served[Any],
        place: Location,
        span: Interval | None = None,
        more_credits: Sequence[str] = (),
    ) -> Self:
        """Credits hours kept from an older forecast, and takes its age if the span ends in them."""
        provider, fetched_at = served.encoded.provider, served.encoded.fetched_at
        past, later = older_hours.within(served, span)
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

    def as_text(self) -> str:
        return f"Source: {self.attribution.rstrip('.')}. Fetched {self.fetched_at}."

    def add_to_record(self, call: Call) -> None:
        call.provider = self.provider
        call.providers.update(self.providers)
        call.fetched_at = datetime.fromisoformat(self.fetched_at).timestamp()


class PlaceAnswer(Answer):
    summary: str
    place: NamedPlace
    alternatives: list[Alternative] | None = None
    source: Provenance | None = None

    def add_to_record(self, call: Call) -> None:
        call.answer = self.summary
        if self.source:
            self.source.add_to_record(call)

    def details(self) -> Iterable[str]:
        """The text's sections between the summary and the credits."""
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


class Frame(TypedDict):
    summary: str
    place: NamedPlace
    alternatives: list[Alternative] | None
    source: Provenance | None


def frame(
    site: Site,
    served: Served[Any] | None,
    summary: str,
    span: Interval | None = None,
    more_credits: Sequence[str] = (),
) -> Frame:
    """The fields of a PlaceAnswer. Cautions go in the summary, which every client shows.

    `span` is the time that was asked of a forecast.
    """
    older = older_hours.in_words(served, site.place, span) if served and span else ""
    return Frame(
        summary=wording.sentences(*cautions(served), summary, older, notes_on(site)),
        place=named_place(site, served),
        alternatives=alternatives(site.resolved),
        source=Provenance.of(served, site.place, span, more_credits) if served else None,
    )


def named_place(site: Site, served: Served[Any] | None) -> NamedPlace:
    """Its height is the one asked for, else its own, else that of the provider's terrain."""
    place, height = NamedPlace.of(site.place), site.height
    if height is not None:
        place.elevation_m = height
    elif place.elevation_m is None and served and isinstance(served.data, Hourly):
        place.elevation_m = None if served.data.elevation is None else round(served.data.elevation)
    return place


def notes_on(site: Site) -> str:
    said = [place_notes.on_choice(site.resolved), *(_UNUSED[code] for code in site.unused)]
    if site.height is not None:
        said.append(
            f"{site.place.name} is taken at {site.height} m. Only temperatures are adjusted to "
            "that: wind may be stronger, and precipitation below freezing may be snow."
        )
    return wording.sentences(*said)


def cautions(served: Served[Any] | None) -> list[str]:
    found = [SIMULATED] if is_demo() else []
    if served and served.is_stale:
        age = wording.duration(served.age)
        found.append(f"Stale: this data is {age} old, as nothing newer can be had right now.")
    return found
