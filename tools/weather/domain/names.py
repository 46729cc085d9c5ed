"""Normalises place names, so that their many spellings can be compared."""

import re
import unicodedata
from typing import Literal

from anyascii import anyascii
from rapidfuzz import fuzz

Casing = Literal["upper", "lower", ""]

LONGEST_CODE = 4
SHORT_WORD = 5
RESEMBLING = 60  # The share of two names' letters that are the same, in percent.
SPOKEN_CODES = {"us", "usa", "uae"}  # These mean the country, whatever else has them as its code.
ABBREVIATIONS = {"st": "saint", "ste": "sainte", "ft": "fort", "mt": "mount"}

_AREA_KINDS = {
    *("county", "parish", "borough", "district", "municipality", "state", "province", "region"),
    *("prefecture", "department", "departement", "provincia", "landkreis", "kreis"),
}
_AIRPORT = {
    *("airport", "airfield", "aerodrome", "aeroport", "aeropuerto", "aeroporto", "flughafen"),
    *("luchthaven", "lufthavn", "flygplats", "lotnisko"),
}
_AIRPORT_KINDS = {"international", "intl", "national", "ntl", "regional", "municipal", "the"}
_LANDFORM_TITLE = re.compile(r"^(mount|monte?|isle of|island of|koh?) | national park$")
_COMPASS = {"north", "south", "east", "west", "central", "greater"}
# Only Latin letters are transliterated. Different Chinese cities would otherwise share a key.
_ACCENTED_LATIN = re.compile("[\u00c0-\u036f\u1e00-\u1eff\u2018\u2019]+")
_APOSTROPHE = re.compile("['`]")
_WORD = re.compile(r"[^\W_]+")


def tidy(text: str) -> str:
    """Put text in Unicode's composed form, on one line, with single spaces."""
    text = unicodedata.normalize("NFKC", text)
    if not text.isprintable():
        text = "".join(character if character.isprintable() else " " for character in text)
    return " ".join(text.split())


def without_stray_marks(name: str) -> str:
    """Correct the two ways in which our sources misspell a macron, which fonts draw out of place.

    One is an overline, and the other a dot under the macron of an i. Other combining marks stay,
    since letters such as the first of "Z̧ufār" have no composed form.
    """
    if name.isascii():
        return name
    name = name.replace("\N{COMBINING OVERLINE}", "\N{COMBINING MACRON}")
    return unicodedata.normalize("NFC", name.replace("i\N{COMBINING DOT ABOVE}", "i"))


def label(*parts: str | None) -> str:
    """Join parts as in "Berlin, Germany", leaving out any that is missing or repeated."""
    return ", ".join(dict.fromkeys(filter(None, parts)))


def words_of(name: str) -> list[str]:
    """A name's words in lower case, without accents, and with "St" and the like spelt out."""
    if not name.isascii():
        name = unicodedata.normalize("NFKC", name)
        name = _ACCENTED_LATIN.sub(lambda accented: anyascii(accented[0]), name)
    words = _WORD.findall(_APOSTROPHE.sub("", name.casefold()))
    return [ABBREVIATIONS.get(word, word) for word in words[:-1]] + words[-1:]


def key_of(name: str) -> str:
    """A name without case, accents, punctuation or spaces: "St. Louis" is "saintlouis"."""
    return "".join(words_of(name))


def is_short_for(name: str, full_name: str) -> bool:
    """Whether the full name begins with the name: "Newcastle" for "Newcastle upon Tyne"."""
    words, full_words = words_of(name), words_of(full_name)
    return len(words) < len(full_words) and full_words[: len(words)] == words


def is_part_of(name: str, full_name: str) -> bool:
    """Whether the full name contains the name's words: "Everest" in "Mount Everest"."""
    return f" {' '.join(words_of(name))} " in f" {' '.join(words_of(full_name))} "


def could_be_mistaken(key: str, own_key: str) -> bool:
    """Whether a word that is like one of a city's other names may well mean that city.

    Almost any short word is like some city's old or foreign name, as Ouaga is like Ulan Bator's.
    So a short word in Latin letters must resemble the city's own name too.
    """
    return len(key) > SHORT_WORD or not key.isascii() or fuzz.ratio(key, own_key) >= RESEMBLING


def without_title(landform: str) -> str:
    """A landform's key without "Mount", "Isle of" or "National Park"."""
    return _LANDFORM_TITLE.sub("", " ".join(words_of(landform))).replace(" ", "")


def area_kinds(name: str) -> set[str]:
    """The words in a name that say what kind of area it is, such as "county"."""
    return _AREA_KINDS.intersection(words_of(name))


def area_words(name: str) -> list[str]:
    """A name's words without the kind of area: "Co. Wicklow" and "Wicklow County" are Wicklow."""
    words = words_of(name)
    # Only at the start, since "Denver CO" is in Colorado.
    kept = [word for word in words[words[:1] == ["co"] :] if word not in _AREA_KINDS]
    if len(kept) < len(words) and kept[:1] in (["of"], ["de"], ["di"], ["du"]):
        del kept[0]
    return kept or words


def airport_words(name: str) -> list[str]:
    """An airport's name without generic words such as "International" and "Airport"."""
    return [word for word in words_of(name) if word not in _AIRPORT and word not in _AIRPORT_KINDS]


def says_airport(name: str) -> bool:
    return not _AIRPORT.isdisjoint(words_of(name))


def without_compass(words: list[str]) -> list[str]:
    """Drop a leading compass word, so that "North Yorkshire" matches "Yorkshire"."""
    return words[1:] if len(words) > 1 and words[0] in _COMPASS else words


def casing_of(text: str) -> Casing:
    """The case of a name that is short enough to be a code, or "" if its case means nothing."""
    name = text.partition(",")[0]
    words = [word for word in name.split() if airport_words(word)]
    if len(words) != 1 or not (words[0].isascii() and len(key_of(words[0])) <= LONGEST_CODE):
        return ""
    if words[0].isupper() or words[0].count(".") > 1:  # USA, u.s.a.
        return "upper"
    return "lower" if words[0].islower() else ""
