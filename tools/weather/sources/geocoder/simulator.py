"""A stand-in for Open-Meteo's geocoder, which searches the places in the gazetteer.

They are the GeoNames towns of 5,000 people or more, the airports with an IATA code, and the
model-written peaks, islands, parks and resorts of data/demo_places.csv.

Like the real one it matches prefixes, folds only case and accents, ranks by population, and knows
no typos, states or counties. The real one searches main names and those of one language. Our data
does not say which language a name is in, so here English has none, and any other language has all
that are in its script.
"""

import sqlite3
import unicodedata
from typing import Any

import orjson

from tools.weather.gazetteer import demo_key, demo_spelling
from tools.weather.gazetteer.file import select
from tools.weather.sources.open_meteo.simulator import error
from weathermcp.family.simulation import Incoming, Response

Json = dict[str, Any]

# By how Unicode's name for a letter begins. Any other language is written in Latin letters.
SCRIPTS = {
    **dict.fromkeys(("ru", "uk", "bg", "sr"), ("CYRILLIC",)),
    **dict.fromkeys(("ar", "fa", "ur"), ("ARABIC",)),
    "ja": ("CJK", "HIRAGANA", "KATAKANA"),
    "zh": ("CJK",),
    "ko": ("HANGUL",),
    "el": ("GREEK",),
    "he": ("HEBREW",),
    "th": ("THAI",),
    "hi": ("DEVANAGARI",),
    "en": (),
}

# The geocoder's name for each field, and the gazetteer's.
_COLUMNS = {
    **{name: name for name in ("id", "name", "latitude", "longitude", "elevation", "timezone")},
    **{name: name for name in ("population", "country", "country_code")},
    "feature_code": "feature",
    "admin1": "region",
    "admin1_id": "region_id",
    "admin2": "county",
}
_SEARCH = """
    SELECT place.*, demo_name.name AS matched, translation
    FROM demo_name JOIN place USING (position)
    WHERE demo_name.name BETWEEN ? AND ? AND (? OR translation IS NULL)
    ORDER BY population DESC, id, demo_name.name
"""


def respond(call: Incoming) -> Response:
    if call.path == "/get":
        rows = select("SELECT * FROM place WHERE id = ?", call.query["id"])
        return (
            Response(_result(rows[0], rows[0]["name"])) if rows else error("Location ID not found.")
        )

    scripts = SCRIPTS.get(call.query.get("language", "en"), ("LATIN",))
    name, qualifier, *_ = map(demo_key, f"{call.query.get('name', '')},".split(","))
    # One character finds nothing, two must match a whole name, and more match a prefix.
    last = {0: "", 1: "", 2: name}.get(len(name), name + "\U0010ffff")
    matches: dict[int, tuple[sqlite3.Row, str]] = {}
    for row in select(_SEARCH, name or "?", last, bool(scripts)):
        if qualifier and qualifier not in _areas(row):
            continue
        translation = row["translation"] or demo_spelling(row["matched"])
        if row["translation"] is None:
            matches[row["id"]] = row, row["name"]
        elif unicodedata.name(translation[0], "").startswith(scripts):
            matches.setdefault(row["id"], (row, translation))
    hits = [_result(*match) for match in list(matches.values())[: int(call.query.get("count", 10))]]
    return Response(({"results": hits} if hits else {}) | {"generationtime_ms": 0.5})


def _result(row: sqlite3.Row, name: str) -> Json:
    """Like the real geocoder, this leaves out every empty or zero value."""
    fields = {field: row[column] for field, column in _COLUMNS.items()}
    fields["name"] = name
    fields["postcodes"] = orjson.loads(row["postcodes"] or "[]")
    return {field: value for field, value in fields.items() if value}


def _areas(row: sqlite3.Row) -> list[str]:
    return [demo_key(row[column]) for column in ("country", "country_code", "region")]
