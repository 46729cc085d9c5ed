"""What each owner has saved, cached in every process, and how a text is compared with its names."""

import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple, Self

from tools.weather.domain.location import Location
from tools.weather.domain.names import ABBREVIATIONS, tidy
from tools.weather.models import NamedPlace, Preferences
from weathermcp.family.storage import MemoryTier, with_db_fallback

HOME = "home"
_LEADING_WORDS = ("at", "the", "my", "our")
# Speech is often written down as "site four".
_NUMBERS = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty"
)
_SAME_WORDS = ABBREVIATIONS | {word: str(at) for at, word in enumerate(_NUMBERS.split(), 1)}
# Latin letters whose stroke or shape Unicode does not count as an accent.
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe", "&": " and "}
)
_LATIN_ACCENT = re.compile("(?<=[a-z])[\u0300-\u036f]+|\u2019")
# A space that does not part two numbers, and the zeros that pad a number after a word.
_NEEDLESS = re.compile(r"(?<!\d) 0*(?=\d)| (?!\d)")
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
    detail: str = ""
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
    return Saved(
        home, row.units, row.wind_unit, row.country, row.language, row.detail, places, groups
    )


def erase(owner_id: str) -> None:
    """Remove the owner's home and named places. Its other preferences stay."""
    Preferences.objects.filter(owner=owner_id).update(home=None, home_elevation_m=None)
    NamedPlace.objects.filter(owner=owner_id).delete()
    invalidate()


def fold(name: str) -> str:
    """A name without case, accents, punctuation, spaces or a leading article.

    "the Café-02" is "cafe2". Numbers stay apart, so that "Site 1-2" is not "Site 12".
    """
    if name.isascii() and name.isalpha():  # One plain word, as most names are.
        return _SAME_WORDS.get(name.lower(), name.lower())
    text = tidy(name).casefold()
    if not text.isascii():
        text = _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", text))
    words = _WORD_OR_NUMBER.findall(text.replace("'", "").translate(_PLAIN))
    while len(words) > 1 and words[0] in _LEADING_WORDS:
        del words[0]
    return _NEEDLESS.sub("", " ".join([_SAME_WORDS.get(word, word) for word in words]))


# What people and models write for the home.
_HOME_WORDS = """
    home, house, place, here, near here, around here, near me, nearby, local, outside, outdoors,
    garden, backyard, town, city, area, this area, location, position, where I am, current,
    current location, current city, current position, user location, user's location, user's city,
    your location, your city, home location, none, unknown, default, auto,
    hier, zu Hause, ici, chez moi, aquí, en casa, mi casa, a casa, em casa, thuis, ここ, 自宅
"""
# What people call places of their own. Many are some village's name, or some airport's code, too.
_PERSONAL_WORDS = """
    work, workplace, office, head office, HQ, site, depot, warehouse, factory, yard, shop, store,
    school, college, university, campus, church, gym, club, hospital, hotel, station, airport,
    farm, ranch, allotment, cabin, cottage, beach, lake, park, downtown, hometown
"""
_HOME, _PERSONAL = ({*map(fold, words.split(","))} for words in (_HOME_WORDS, _PERSONAL_WORDS))


def means_home(name: str) -> bool:
    return fold(name) in _HOME and not (name.isupper() and len(name) == 3)  # ICI is an airport.


def is_personal(name: str) -> bool:
    """Whether it is a word like "work", which only a saved place can answer for. GYM is a code."""
    return fold(name) in _PERSONAL and not (name.isupper() and len(name) in (3, 4))
