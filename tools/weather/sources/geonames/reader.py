"""Reads the files that `bin/export-regions` makes.

Nothing is cached: the callers copy what they need into a database, and the memory is freed.
"""

import gzip
import hashlib
from pathlib import Path
from typing import Any, NamedTuple

import orjson

FOLDER = Path(__file__).parent


class Subdivision(NamedTuple):
    """A region (GeoNames' first level below a country) or a county (its second)."""

    geonames_id: int
    geonames_code: str  # "US.FL" is a region, and "US.FL.011" a county in it.
    iso_code: str  # Such as "US-FL". It is empty for most counties and some regions.
    name: str
    aliases: list[str]

    @property
    def country_code(self) -> str:
        return self.geonames_code.partition(".")[0]

    @property
    def is_region(self) -> bool:
        return self.geonames_code.count(".") == 1

    @property
    def short_name(self) -> str:
        """ISO writes "Madrid, Comunidad de"."""
        return self.name.partition(",")[0]


class CountryNames(NamedTuple):
    iso_name: str
    official_name: str  # This and the common name are empty where ISO gives none.
    common_name: str
    aliases: list[str]


def edition() -> str:
    """A short text that changes whenever one of the files does."""
    digest = hashlib.sha256()
    for path in sorted(FOLDER.glob("*.json.gz")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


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


def _rows(name: str) -> Any:
    return orjson.loads(gzip.decompress((FOLDER / f"{name}.json.gz").read_bytes()))
