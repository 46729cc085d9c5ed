"""Makes the gazetteer's rows for countries, regions and counties, with all their names."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from babel import localedata
from babel.core import get_global

from data import regions
from tools.weather.domain.names import area_words, key_of, without_compass
from tools.weather.gazetteer.records import Level, NameType, Subdivision

Row = dict[str, Any]
TownsByArea = dict[str | int, list[Row]]

MANY_SPEAKERS = 4_000_000
OBSCURE, KNOWN = 3, 15  # Degrees of a city's fame.


def area_rows(countries: dict[str, Row], cities: list[Row], towns: list[Row]) -> list[Row]:
    """`towns` includes the cities. Each row also has "keys": the type of each of its names."""
    cities_in, towns_in = _by_area(cities), _by_area(towns)
    subdivisions = regions.subdivisions()
    by_code = {each.geonames_code: _region(each) for each in subdivisions if each.is_region}
    rows = [
        *_countries(countries, cities_in, towns_in),
        *(
            row | _people(_seat_first(cities_in[row["id"]]) or towns_in[row["id"]])
            for row in by_code.values()
        ),
        *_counties([each for each in subdivisions if not each.is_region], by_code, towns_in),
    ]
    by_iso_code = {row["iso_code"]: row for row in rows}
    for name, iso_codes in regions.wider_counties().items():
        for iso_code in iso_codes:
            by_iso_code[iso_code]["keys"].setdefault(key_of(name), NameType.WIDER)
    return [row | {"country": countries[row["country_code"]]["name"]} for row in rows]


def _seat_first(cities: list[Row]) -> list[Row]:
    """The largest stands for a region, unless it is obscure and one of half its size is known.

    GeoNames lists some rural districts and suburbs as cities, with all of their people.
    """
    if not cities or cities[0]["fame"] > OBSCURE:
        return cities
    least = cities[0]["population"] / 2
    return sorted(cities, key=lambda city: city["fame"] < KNOWN or city["population"] < least)


def _countries(
    countries: dict[str, Row], cities_in: TownsByArea, towns_in: TownsByArea
) -> Iterator[Row]:
    english, translated = regions.country_names(), _translated_country_names()
    widely_used = _widely_used_languages(countries)
    for code, country in countries.items():
        keys: dict[str, NameType] = {}
        for name, languages in translated[code].items():
            for key in map(key_of, {name, name.replace("&", "and")}):
                if keys.get(key) != NameType.FOREIGN:
                    keys[key] = NameType.FOREIGN if languages & widely_used else NameType.RARE
        iso = english.get(code)
        aliases = [iso.iso_name, iso.official_name, iso.common_name, *iso.aliases] if iso else []
        capital = key_of(country["capital"])
        capital_first = sorted(cities_in[code], key=lambda city: city["key"] != capital)
        yield _people(capital_first or towns_in[code]) | {
            "id": country["geonameid"],
            "level": Level.COUNTRY,
            "name": country["name"],
            "iso_code": code,
            "country_code": code,
            "region_id": 0,
            "region_keys": "",
            "keys": keys | _keys(country["name"], aliases, [code, country["iso3"]]),
        }


def _translated_country_names() -> dict[str, dict[str, set[str]]]:
    """From Unicode CLDR, by a country's code: each of its names, and the languages that use it."""
    names: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for locale in localedata.locale_identifiers():
        for code, name in localedata.load(locale, False).get("territories", {}).items():
            names[code][name].add(locale.partition("_")[0])
        # Babel would keep 200 MB, and would later take these partial locales for whole ones.
        localedata.clear_caches()
    return names


def _widely_used_languages(countries: dict[str, Row]) -> set[str]:
    """The languages that millions speak in the countries where they are official."""
    speakers: Counter[str] = Counter()
    for code, languages in get_global("territory_languages").items():
        population = countries.get(code, {}).get("population", 0)
        for language, use in languages.items():
            if use["official_status"] in ("official", "de_facto_official"):
                people = population * use["population_percent"] / 100
                speakers[language.partition("_")[0]] += round(people)
    return {language for language, people in speakers.items() if people >= MANY_SPEAKERS}


def _region(region: Subdivision) -> Row:
    abbreviation = region.iso_code.partition("-")[2]
    codes = [abbreviation] if abbreviation.isalpha() else []
    keys = _keys(region.short_name, [region.name, *region.aliases], codes)
    return {
        "id": region.geonames_id,
        "level": Level.REGION,
        "name": region.short_name,
        "iso_code": region.iso_code,
        "country_code": region.country_code,
        "region_id": region.geonames_id,
        "region_keys": " ".join(key for key in keys if key and key.isascii()),
        "keys": keys,
    }


def _counties(
    counties: list[Subdivision], region_rows: dict[str, Row], towns_in: TownsByArea
) -> Iterator[Row]:
    parts: dict[tuple[str, int], list[Row]] = defaultdict(list)
    listed = set()
    for county in counties:
        region = region_rows.get(county.geonames_code.rpartition(".")[0], {})
        names = [county.short_name, county.name, *county.aliases]
        bare = {" ".join(area_words(name)) for name in names}
        row: Row = _people(towns_in[county.geonames_id]) | {
            "id": county.geonames_id,
            "level": Level.COUNTY,
            "name": county.short_name,
            "iso_code": county.iso_code,
            "country_code": county.country_code,
            "region_id": region.get("id", 0),
            "region_keys": region.get("region_keys", ""),
            "keys": _keys(county.short_name, [*names, *bare], []),
        }
        yield row
        listed |= {(name, row["region_id"]) for name in bare}
        for whole in {" ".join(without_compass(name.split())) for name in bare} - bare:
            if county.iso_code:
                parts[whole, row["region_id"]].append(row)

    # East and West Sussex make Sussex, and West Berkshire implies Berkshire. Neither is listed.
    for number, ((whole, region_id), rows) in enumerate(sorted(parts.items()), 1):
        if len(rows) > 1 or (whole.endswith("shire") and (whole, region_id) not in listed):
            towns = _largest_first(town for row in rows for town in towns_in[row["id"]])
            named = {"name": whole.title(), "iso_code": "", "keys": _keys(whole, [], [])}
            yield rows[0] | _people(towns) | named | {"id": -number}


def _keys(name: str, aliases: list[str], codes: list[str]) -> dict[str, NameType]:
    keys = {key_of(name): NameType.OWN}
    for alias in aliases:
        keys.setdefault(key_of(alias), NameType.ALIAS)
    return keys | {key_of(code): NameType.CODE for code in codes}


def _people(towns: list[Row]) -> Row:
    """An area's population, and the first of its towns as its seat."""
    return {
        "population": sum(town["population"] for town in towns),
        "seat_id": towns[0]["id"] if towns else None,
    }


def _by_area(towns: list[Row]) -> TownsByArea:
    """The towns under their country's code, and under their region's and their county's id."""
    inside = defaultdict(list)
    for town in _largest_first(towns):
        for field in ("country_code", "region_id", "county_id"):
            inside[town[field]].append(town)
    return inside


def _largest_first(towns: Iterable[Row]) -> list[Row]:
    return sorted(towns, key=lambda town: -town["population"])
