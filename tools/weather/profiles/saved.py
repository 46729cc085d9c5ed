"""What each owner has saved, cached in every process, and how a text is compared with its names."""

import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple, Self

from tools.weather.domain.location import Location
from tools.weather.domain.names import tidy
from tools.weather.models import NamedPlace, Preferences
from weathermcp.family.storage import MemoryTier, with_db_fallback

HOME = "home"
# What people and models write for the home, after `fold`, which drops a leading "my" or "at".
_HOME_WORDS = {
    *(HOME, "here", "house", "near me", "around here", "nearby", "local", "outside", "none"),
    *("location", "current location", "user location", "users location", "home location"),
}
_LEADING_WORDS = ("at", "the", "my", "our")
# Speech is often written down as "site four".
_DIGITS = {
    word: str(number)
    for number, word in enumerate(
        ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), 1
    )
}
_LATIN_ACCENT = re.compile("(?<=[a-z])[\u0300-\u036f]+|['\u2019]")
_WORD_OR_NUMBER = re.compile(r"""\d+|[^\d\s_.,:;!?/()"#\u2010-\u2015\u201c\u201d-]+""")


class SavedPlace(NamedTuple):
    name: str
    location: Location
    elevation_m: int | None = None
    group: str = ""

    @classmethod
    def of(cls, row: NamedPlace) -> Self:
        return cls(row.name, row.location, row.elevation_m, row.group)


class Saved(NamedTuple):
    """One owner's preferences and places. A preference that has no value is None or empty."""

    home: SavedPlace | None = None
    units: str = ""
    wind_unit: str = ""
    country: str = ""
    language: str = ""
    # Both are by the folded name.
    places: Mapping[str, SavedPlace] = {}
    groups: Mapping[str, list[SavedPlace]] = {}


_in_memory: MemoryTier[str, Saved] = MemoryTier(
    "profiles",
    megabytes=20,
    size_of=lambda saved: 2000 * (len(saved.places) + bool(saved.home)),
    refills=2000,
)
invalidate = _in_memory.invalidate


def cached(owner_id: str) -> Saved | None:
    """What the owner has saved, or None if it is not in memory and the database is down."""
    return _in_memory.get(owner_id) or with_db_fallback(
        lambda: _in_memory.load(owner_id, lambda: read(owner_id)), fallback=lambda: None
    )


def read(owner_id: str) -> Saved:
    row = Preferences.objects.filter(owner=owner_id).first() or Preferences()
    home = row.home and SavedPlace(HOME, Location.model_validate(row.home), row.home_elevation_m)
    named = NamedPlace.objects.filter(owner=owner_id).order_by("pk")
    places = {each.folded_name: SavedPlace.of(each) for each in named}
    groups: dict[str, list[SavedPlace]] = {}
    for place in places.values():
        if place.group:
            groups.setdefault(fold(place.group), []).append(place)
    return Saved(home, row.units, row.wind_unit, row.country, row.language, places, groups)


def fold(name: str) -> str:
    """A name without case, accents, punctuation or a leading article: "the Café-2" is "cafe 2".

    Numbers stay apart, so that "Site 1-2" is not "Site 12".
    """
    plain = _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", tidy(name).casefold()))
    words = _WORD_OR_NUMBER.findall(plain)
    while len(words) > 1 and words[0] in _LEADING_WORDS:
        del words[0]
    return " ".join([_DIGITS.get(word, word) for word in words])


def means_home(name: str) -> bool:
    return fold(name) in _HOME_WORDS
