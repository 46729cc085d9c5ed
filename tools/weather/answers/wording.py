"""Small pieces of English, and text tables."""

from collections.abc import Mapping, Sequence
from datetime import date

from pydantic import BaseModel


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def day(when: date, *, with_year: bool = False) -> str:
    return f"{when:%A} {when.day} {when:%B}" + (f" {when.year}" if with_year else "")


def days(first: date, last: date, *, with_year: bool = False) -> str:
    ends = dict.fromkeys((first, last))
    return " to ".join(day(each, with_year=with_year) for each in ends)


def duration(seconds: float) -> str:
    for unit, length, least in (("hour", 3600, 7200), ("minute", 60, 60)):
        if seconds >= least:
            return counted(round(seconds / length), unit)
    return counted(round(seconds), "second")


def counted(number: float, noun: str) -> str:
    return f"{number:g} {noun}{'' if number == 1 else 's'}"


def table(rows: Sequence[Mapping[str, object] | BaseModel], headings: Mapping[str, str]) -> str:
    """A Markdown table of the fields that `headings` names, less those that no row has."""
    cells = [dict(row) for row in rows]
    names = [name for name in headings if any(row.get(name) is not None for row in cells)]
    lines = [[headings[name] for name in names], ["-"] * len(names)]
    lines += [[_cell(row.get(name)) for name in names] for row in cells]
    return "\n".join(map("|".join, lines)) if cells else ""


def _cell(value: object) -> str:
    return "" if value is None else "yes" if value is True else str(value)
