"""The outlines of MeteoAlarm's regions, for the warnings that give only a code or a name."""

import re
from collections import Counter
from collections.abc import Iterator
from importlib import resources
from typing import NamedTuple
from zipfile import ZipFile

import orjson

# Unlike functools.lru_cache, this one makes concurrent callers share a single load.
from cachetools.func import lru_cache

from tools.weather.domain.alerts import BORDER_KM, COAST_KM, OUTSIDE_KM
from tools.weather.domain.geometry import Point, Shape
from tools.weather.domain.names import area_words


class Outline(NamedTuple):
    name: str
    shape: Shape
    is_sea: bool


class Surroundings(NamedTuple):
    """The codes of the regions around a place."""

    land: frozenset[str]  # Empty if the outlines do not show where it is.
    sea: frozenset[str]  # The sea regions that contain it, if it is at sea or on a small island.
    coast: frozenset[str]  # The sea regions near it.


@lru_cache(None)
def of_country(country_code: str) -> dict[str, Outline]:
    """A country's outlines, by MeteoAlarm's code for the region (EMMA_ID)."""
    return dict(_read(("IE", "EI") if country_code == "IE" else (country_code,)))


def country_at_sea(point: Point) -> str:
    """The code of the country whose sea regions contain a point, or ""."""
    return next((code for code, shape in _seas() if shape.contains(point)), "")


def codes_named(country_code: str, name: str) -> tuple[str, ...]:
    """The codes of the regions with that name. "Sofia" also matches "Sofia (city)"."""
    codes, key = _codes_by_name(country_code), _key(name)
    return tuple(codes[each] for each in (key, f"{key}city") if each in codes)


@lru_cache(2048)
def around(country_code: str, point: Point, *, is_ashore: bool) -> Surroundings:
    """The regions at and near a point. `is_ashore` says that the point is known to be on land."""
    land: dict[str, float] = {}
    sea: dict[str, float] = {}
    for code, outline in of_country(country_code).items():
        reach = COAST_KM if outline.is_sea else OUTSIDE_KM
        if (km := outline.shape.km_from(point, up_to=reach)) <= reach:
            (sea if outline.is_sea else land)[code] = km
    nearest = min(land.values(), default=0)
    is_at_sea = not land or (nearest > 0 and not is_ashore)
    return Surroundings(
        land=frozenset(code for code in land if land[code] <= nearest + BORDER_KM),
        sea=frozenset(code for code in sea if is_at_sea and sea[code] == 0),
        coast=frozenset(sea),
    )


@lru_cache(None)
def _seas() -> list[tuple[str, Shape]]:
    return [(code[:2].replace("EI", "IE"), each.shape) for code, each in _read("") if each.is_sea]


def _read(prefix: str | tuple[str, ...]) -> Iterator[tuple[str, Outline]]:
    with resources.files(__package__).joinpath("outlines.zip").open("rb") as file:
        archive = ZipFile(file)
        for member in (name for name in archive.namelist() if name.startswith(prefix)):
            for code, region in orjson.loads(archive.read(member)).items():
                yield code, Outline(region["name"], Shape(region["rings"]), _is_sea(code))


@lru_cache(None)
def _codes_by_name(country_code: str) -> dict[str, str]:
    """Map each name's key to its region's code, leaving out names that two regions share."""
    keys = {code: _key(outline.name) for code, outline in of_country(country_code).items()}
    counts = Counter(keys.values())
    return {key: code for code, key in keys.items() if key and counts[key] == 1}


def _key(name: str) -> str:
    return "".join(area_words(name))


def _is_sea(code: str) -> bool:
    return re.fullmatch("..8[0-9]{2}", code) is not None and not code.startswith("AT")
