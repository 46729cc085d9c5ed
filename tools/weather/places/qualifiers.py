"""Splits "Paris, TX" or "White Plains NY" into a name and the areas that it must lie in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tools.weather.domain.location import Location, distance_km
from tools.weather.domain.names import key_of, words_of
from tools.weather.models import Area
from tools.weather.places import gazetteer

MAX_QUALIFIERS = 4
MAX_AREA_WORDS = 8
CITY_RADIUS_KM = 25


@dataclass(frozen=True)
class Qualifier:
    text: str
    areas: list[Area]  # "CA" is both Canada and California.

    def admits(self, location: Location) -> bool:
        names = (location.region, location.country, location.country_code)
        if key_of(self.text) in map(key_of, names):
            return True
        if self.areas:
            return any(area.contains(location) for area in self.areas)
        # Only for what we know as no area, or "Virginia" would admit West Virginia.
        words, key = set(words_of(self.text)), key_of(self.text)
        return (len(key) >= 3 and key_of(location.region).startswith(key)) or any(
            words <= set(words_of(name)) for name in (location.region, location.country)
        )

    def admits_loosely(self, location: Location) -> bool:
        """As its county ("Reading, Berkshire"), or as the city that it is in ("Soho, London")."""
        here = location.latitude, location.longitude
        return set(words_of(self.text)) <= set(words_of(location.county)) or any(
            city.country_code == location.country_code
            and city.population > location.population
            and distance_km(here, (city.latitude, city.longitude)) < CITY_RADIUS_KM
            for city in self.cities
        )

    @cached_property
    def cities(self) -> list[Location]:
        return gazetteer.named(key_of(self.text))

    def is_region_of(self, location: Location) -> bool:
        return any(not area.is_country and area.contains(location) for area in self.areas)


class Query(NamedTuple):
    """One way to read what the caller wrote."""

    name: str
    qualifiers: list[Qualifier]

    def admitted(self, places: Sequence[Location]) -> list[Location]:
        return [
            place for place in places if all(each.admits(place) for each in self.qualifiers)
        ] or [
            place
            for place in places
            if all(each.admits(place) or each.admits_loosely(place) for each in self.qualifiers)
        ]


def queries(text: str) -> Iterator[Query]:
    """The ways to read the text, the most literal first. None leaves any of it out."""
    parts = [part.strip() for part in text.replace("(", ",").replace(")", "").split(",")]
    name, *rest = [part for part in parts if key_of(part)] or [""]
    if not name or len(rest) > MAX_QUALIFIERS:
        return
    # The name of an area can hold a comma too.
    qualifiers = (rest and _as_areas(" ".join(rest).split(), parts=1)) or [
        qualifier for part in rest for qualifier in _as_areas(part.split()) or [Qualifier(part, [])]
    ]
    yield Query(name, qualifiers)
    words = name.split()
    for cut in reversed(range(max(1, len(words) - MAX_AREA_WORDS), len(words))):
        if trailing := _as_areas(words[cut:]):
            yield Query(" ".join(words[:cut]), [*trailing, *qualifiers])


def _qualifier(text: str) -> Qualifier:
    areas = gazetteer.areas_named(key_of(text))
    return Qualifier(text, [area for area in areas if not area.is_county])


def _as_areas(words: Sequence[str], parts: int = 2) -> list[Qualifier]:
    """The words as one known area or two; empty if they are not that."""
    if len(words) > MAX_AREA_WORDS:
        return []
    if (whole := _qualifier(" ".join(words))).areas:
        return [whole]
    for cut in range(1, len(words)) if parts > 1 else ():
        if (last := _as_areas(words[cut:], 1)) and (first := _as_areas(words[:cut], 1)):
            return [*first, *last]
    return []
