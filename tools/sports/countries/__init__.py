"""Tells which country a name means, in any language. NOTICE says where the names are from."""

import lzma
import re
import unicodedata
from pathlib import Path

from anyascii import anyascii
from cachetools.func import lru_cache  # Unlike functools', it lets a crowd share one reading.

# A line is a country's code and then the keys of its names, each followed by a bar.
NAMES_FILE = Path(__file__).with_name("names.txt.xz")

IDLE_WORDS = {"the", "of", "and", "football", "national", "team"}
END_OF_LATIN = "\u0370"


@lru_cache(4096)
def code_of(name: str) -> str | None:
    """Such as TR for Türkiye, or gbsct for Scotland."""
    names = _names()
    if (found := names.find(f"|{key_of(name)}|".encode())) < 0:
        return None
    line = names.rfind(b"\n", 0, found) + 1
    return names[line : names.index(b"|", line)].decode()


def key_of(name: str) -> str:
    """The same whatever the case, accents and order of the words: Korea Republic is one name."""
    letters = (
        # Other scripts stay, since their consonants alone could spell a club's initials.
        anyascii(each) if each < END_OF_LATIN else each
        for each in unicodedata.normalize("NFKD", re.sub("[.'\u2019]", "", name))
    )
    plain = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in "".join(letters))
    words = (word for word in plain.casefold().split() if word not in IDLE_WORDS)
    return re.sub("(?<=[aou])e", "", " ".join(sorted(words)))  # Ö is also written Oe.


@lru_cache(None)
def _names() -> bytes:
    """Searched as it is, which takes a tenth of a dictionary's memory."""
    return lzma.decompress(NAMES_FILE.read_bytes())
