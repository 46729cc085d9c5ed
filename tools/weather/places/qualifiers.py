"""Splits "Paris, TX" or "White Plains NY" into a name and the areas that it must lie in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tools.weather import gazetteer
from tools.weather.domain.location import Kind, Location
from tools.weather.domain.names import (
    Casing,
    area_words,
    casing_of,
    key_of,
    without_compass,
    words_of,
)
from tools.weather.gazetteer.records import Area, AreaName
from tools.weather.places import postcodes
from tools.weather.places.spellings import languages_of

MAX_QUALIFIERS = 4
MAX_AREA_WORDS = 8
CITY_RADIUS_KM = 25
COUNTY_RADIUS_KM = 75

# Territories that have ISO codes of their own, by the state that people also name them with.
_DEPENDENCIES = {
    "AU": "CC CX NF",
    "CN": "HK MO",
    "DK": "FO GL",
    "FI": "AX",
    "FR": "BL GF GP MF MQ NC PF PM RE TF WF YT",
    "GB": "AI BM FK GG GI IM JE KY MS PN SH TC VG",
    "NL": "AW BQ CW SX",
    "NO": "SJ",
    "NZ": "CK NU TK",
    "US": "AS GU MP PR VI",
}
# Words that people add to a name, and that GeoNames may leave out.
_KIND_WORDS: dict[str, Kind] = {"mount": "mountain", "mountain": "mountain", "island": "island"}


@dataclass(frozen=True)
class Qualifier:
    text: str
    names: list[AreaName]  # "CA" is both Canada and California.

    @cached_property
    def areas(self) -> list[Area]:
        """The countries and regions."""
        return [name.area for name in self.names if not name.area.is_county]

    @cached_property
    def counties(self) -> list[Area]:
        return [name.area for name in self.names if name.area.is_county]

    @cached_property
    def cities(self) -> list[Location]:
        return gazetteer.cities_named(key_of(self.text))

    @property
    def for_geocoder(self) -> str:
        """It knows a country by its English name, and no county."""
        if len(self.areas) == 1 and self.areas[0].is_country:
            return self.areas[0].name
        if not self.areas and len(self.counties) == 1 and (seat := self.counties[0].seat):
            return seat.region
        return self.text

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
        """As its county, its state ("Hong Kong, China") or the city it is in ("Soho, London")."""
        return (
            set(area_words(self.text)) <= set(words_of(location.county))
            or any(county.contains(location) for county in self.counties)
            or any(
                location.country_code in _DEPENDENCIES.get(area.iso_code, "").split()
                for area in self.areas
            )
            or any(
                city.country_code == location.country_code
                and city.population > location.population
                and location.km_from(city) < CITY_RADIUS_KM
                for city in self.cities
            )
            or self._surrounds(location)
        )

    def is_region_of(self, location: Location) -> bool:
        return any(not area.is_country and area.contains(location) for area in self.areas)

    def _surrounds(self, town: Location) -> bool:
        """A town that is a county of its own is still named with the one around it."""
        return set(words_of(town.name)) <= set(words_of(town.county)) and any(
            county.seat
            and county.shares_region_with(town)
            and town.km_from(county.seat) < COUNTY_RADIUS_KM
            for county in self._wider_counties
        )

    @cached_property
    def _wider_counties(self) -> list[Area]:
        whole = _qualifier(" ".join(without_compass(words_of(self.text))))
        return [*self.counties, *whole.counties]


class Query(NamedTuple):
    """One way to read what the caller wrote."""

    name: str
    qualifiers: list[Qualifier]
    postcode: str = ""  # Written beside the name.
    casing: Casing = ""
    kind: Kind | None = None

    def admitted(self, places: Sequence[Location]) -> list[Location]:
        places = [place for place in places if self.kind in (None, place.kind)]
        return [
            place for place in places if all(each.admits(place) for each in self.qualifiers)
        ] or [
            place
            for place in places
            if all(each.admits(place) or each.admits_loosely(place) for each in self.qualifiers)
        ]


def queries(text: str) -> Iterator[Query]:
    """The ways to read the text, the most literal first. None leaves any of it out."""
    rest, postcode = postcodes.split(text)
    if postcode:
        words = rest.replace(",", " ").split()
        if (areas := words and _as_areas(words)) or not words:
            yield Query(postcode, areas or [], casing=casing_of(text))  # KS21 is an airport.
        yield from (query._replace(postcode=postcode) for query in _without_postcode(rest))
        if not words:
            return
    yield from _without_postcode(text)


def _without_postcode(text: str) -> Iterator[Query]:
    plain = text.replace("(", ",").replace(")", "").replace(" & ", " and ").replace("、", ",")
    name, *rest = [part.strip() for part in plain.split(",") if key_of(part)] or [""]
    if not name or len(rest) > MAX_QUALIFIERS:
        return
    # The name of an area can hold a comma too.
    qualifiers = (rest and _as_areas(" ".join(rest).split(), parts=1)) or [
        qualifier for part in rest for qualifier in _as_areas(part.split()) or [_qualifier(part)]
    ]
    yield Query(name, qualifiers, casing=casing_of(text))
    words = name.split()
    for cut in reversed(range(max(1, len(words) - MAX_AREA_WORDS), len(words))):
        if trailing := _as_areas(words[cut:], or_county=True):
            yield Query(" ".join(words[:cut]), [*trailing, *qualifiers])
    if "ja" in languages_of(name) or "ko" in languages_of(name):
        yield from _area_first(name.replace(" ", ""), qualifiers)
    plain_words = words_of(name)
    for end, others in ((0, words[1:]), (-1, words[:-1])):
        if others and (kind := _KIND_WORDS.get(plain_words[end])):
            yield Query(" ".join(others), qualifiers, kind=kind)


def _area_first(name: str, qualifiers: list[Qualifier]) -> Iterator[Query]:
    """Chinese, Japanese and Korean put the area first, and need no space: 東京都渋谷区."""
    for cut in reversed(range(2, min(len(name) - 1, MAX_AREA_WORDS))):
        if (area := _qualifier(name[:cut])).names:
            yield Query(name[cut:], [area, *qualifiers])


def _qualifier(text: str) -> Qualifier:
    return Qualifier(text, gazetteer.areas_named(text))


def _as_areas(words: Sequence[str], parts: int = 2, *, or_county: bool = False) -> list[Qualifier]:
    """The words as one known area or two; empty if they are not that."""
    if len(words) > MAX_AREA_WORDS:
        return []
    whole = _qualifier(" ".join(words))
    if whole.areas or (or_county and whole.counties):
        return [whole]
    for cut in range(1, len(words)) if parts > 1 else ():
        if (last := _as_areas(words[cut:], 1)) and (
            first := _as_areas(words[:cut], 1, or_county=or_county)
        ):
            return [*first, *last]
    return []
