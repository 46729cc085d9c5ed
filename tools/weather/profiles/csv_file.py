"""Finds the header and the rows in a CSV file of places, however a spreadsheet program saved it."""

import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, NamedTuple

from django.core.exceptions import ValidationError

from tools.weather.domain.names import key_of, tidy
from tools.weather.profiles.named_places import MAX_PLACES

MAX_ROWS_ABOVE_HEADER = 20
MAX_BYTES = 1_000_000
# Each column's headings, as `key_of` writes them. The first is chosen if a file has several.
HEADINGS = {
    "name": ("name", "sitename", "site", "placename", "locationname", "label"),
    "place": ("place", "city", "town", "location", "towncity", "citytown", "suburb", "locality"),
    "latitude": ("latitude", "lat"),
    "longitude": ("longitude", "lon", "lng", "long"),
    "group": ("group", "groupname", "groups"),
    "elevation_m": ("elevationm", "elevm", "altitudem", "elevationmetres", "elevationmeters"),
    # These say which place of that name is meant, so they cannot be ignored as others are.
    "county": ("county",),
    "state": ("state", "province", "stateprovince"),
    "region": ("region",),
    "postcode": ("postcode", "postalcode", "zip", "zipcode"),
    "country": ("country", "countrycode"),
}
_FALLBACK_HEADINGS = ("coordinates", "address")  # Read only if no other column gives the place.
_IGNORED_WORDS = re.compile(r"\b(gps|wgs ?84|decimal|deg|degrees|dd)\b", re.IGNORECASE)
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_SEPARATOR_LINE = re.compile(r'"?sep=([^\r\n"])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)


class Header(NamedTuple):
    delimiter: str
    columns: dict[str, int]  # The position of each column that we read.
    width: int
    unused: list[str]  # The other columns' headings.


def _text(file: IO[bytes]) -> str:
    data = file.read(MAX_BYTES + 1)
    if data.startswith(_WORKBOOK_SIGNATURES):
        raise ValidationError("That is a workbook, not a CSV file. Save it as “CSV UTF-8”.")
    if len(data) > MAX_BYTES:
        raise ValidationError(
            f"The file is over {MAX_BYTES // 10**6} MB. Give at most {MAX_PLACES} rows, and delete "
            "the columns that are not needed."
        )
    try:
        return data.decode(json.detect_encoding(data))  # UTF-8 or UTF-16, with or without a BOM.
    except UnicodeDecodeError as error:
        line = len(data[: error.start + 1].splitlines())
        raise ValidationError(
            f"The file is not UTF-8 text, so a letter in line {line} could be misread. "
            "Save it as “CSV UTF-8”."
        ) from None


def read(file: IO[bytes]) -> tuple[Header, dict[int, list[str]]]:
    """The header, and the rows under it that are not blank, by number."""
    text, delimiters = _text(file), ",;\t|"
    if declared := _SEPARATOR_LINE.match(text):  # A spreadsheet program shows no row for it.
        delimiters, text = declared[1], text[declared.end() :]
    number, header = _find_header(text, delimiters)
    records: dict[int, list[str]] = {}
    try:
        for cells in islice(_records(text, header.delimiter, strict=True), number, None):
            number += 1
            if any(map(str.strip, cells)):
                records[number] = cells
            if len(records) > MAX_PLACES:
                raise ValidationError(f"The file has more than {MAX_PLACES} rows of places.")
    except csv.Error:
        raise ValidationError(
            f"Row {number + 1}: A quotation mark is not closed, or there is text after it."
        ) from None
    if not records:
        raise ValidationError("The file has no rows under its header.")
    return header, records


def _records(text: str, delimiter: str, *, strict: bool = False) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _find_header(text: str, delimiters: str) -> tuple[int, Header]:
    """The first row that has the needed headings, with any of the delimiters, and its number."""
    first_row: list[str] = []
    lacks = "the columns name, and place or both latitude and longitude"
    for delimiter in delimiters:
        with suppress(csv.Error):
            top = islice(_records(text, delimiter), MAX_ROWS_ABOVE_HEADER + 1)
            for number, cells in enumerate(top, 1):
                keys = [key_of(_IGNORED_WORDS.sub("", cell.replace("_", " "))) for cell in cells]
                has = {name for name, known in HEADINGS.items() if not set(known).isdisjoint(keys)}
                has_a_place = {"place", "postcode"} & has or {"latitude", "longitude"} <= has
                last_resort = next((key for key in _FALLBACK_HEADINGS if key in keys), "")
                if "name" in has and (has_a_place or last_resort):
                    if not has_a_place:
                        keys[keys.index(last_resort)] = "place"
                    return number, _header(delimiter, cells, keys, number)
                if has_a_place:
                    lacks = "a column called name, for what callers will say"
                elif "name" in has:
                    lacks = "a column called place, or both latitude and longitude"
                first_row = first_row or [cell for cell in cells if cell.strip()]
    found = f"It begins with {quoted(', '.join(first_row))}." if first_row else "It is empty."
    raise ValidationError(f"The file needs a header row with {lacks}. {found}")


def _header(delimiter: str, cells: list[str], keys: list[str], number: int) -> Header:
    columns = {}
    for name, known in HEADINGS.items():
        found = [at for at, key in enumerate(keys) if key == known[0]]
        found = found or [at for at, key in enumerate(keys) if key in known]
        if len(found) > 1:
            raise ValidationError(
                f"Row {number}: Columns {found[0] + 1} and {found[1] + 1} could both be the "
                f"{name}. Call only one of them {name}."
            )
        if found:
            columns[name] = found[0]
    if "elevation_m" not in columns and any(key.startswith(("elev", "altitude")) for key in keys):
        raise ValidationError(
            f"Row {number}: The elevation may not be in metres. Give metres, and call the column "
            "elevation_m."
        )
    headed = [at for at, cell in enumerate(cells) if key_of(cell)]
    unused = [tidy(cells[at])[:60] for at in headed if at not in columns.values()]
    return Header(delimiter, columns, headed[-1] + 1, unused)


def quoted(text: str) -> str:
    text = tidy(text[:200])
    return f"“{text[:60]}…”" if len(text) > 60 else f"“{text}”"
