"""Reads Babel's data. Only the gazetteer's load imports this."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from babel import localedata
from babel.core import get_global

MANY_SPEAKERS = 4_000_000


def country_names() -> dict[str, dict[str, set[str]]]:
    """By a country's two-letter code: each of its names, with the languages that use it."""
    names: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for locale in localedata.locale_identifiers():
        for code, name in localedata.load(locale, False).get("territories", {}).items():
            names[code][name].add(locale.partition("_")[0])
        # Babel would keep 200 MB, and would later take these partial locales for whole ones.
        localedata.clear_caches()
    return names


def widely_used_languages(populations: Mapping[str, int]) -> set[str]:
    """Those that millions speak in the countries where they are official."""
    speakers: Counter[str] = Counter()
    for country, languages in get_global("territory_languages").items():
        for language, use in languages.items():
            if use["official_status"] in ("official", "de_facto_official"):
                people = populations.get(country, 0) * use["population_percent"] / 100
                speakers[language.partition("_")[0]] += round(people)
    return {language for language, people in speakers.items() if people >= MANY_SPEAKERS}
