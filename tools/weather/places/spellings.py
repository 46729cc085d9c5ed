"""What to ask the geocoder for a name. It folds only case and accents, in one language."""

import re
import unicodedata
from typing import NamedTuple

from tools.weather.domain.names import ABBREVIATIONS
from tools.weather.places import postcodes

ENGLISH = "en"

# By how Unicode's name for a letter begins.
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
    """The most promising first."""
    if forms := postcodes.forms(name):
        return [Spelling(form) for form in forms]
    languages = [*([] if language == ENGLISH else [language]), *languages_of(name), ENGLISH]
    found = [*(Spelling(name, each) for each in languages), *map(Spelling, _respelt(name))]
    distinct: dict[tuple[str, str], Spelling] = {}
    for each in found:
        distinct.setdefault((each.text.casefold(), each.language), each)
    return list(distinct.values())


def languages_of(name: str) -> list[str]:
    """The likeliest ones, for a name that is not in Latin letters."""
    scripts = {unicodedata.name(letter, "").partition(" ")[0] for letter in name}
    return next((each for script, each in _LANGUAGES_OF_SCRIPTS.items() if script in scripts), [])


def _respelt(name: str) -> list[str]:
    straight = _rejoined(name.replace(_CURLY, "'"))
    # GeoNames has both apostrophes. The full forms of each come before the mere starts.
    curly = [each.replace("'", _CURLY) for each in straight[:2]]
    return [*straight[:2], *curly, *straight[2:]]


def _rejoined(name: str) -> list[str]:
    typed = re.findall(r"[^\s.-]+", name)
    if len(typed) < 2:
        return [name]
    words = [ABBREVIATIONS.get(word.lower(), word) for word in typed[:-1]] + typed[-1:]
    found = [" ".join(words), "-".join(words)]
    if short := _SHORT_FORMS.get(words[0].lower()):
        found += [" ".join([f"{short}.", *words[1:]]), " ".join([short, *words[1:]])]
    # It matches prefixes, so the start finds a name with both: La Roche-sur-Foron.
    found += [" ".join(words[:2]), "-".join(words[:2])]
    return [*found, words[0]] if len(words[0]) > 3 and not short else found
