"""Reads this folder's regions, counties and countries. `bin/export-regions` writes most of them."""

import csv
import gzip
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from tools.weather.gazetteer.records import Subdivision

FOLDER = Path(__file__).parent


class CountryNames(NamedTuple):
    iso_name: str
    official_name: str  # This and the common name are empty where ISO gives none.
    common_name: str
    aliases: list[str]


def subdivisions() -> list[Subdivision]:
    """Every region, and the counties that have an ISO code or a town of 5,000 people or more."""
    return [Subdivision(*row) for row in _rows("subdivisions")]


def country_names() -> dict[str, CountryNames]:
    """By two-letter code. Countries that no longer exist are left out."""
    return {code: CountryNames(*names) for code, *names in _rows("countries")}


def town_counties() -> dict[int, Subdivision]:
    """The county of each town of 5,000 people or more, by the town's GeoNames id.

    A town is left out if GeoNames gives it none, as with New York City, which spans five.
    """
    by_id = {each.geonames_id: each for each in subdivisions()}
    return {town_id: by_id[county_id] for town_id, county_id in _rows("town_counties")}


def wider_counties() -> dict[str, list[str]]:
    """Model-written: the ceremonial and former counties of British addresses, as Merseyside.

    Each has the ISO codes of those of its parts that GeoNames lists as counties of their own.
    """
    lines = (FOLDER / "wider_counties.csv").read_text(encoding="utf-8").splitlines()
    return {row["name"]: row["iso_codes"].split() for row in csv.DictReader(lines)}


def _rows(name: str) -> Any:
    return orjson.loads(gzip.decompress((FOLDER / f"{name}.json.gz").read_bytes()))
