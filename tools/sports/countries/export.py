"""Makes names.txt.xz again. The same inputs give the same names.

    python -m tools.sports.countries.export /usr/share/unicode/cldr/common \\
        tools/weather/sources/geonames/countries.json.gz

The first is the `common` folder of Unicode CLDR, here from Debian's unicode-cldr-core package.
"""

import gzip
import json
import lzma
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from defusedxml import ElementTree

from tools.sports.countries import NAMES_FILE, key_of

# The United Kingdom plays as its four countries, which CLDR lists as subdivisions.
_WITH_A_TEAM = re.compile("[A-Z]{2}|gb(eng|nir|sct|wls)")
ENGLISH_VOTES = 1000


def names_in_cldr(common: Path) -> Iterator[tuple[str, str, int]]:
    """A code, a name, and how many votes that name has for the country."""
    for path in [*common.glob("main/*.xml"), *common.glob("subdivisions/*.xml")]:
        for each in ElementTree.parse(path).iterfind("localeDisplayNames/*/*"):
            code = each.get("type", "")
            if each.tag in ("territory", "subdivision") and _WITH_A_TEAM.fullmatch(code):
                yield code, each.text or "", ENGLISH_VOTES if path.stem == "en" else 1


def official_names(countries: Path) -> Iterator[tuple[str, str, int]]:
    for code, *names, aliases in json.loads(gzip.decompress(countries.read_bytes())):
        for name in names:
            yield code, name, ENGLISH_VOTES
            # Football shortens the Islamic Republic of Iran to IR Iran.
            title, _, country = name.partition(" of ")
            if country and " " in title and "," not in title:
                yield code, f"{''.join(word[0] for word in title.split())} {country}", 1
        yield from ((code, alias, 1) for alias in aliases)


def export(common: Path, countries: Path) -> None:
    """A name of several countries goes to the one with the most votes, or in a tie to none."""
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for code, name, weight in (*names_in_cldr(common), *official_names(countries)):
        votes[key_of(name)][code] += weight
    keys = defaultdict(list)
    for key in sorted(votes.keys() - {""}):
        (code, most), *others = votes[key].most_common(2)
        is_foreign_initials = key.isascii() and len(key) <= 2 and most < ENGLISH_VOTES
        if not is_foreign_initials and all(count < most for _, count in others):
            keys[code].append(key)
    lines = ("|".join([code, *keys[code], "\n"]) for code in sorted(keys))
    NAMES_FILE.write_bytes(lzma.compress("".join(lines).encode()))


if __name__ == "__main__":
    export(*map(Path, sys.argv[1:]))
