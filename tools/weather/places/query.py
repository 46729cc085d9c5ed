"""Parses what a caller wrote: into a name, qualifiers and a postcode, and the name's spellings.

A qualifier is an area that the place must lie in, as TX is in "Paris, TX".
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tools.weather import gazetteer
from tools.weather.domain.location import Kind, Location
from tools.weather.domain.names import (
    ABBREVIATIONS,
    Casing,
    area_words,
    casing_of,
    key_of,
    without_compass,
    words_of,
)
from tools.weather.gazetteer.records import Area, AreaName

ENGLISH = "en"
MAX_QUALIFIERS = 4
MAX_AREA_WORDS = 8
CITY_RADIUS_KM = 25
COUNTY_RADIUS_KM = 75

# By a state's code, its territories that have ISO codes of their own. People name either.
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
    """A part of the text that says where the place is."""

    text: str
    names: list[AreaName]  # The areas that it may mean: "CA" is both Canada and California.

    @cached_property
    def areas(self) -> list[Area]:
        """The countries and regions that it may mean, without the counties."""
        return [name.area for name in self.names if not name.area.is_county]

    @cached_property
    def counties(self) -> list[Area]:
        return [name.area for name in self.names if name.area.is_county]

    @cached_property
    def cities(self) -> list[Location]:
        return gazetteer.cities_named(key_of(self.text))

    @property
    def for_geocoder(self) -> str:
        """The text to send to the geocoder, which knows countries in English, and no counties."""
        if len(self.areas) == 1 and self.areas[0].is_country:
            return self.areas[0].name
        if not self.areas and len(self.counties) == 1 and (seat := self.counties[0].seat):
            return seat.region
        return self.text

    def admits(self, location: Location) -> bool:
        """Whether the place lies in a region or a country of this name."""
        names = (location.region, location.country, location.country_code)
        if key_of(self.text) in map(key_of, names):
            return True
        if self.areas:
            return any(area.contains(location) for area in self.areas)
        # A partial match counts only if no area has the name: "Virginia" is not West Virginia.
        words, key = set(words_of(self.text)), key_of(self.text)
        return (len(key) >= 3 and key_of(location.region).startswith(key)) or any(
            words <= set(words_of(name)) for name in (location.region, location.country)
        )

    def admits_loosely(self, location: Location) -> bool:
        """Whether this is the place's county, sovereign state or city.

        Examples are "Reading, Berkshire", "Hong Kong, China" and "Soho, London".
        """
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
        """Whether the town is a county of its own within this one: "York, Yorkshire"."""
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
    postcode: str = ""  # One that was written beside the name.
    casing: Casing = ""  # Set for a name that is short enough to be a code.
    kind: Kind | None = None  # Set if a word such as "Mount" was taken off the name.

    def admitted(self, places: Sequence[Location]) -> list[Location]:
        """The places that fit every qualifier; or, if none does, those that fit loosely."""
        places = [place for place in places if self.kind in (None, place.kind)]
        return [
            place for place in places if all(each.admits(place) for each in self.qualifiers)
        ] or [
            place
            for place in places
            if all(each.admits(place) or each.admits_loosely(place) for each in self.qualifiers)
        ]


def parse(text: str) -> Iterator[Query]:
    """Each way to read the text, the most literal first. No way ignores a part of the text."""
    rest, postcode = split_postcode(text)
    if postcode:
        words = rest.replace(",", " ").split()
        if (areas := words and _as_areas(words)) or not words:
            yield Query(postcode, areas or [], casing=casing_of(text))  # KS21 is also an airport.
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
    """Read the words as up to `parts` known areas. Return nothing if they cannot be read so."""
    if len(words) > MAX_AREA_WORDS:
        return []
    whole = _qualifier(" ".join(words))
    if whole.areas or whole.counties:  # West Midlands is not Midlands in the West.
        return [whole] if whole.areas or or_county else []
    for cut in range(1, len(words)) if parts > 1 else ():
        if (last := _as_areas(words[cut:], 1)) and (
            first := _as_areas(words[:cut], 1, or_county=or_county)
        ):
            return [*first, *last]
    return []


# Postcodes

# In each pattern, the group is the part that GeoNames lists: often only the first half.
# The British pattern follows the Canadian and the Irish, because it matches the start of those.
_POSTCODE_FORMS = (
    r"([A-Z][0-9][A-Z]) ?[0-9][A-Z][0-9]",  # M5V 3L9
    r"([A-Z][0-9][0-9W]) ?[A-Z][A-Z0-9]{3}",  # D02 X285
    r"([A-Z]{1,2}[0-9][A-Z0-9]?)(?: ?[0-9][A-Z]{2})?",  # SW1A 1AA
    r"([0-9]{4}) ?[A-Z]{2}",  # 1012 AB
    r"([0-9]{2,5})-[0-9]{3,4}",  # 10001-1234
    r"([0-9]{3} [0-9]{2})",  # 114 55
    r"([0-9]{4,7})",
)
_POSTCODE = re.compile("|".join(_POSTCODE_FORMS), re.IGNORECASE)
_POSTCODE_IN_TEXT = re.compile(
    rf"(?<![^\s,])(?:{'|'.join(_POSTCODE_FORMS)})(?![^\s,])", re.IGNORECASE
)


def split_postcode(text: str) -> tuple[str, str]:
    """The text without its last postcode, and that postcode, which is "" if there is none."""
    found = list(_POSTCODE_IN_TEXT.finditer(text))
    if not found:
        return text, ""
    return f"{text[: found[-1].start()]},{text[found[-1].end() :]}", found[-1][0]


def postcode_forms(text: str) -> list[str]:
    """A postcode and then its first half; nothing if the text is not a postcode."""
    postcode = _POSTCODE.fullmatch(text)
    return list(dict.fromkeys([text, *filter(None, postcode.groups())])) if postcode else []


# Spellings

# The keys are the first word of a letter's Unicode name.
_LANGUAGES_OF_SCRIPTS = {
    "HIRAGANA": ["ja"],
    "KATAKANA": ["ja"],
    "CJK": ["zh", "ja"],
    "HANGUL": ["ko"],
    "CYRILLIC": ["ru", "uk"],
    "GREEK": ["el"],
    "ARABIC": ["ar", "fa"],
    "HEBREW": ["he"],
    "THAI": ["th"],
    "DEVANAGARI": ["hi"],
}
_CURLY = "\N{RIGHT SINGLE QUOTATION MARK}"
_SHORT_FORMS = {long: short for short, long in ABBREVIATIONS.items()}


class Spelling(NamedTuple):
    text: str
    language: str = ENGLISH


def spellings_of(name: str, language: str) -> list[Spelling]:
    """What to ask the geocoder for a name, the most promising first.

    The geocoder ignores only case and accents, and searches one language at a time. So hyphens,
    apostrophes, short forms and each likely language take a search of their own.
    """
    if forms := postcode_forms(name):
        return [Spelling(form) for form in forms]
    languages = [*([] if language == ENGLISH else [language]), *languages_of(name), ENGLISH]
    found = [*(Spelling(name, each) for each in languages), *map(Spelling, _respelt(name))]
    distinct: dict[tuple[str, str], Spelling] = {}
    for each in found:
        distinct.setdefault((each.text.casefold(), each.language), each)
    return list(distinct.values())


def languages_of(name: str) -> list[str]:
    """The likeliest languages of a name, by its script. A name in Latin letters gets none."""
    scripts = {unicodedata.name(letter, "").partition(" ")[0] for letter in name}
    return next((each for script, each in _LANGUAGES_OF_SCRIPTS.items() if script in scripts), [])


def _respelt(name: str) -> list[str]:
    straight = _rejoined(name.replace(_CURLY, "'"))
    # GeoNames uses both apostrophes. The whole name is tried with each before any prefix is.
    curly = [each.replace("'", _CURLY) for each in straight[:2]]
    return [*straight[:2], *curly, *straight[2:]]


def _rejoined(name: str) -> list[str]:
    """The name with spaces and with hyphens, then with "St" and the like, then its prefixes."""
    typed = re.findall(r"[^\s.-]+", name)
    if len(typed) < 2:
        return [name]
    words = [ABBREVIATIONS.get(word.lower(), word) for word in typed[:-1]] + typed[-1:]
    found = [" ".join(words), "-".join(words)]
    if short := _SHORT_FORMS.get(words[0].lower()):
        found += [" ".join([f"{short}.", *words[1:]]), " ".join([short, *words[1:]])]
    # A prefix finds a name that has both spaces and hyphens: La Roche-sur-Foron.
    found += [" ".join(words[:2]), "-".join(words[:2])]
    return [*found, words[0]] if len(words[0]) > 3 and not short else found
