"""Place names: one key for their many spellings, and one way to write them out."""

import re
import unicodedata

from anyascii import anyascii

_ABBREVIATIONS = {"st": "saint", "ste": "sainte", "ft": "fort", "mt": "mount"}
# Other scripts stay as they are: transliterated, different Chinese cities would share a key.
_ACCENTED_LATIN = re.compile("[\u00c0-\u036f\u1e00-\u1eff\u2018\u2019]+")
_APOSTROPHE = re.compile("['`]")
_WORD = re.compile(r"[^\W_]+")


def tidy(text: str) -> str:
    """Composed, on one line, with single spaces."""
    text = unicodedata.normalize("NFKC", text)
    if not text.isprintable():
        text = "".join(character if character.isprintable() else " " for character in text)
    return " ".join(text.split())


def label(*parts: str | None) -> str:
    """As in "Berlin, Germany": without the parts that are missing or repeat another."""
    return ", ".join(dict.fromkeys(filter(None, parts)))


def words_of(name: str) -> list[str]:
    if not name.isascii():
        name = unicodedata.normalize("NFKC", name)
        name = _ACCENTED_LATIN.sub(lambda accented: anyascii(accented[0]), name)
    words = _WORD.findall(_APOSTROPHE.sub("", name.casefold()))
    return [_ABBREVIATIONS.get(word, word) for word in words[:-1]] + words[-1:]


def key_of(name: str) -> str:
    """Without case, accents, punctuation or spaces: "St. Louis" is "saintlouis"."""
    return "".join(words_of(name))


def is_short_for(name: str, full_name: str) -> bool:
    """As Newcastle is for Newcastle upon Tyne."""
    words, full_words = words_of(name), words_of(full_name)
    return len(words) < len(full_words) and full_words[: len(words)] == words
