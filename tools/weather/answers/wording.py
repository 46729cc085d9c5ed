"""Small pieces of English, and text tables."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import cache, lru_cache
from itertools import repeat

from pydantic import BaseModel

from tools.weather.domain.clock import HOUR
from tools.weather.domain.conditions import Prevailing

# Open-Meteo has used the code for light hail for any strong storm.
_CONDITIONS = {"thunderstorm_with_light_hail": "Strong thunderstorm that may bring hail"}


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


@lru_cache(256)
def day(when: date, *, with_year: bool = False) -> str:
    return f"{when:%A} {when.day} {when:%B}" + (f" {when.year}" if with_year else "")


def days(first: date, last: date, *, with_year: bool = False) -> str:
    ends = dict.fromkeys((first, last))
    return " to ".join(day(each, with_year=with_year) for each in ends)


def listed(items: Sequence[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def as_sentence(phrases: Iterable[str]) -> str:
    text = "; ".join(filter(None, phrases))
    return text and f"{text[0].upper()}{text[1:]}."


@cache
def condition(code: str | None) -> str | None:
    return code and _CONDITIONS.get(code, code.replace("_", " ").capitalize())


def prevailing(found: Prevailing | None) -> str | None:
    if found is None or found.brief is None:
        return found and condition(found.main)
    length = "an hour" if found.brief_seconds == HOUR else f"{found.brief_seconds / HOUR:g} hours"
    return f"{condition(found.main)}, with {str(condition(found.brief)).lower()} for {length}"


def duration(seconds: float) -> str:
    for unit, length, least in (("hour", 3600, 7200), ("minute", 60, 60)):
        if seconds >= least:
            return counted(round(seconds / length), unit)
    return counted(round(seconds), "second")


def counted(number: float, noun: str) -> str:
    return f"{number:g} {noun}{'' if number == 1 else 's'}"


def table(
    rows: Sequence[BaseModel], headings: Mapping[str, str], **columns: Sequence[str | None]
) -> str:
    """A Markdown table of the fields that `headings` names, less those that no row has.

    A column of text that is given by name is shown in place of the rows' own values.
    """
    fields, shown = [vars(row) for row in rows], []
    for name, heading in headings.items():
        if name in columns:
            if any(columns[name]):
                shown.append([heading, "-", *[cell or "" for cell in columns[name]]])
            continue
        values = list(map(dict.get, fields, repeat(name)))
        if any(values) or values.count(None) < len(values):
            shown.append([heading, "-", *map(_cell, values)])
    return "\n".join(map("|".join, zip(*shown, strict=True)))


@lru_cache(4096, typed=True)  # Readings repeat, and writing a float is slow.
def _cell(value: object) -> str:
    return "" if value is None else "yes" if value is True else str(value)
