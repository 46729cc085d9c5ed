"""Reads the values of preferences from text: as typed, as a client hints, or as the server's."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from django.core.exceptions import ImproperlyConfigured, ValidationError

from tools.weather import gazetteer
from tools.weather.answers.detail import DETAILS
from tools.weather.domain.location import Location, point_at
from tools.weather.domain.names import tidy
from tools.weather.domain.units import SPELLINGS, WIND_SPELLINGS
from tools.weather.gazetteer.records import NameType
from weathermcp.family import text_setting

NAMES = ("home", "units", "wind_unit", "country", "language", "detail")
HINTS = _LOCATION, _LOCALE = "openai/userLocation", "openai/locale"  # Keys of a request's `_meta`.
MAX_LANGUAGE = 35
MAX_TEXT = 200

SETTINGS = {name: text_setting(f"DEFAULT_{name.upper()}") for name in NAMES}


class Defaults(NamedTuple):
    """The preferences of a client or of the server. Their home is a text, still to be looked up."""

    home: str = ""
    units: str = ""
    wind_unit: str = ""
    country: str = ""
    language: str = ""
    detail: str = ""
    point: Location | None = None  # A client may give its coordinates, with or without a town.


def units_of(text: str) -> str:
    if (units := SPELLINGS.get(text.lower())) is None:
        raise ValueError("Give metric or imperial.")
    return units


def wind_unit_of(text: str) -> str:
    if (unit := WIND_SPELLINGS.get(text.lower())) is None:
        raise ValueError("Give km/h, mph, m/s or kn.")
    return unit


@lru_cache(512)
def country_of(text: str) -> str:
    """The ISO code of a country that is given by its code, or by its name in any language."""
    names = [name for name in gazetteer.areas_named(text) if name.area.is_country]
    if not names:
        raise ValueError("Give a country's name or its two-letter ISO code, such as GB.")
    return min(names, key=lambda name: name.type != NameType.CODE).area.country_code


def language_of(text: str) -> str:
    tag = text.strip().replace("_", "-")
    if len(tag) > MAX_LANGUAGE or not re.fullmatch("[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8})*", tag):
        raise ValueError("Give a BCP 47 tag, such as de or pt-BR.")
    return tag


def detail_of(text: str) -> str:
    if text.lower() not in DETAILS:
        raise ValueError("Give summary, normal or full.")
    return text.lower()


_PARSERS: dict[str, Callable[[str], str]] = {
    "units": units_of,
    "wind_unit": wind_unit_of,
    "country": country_of,
    "language": language_of,
    "detail": detail_of,
}


def parse(texts: Mapping[str, str]) -> dict[str, str]:
    """Give each preference but the home its stored form. An empty text stays empty."""
    parsed, problems = {}, {}
    for name, parser in _PARSERS.items():
        if name in texts:
            text = tidy(texts[name])
            try:
                parsed[name] = text and parser(text)
            except ValueError as error:
                problems[name] = str(error)
    if problems:
        raise ValidationError(problems)
    return parsed


def of_server() -> Defaults:
    return _of_settings(*[setting.value for setting in SETTINGS.values()])


@lru_cache(1)
def _of_settings(*texts: str) -> Defaults:
    by_name = dict(zip(NAMES, texts, strict=True))
    try:
        return Defaults(tidy(by_name["home"]), point=None, **parse(by_name))
    except ValidationError as error:
        name, (problem, *_) = next(iter(error.message_dict.items()))
        raise ImproperlyConfigured(f"{SETTINGS[name].name} is not valid. {problem}") from None


def of_client(meta: Mapping[str, Any]) -> Defaults:
    """Read the hints in a request's `_meta`. The model cannot mend a bad one, so it is ignored."""
    where = meta.get(_LOCATION)
    where = where if isinstance(where, dict) else {}
    city, region = _text(where.get("city")), _text(where.get("region"))
    country = language = ""
    point = None
    with suppress(ValueError):
        country = country_of(text) if (text := _text(where.get("country"))) else ""
    with suppress(ValueError):
        language = language_of(_text(meta.get(_LOCALE)))
    with suppress(ValueError):
        latitude, longitude = (float(str(where.get(name))) for name in ("latitude", "longitude"))
        if abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude):
            point = point_at(latitude, longitude)
    home = f"{city}, {region}" if city and region else city
    return Defaults(home, country=country, language=language, point=point)


def _text(value: object) -> str:
    return tidy(value) if isinstance(value, str) and len(value) <= MAX_TEXT else ""
