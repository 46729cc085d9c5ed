"""A place and its rivals, as answers publish them."""

from collections import Counter
from typing import Self

from pydantic import BaseModel

from tools.weather.domain import names
from tools.weather.domain.location import Kind, Location
from tools.weather.places.resolution import Resolved


class NamedPlace(BaseModel):
    id: str
    name: str
    region: str | None = None
    country: str | None = None
    country_code: str | None = None
    latitude: float
    longitude: float
    timezone: str
    kind: Kind
    elevation_m: int | None = None

    @classmethod
    def of(cls, location: Location) -> Self:
        known = {name: value for name, value in vars(location).items() if value != ""}
        return cls(kind=location.kind, **known)

    @property
    def label(self) -> str:
        return names.label(self.name, self.region, self.country)

    def as_text(self) -> str:
        return f"{self.label} ({self.latitude}, {self.longitude}; {self.timezone}; id {self.id})"


class Alternative(BaseModel):
    id: str
    name: str
    region: str | None = None
    country: str | None = None
    county: str | None = None
    population: int | None = None
    kind: Kind
    country_code: str | None = None

    def as_text(self, beside: NamedPlace | None = None) -> str:
        """Beside a place of the same country, its region is enough."""
        is_same_country = beside and self.region and beside.country == self.country
        country = None if is_same_country else self.country
        people = f"population {self.population}, " if self.population else ""
        label = names.label(self.name, self.county, self.region, country)
        return f"{label} ({people}{self.id})"


def alternatives(resolved: Resolved) -> list[Alternative] | None:
    """Those with the same name and region also get their county and population."""
    if not resolved.alternatives:
        return None
    labels = Counter(place.label for place in (resolved.place, *resolved.alternatives))
    return [
        Alternative(
            id=place.id,
            name=place.name,
            region=place.region or None,
            country=place.country or None,
            kind=place.kind,
            country_code=place.country_code or None,
            county=(labels[place.label] > 1 and place.county) or None,
            population=(labels[place.label] > 1 and place.population) or None,
        )
        for place in resolved.alternatives
    ]
