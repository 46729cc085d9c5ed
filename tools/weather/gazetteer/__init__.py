"""Queries on the gazetteer, our own list of towns, areas and airports. None calls an upstream.

The list is one read-only SQLite file. `bin/build-gazetteer` makes it, with the schema in
data/gazetteer.sql, and NOTICE gives its sources and their licences. A "city" is a town of 15,000
people or more, and a "key" is a name as `key_of` folds it.
"""

import re
import sqlite3
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache

import orjson
from rapidfuzz import process
from rapidfuzz.distance import OSA

from tools.weather.domain.location import Location
from tools.weather.domain.names import (
    area_words,
    could_be_mistaken,
    key_of,
    tidy,
    without_stray_marks,
)
from tools.weather.gazetteer.file import select
from tools.weather.gazetteer.records import Airport, Area, AreaName, Level, NameType, Subdivision

MAX_COMPLETIONS = 20
TWO_TYPOS_FROM_LENGTH = 7

_CITY_FIELDS = (
    *("name", "region", "region_id", "county", "country", "country_code"),
    *("latitude", "longitude", "timezone", "population", "is_district"),
)
_ACCENT = re.compile("[\u0300-\u036f]+")


def demo_key(name: str) -> str:
    """The key in the `demo_name` table. Like the real geocoder, it folds only case and accents."""
    return _ACCENT.sub("", unicodedata.normalize("NFD", name)).casefold().strip()


def demo_spelling(key: str) -> str:
    """How most names with this demo key are written. The file spells out only the others."""
    return unicodedata.normalize("NFC", key).title()


# Cities


def city(geonames_id: int) -> Location | None:
    return next(iter(_locations("SELECT * FROM city WHERE id = ?", geonames_id)), None)


def cities_named(key: str) -> list[Location]:
    """The cities that go by this name, in any language."""
    return _locations(
        "SELECT city.* FROM city_name JOIN city USING (position) WHERE city_name.key = ?"
        " ORDER BY position",
        key,
    )


def cities_with_first_word(word: str) -> list[Location]:
    """The five largest cities whose name has this word first, and more words after it."""
    return _locations(
        "SELECT * FROM city WHERE substr(name, 1, ?) = ? COLLATE NOCASE"
        " ORDER BY population DESC, id LIMIT 5",
        len(word) + 1,
        f"{word} ",
    )


def cities_beginning(prefix: str, count: int) -> list[Location]:
    """The largest cities whose own name's key begins so, without districts."""
    return _locations(
        "SELECT * FROM city WHERE key BETWEEN ? AND ? AND NOT is_district"
        " ORDER BY population DESC, id LIMIT ?",
        *(prefix, f"{prefix}\U0010ffff", count),
    )


def fame_of(places: Iterable[Location]) -> dict[str, int]:
    """How many names each place has in all languages, by its id. Only cities have any."""
    ids = (place.id.partition(":") for place in places)
    rows = select(
        "SELECT id, fame FROM city WHERE id IN (SELECT value FROM json_each(?))",
        _json(int(number) for source, _, number in ids if source == "geonames"),
    )
    return {f"geonames:{number}": fame for number, fame in rows}


def cities_spelt_like(key: str, *, most_typos: int = 2) -> list[Location]:
    """The cities with a name that is a typo or two away: the closest first, then the largest."""
    if len(key) < 3:
        return []
    # One typo leaves the first letter or the last alone, and changes the length by one at most.
    # The keys come as one row, because a thread gives up the interpreter for each row it reads.
    ((nearby,),) = select(
        "SELECT json_group_array(DISTINCT key) FROM city_name"
        " WHERE typo_length > 0 AND typo_length BETWEEN ? AND ?"
        " AND (substr(key, 1, 1) = ? OR substr(key, -1) = ?)",
        *(len(key) - 1, len(key) + 1, key[0], key[-1]),
    )
    close = process.extract(
        key,
        orjson.loads(nearby),
        scorer=OSA.distance,
        score_cutoff=min(most_typos, 1 + (len(key) >= TWO_TYPOS_FROM_LENGTH)),
        limit=50,
    )
    typos = {name: distance for name, distance, _ in close}
    rows = select(
        "SELECT city_name.key AS matched, city.* FROM city_name JOIN city USING (position)"
        " WHERE matched IN (SELECT value FROM json_each(?)) AND +typo_length > 0"
        " ORDER BY matched, position",
        _json(typos),
    )

    def rank(row: sqlite3.Row) -> tuple[float, float]:
        is_main_name = row["matched"] == row["key"]
        return typos[row["matched"]], -row["population"] / (1 if is_main_name else 20)

    def is_plausible(row: sqlite3.Row) -> bool:
        return sorted(key) == sorted(row["matched"]) or could_be_mistaken(key, row["key"])

    return list(dict.fromkeys(map(_location, sorted(filter(is_plausible, rows), key=rank))))


def complete(typed: str) -> list[str]:
    """City names that begin with the text, each in a form that leads back to that city."""
    names: list[str] = []
    for each in cities_beginning(key_of(tidy(typed[:200])), MAX_COMPLETIONS):
        names.append(each.label if each.name in names else each.name)
    return names


def largest_cities(count: int) -> list[Location]:
    return _locations("SELECT * FROM city ORDER BY population DESC, id LIMIT ?", count)


def towns_in_the_zones_of(country_code: str) -> list[sqlite3.Row]:
    """The towns of a country, and those abroad that share one of its time zones."""
    return select(
        "SELECT latitude, longitude, country_code, region_id, county FROM place"
        " WHERE timezone IN (SELECT timezone FROM place WHERE country_code = ?)"
        " AND feature LIKE 'PPL%'",
        country_code,
    )


# Countries, regions and counties


def areas_named(name: str) -> list[AreaName]:
    """The areas with exactly that name, or else with the name less its kind: "Co. Wicklow"."""
    key, bare = key_of(name), "".join(area_words(name))
    rows = select(
        "SELECT key, type, area.* FROM area_name JOIN area USING (position) WHERE key IN (?, ?)"
        " ORDER BY position",
        key,
        bare,
    )
    rows = [row for row in rows if row["key"] == key] or [
        row for row in rows if row["level"] != Level.COUNTRY and row["type"] != NameType.CODE
    ]
    return [
        AreaName(row["key"], NameType(row["type"]), area)
        for row, area in zip(rows, _areas(rows), strict=True)
    ]


def countries() -> list[Area]:
    return _areas(select("SELECT * FROM area WHERE level = ?", Level.COUNTRY))


def subdivisions(country_code: str = "") -> list[Subdivision]:
    """Every region, and the counties that have an ISO code or a town of 5,000 people or more."""
    rows = select(
        "SELECT id, geonames_code, iso_code, name, aliases FROM subdivision "
        "WHERE geonames_code LIKE ?",
        f"{country_code}%",
    )
    return [Subdivision._make([*row[:-1], orjson.loads(row["aliases"])]) for row in rows]


def with_country(place: Location) -> Location:
    """Fill in the country's name, which the geocoder leaves out for a dependent territory."""
    if place.country or not place.country_code:
        return place
    return place.model_copy(update={"country": country_name(place.country_code)})


def country_name(code: str) -> str:
    return _country_names().get(code, "")


def in_english(places: Sequence[Location]) -> list[Location]:
    """Replace the geocoder's translated names with the gazetteer's, wherever it has them."""
    ids = _json(int(place.id.removeprefix("geonames:")) for place in places)
    known = _locations("SELECT * FROM city WHERE id IN (SELECT value FROM json_each(?))", ids)
    cities = {each.id: each for each in known}
    rows = select(
        "SELECT id, name FROM area WHERE id IN (SELECT value FROM json_each(?))",
        _json(place.region_id for place in places),
    )
    regions = {row["id"]: row["name"] for row in rows}
    english = []
    for place in places:
        names = {
            "country": _country_names().get(place.country_code, place.country),
            "region": regions.get(place.region_id, place.region),
        }
        if ours := cities.get(place.id):
            names |= {"name": ours.name, "county": ours.county}
        english.append(place.model_copy(update=names))
    return english


@cache
def _country_names() -> dict[str, str]:
    rows = select("SELECT country_code, name FROM area WHERE level = ?", Level.COUNTRY)
    return {row["country_code"]: row["name"] for row in rows}


# Airports


def airport(code: str) -> Location | None:
    """The airport with this ICAO, national or IATA code."""
    found = _airports(
        "SELECT * FROM airport WHERE code = ? OR iata = ? ORDER BY code", *[code.upper()] * 2
    )
    return found[0].location if found else None


def airports_with_code(code: str) -> list[Airport]:
    """The airports that have this code as their own or as their city's."""
    return _airports("SELECT * FROM airport WHERE code = ? OR iata = ? OR metro = ?", *[code] * 3)


def airports_named(key: str) -> list[Airport]:
    """The airports that have this key, with or without their city's name."""
    return _airports("SELECT * FROM airport WHERE key = ? OR short_key = ?", key, key)


def airports_with_words(words: Sequence[str], *, least_size: int, limit: int) -> list[Airport]:
    """The largest airports that have every word in their name, city or IATA code."""
    has_words = " AND instr(words, ?)" * len(words)
    return _airports(
        f"SELECT * FROM airport WHERE size >= ?{has_words} ORDER BY size DESC, code LIMIT ?",  # noqa: S608
        *(least_size, *(f" {word} " for word in words), limit),
    )


def airports_within(south: float, west: float, north: float, east: float) -> list[Airport]:
    query = "SELECT * FROM airport WHERE latitude BETWEEN ? AND ? AND longitude BETWEEN ? AND ?"
    return _airports(query, south, north, west, east)


# From rows to records


def _locations(sql: str, *params: object) -> list[Location]:
    return [_location(row) for row in select(sql, *params)]


def _location(row: sqlite3.Row) -> Location:
    return Location(id=f"geonames:{row['id']}", **{field: row[field] for field in _CITY_FIELDS})


def _areas(rows: Sequence[sqlite3.Row]) -> list[Area]:
    if not rows:
        return []
    towns = select(
        "SELECT * FROM place WHERE id IN (SELECT value FROM json_each(?))",
        _json(row["seat_id"] for row in rows),
    )
    seats = {town["id"]: _location(town) for town in towns}
    return [
        Area(
            **{each: row[each] for each in Area._fields if each not in ("name", "level", "seat")},
            name=without_stray_marks(row["name"]),
            level=Level(row["level"]),
            seat=seats.get(row["seat_id"]),
        )
        for row in rows
    ]


def _airports(sql: str, *params: object) -> list[Airport]:
    return [Airport._make(row[field] for field in Airport._fields) for row in select(sql, *params)]


def _json(values: Iterable[object]) -> str:
    """A list as one parameter, for `json_each`."""
    return orjson.dumps(list(values)).decode()
