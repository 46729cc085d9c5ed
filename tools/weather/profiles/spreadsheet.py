"""Turns the rows of a spreadsheet into named places. `csv_file` reads the file itself.

    rows, unused_columns = spreadsheet.read(owner, file)
    named_places.save(owner, [row.place for row in rows])

A cell that could mean two things is refused, since a saved place is trusted from then on.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import IO, NamedTuple

from django.core.exceptions import ValidationError

from tools.weather import gazetteer
from tools.weather.answers import wording
from tools.weather.domain.location import Location, country_code_of, parse_coordinates, point_at
from tools.weather.domain.names import tidy
from tools.weather.domain.problems import Problem
from tools.weather.profiles import csv_file, named_places, profile, saved, values
from tools.weather.profiles.csv_file import HEADINGS, Header, quoted
from tools.weather.profiles.named_places import Found
from tools.weather.profiles.profile import Profile
from tools.weather.profiles.saved import SavedPlace, fold
from weathermcp.family.storage import Owner

SAME_PLACE_KM = 50  # A row that has both a place and a point must have them this near.

EXAMPLE = """\
name,place,latitude,longitude,group,elevation_m
Head office,"Leeds, England",,,Offices,
Site 4,,54.4542,-3.2116,Sites,978
"""

_AREAS = ("county", "state", "region")
_NO_VALUE = {"-", "N/A", "n/a", "NA", "NULL", "null", "NaN"}
_FORMULA_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])|Err:\d+")
# What is left of a letter that a code page lacked, or of UTF-8 that was opened as Windows-1252.
_GARBLED = re.compile(r"\ufffd|\?\w|[ÂÃ][\xa1-\xbf]|â€")
_DEGREES = re.compile(
    r"([NSEW]?) ?([-+]?[0-9]{1,3}(?:[.,][0-9]+)?(?:E[-+][0-9]{1,2})?) ?°? ?([NSEW]?)"
)
_METRES = re.compile(r"([-+]?(?:[0-9][ '\u2019][0-9]{3}|[0-9]+)(?:[.,][0-9]+)?) ?m?")
_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9][.,][0-9]{3}")
_QUOTE_IT = "Put quotation marks around a value that has a comma in it."


class Row(NamedTuple):
    number: int  # As a spreadsheet program numbers it.
    asked: str  # The text that was searched for, or the coordinates.
    place: SavedPlace
    notes: str  # Sentences on how the place was chosen, and what else it could mean.
    replaces: SavedPlace | None
    is_doubtful: bool  # Whether a person should read the notes.


class Sheet(NamedTuple):
    rows: list[Row]
    unused_columns: list[str]


class _Entry(NamedTuple):
    """A row whose cells are valid, before any search."""

    name: str
    group: str
    elevation_m: float | None
    text: str
    point: Location | None
    unsplit: str  # The text with the next cell, if an unquoted comma may have parted them.
    region: str


def read(owner: Owner, file: IO[bytes], *, waits: int = 0) -> Sheet:
    """Find each row's place, and save nothing. It searches, so call it outside a transaction.

    A ValidationError has one message for each bad row. `waits` is how many minutes a long file may
    wait for the geocoder's quota, which a web request cannot afford to.
    """
    header, records = csv_file.read(file)
    before = saved.read(owner.pk).places
    faults: dict[int, str] = {}
    entries: dict[int, _Entry] = {}
    for number, cells in records.items():
        with _noting(faults, number):
            entries[number] = _entry(header, cells)
    _check_names(entries, before, faults)

    texts = [text for each in entries.values() for text in _texts_of(each)]
    asker = profile.of_owner(owner)
    matches = named_places.find_all(asker, texts, waits=waits)
    usual_countries = _usual_countries(asker, matches.values())
    rows = []
    for number, entry in entries.items():
        with _noting(faults, number):
            found = _match(entry, matches)
            place = named_places.named(
                entry.name, found, group=entry.group, elevation_m=entry.elevation_m
            )
            asked = entry.point.name if entry.point else entry.text
            replaces = before.get(fold(place.name))
            notes = named_places.notes_on(found)
            is_a_point = found.location.kind == "point"  # Its notes always say where it lies.
            doubt = _sign_in_doubt(found.location, usual_countries) if is_a_point else notes
            notes = wording.sentences(notes, doubt) if is_a_point else notes
            rows.append(Row(number, asked, place, notes, replaces, bool(doubt)))
    if faults:
        raise ValidationError([faults[number] for number in sorted(faults)])
    return Sheet(rows, header.unused)


@contextmanager
def _noting(faults: dict[int, str], number: int) -> Iterator[None]:
    """Keep a row's first fault, and go on to the next row."""
    try:
        yield
    except ValidationError as error:
        column = "".join(f", {name}" for name in getattr(error, "error_dict", ()))
        faults.setdefault(number, f"Row {number}{column}: {' '.join(error.messages)}")


# A row's cells


def _entry(header: Header, written: list[str]) -> _Entry:
    written = written + [""] * (header.width + 1 - len(written))
    cells = [tidy(cell) for cell in written]
    if extra := next(filter(None, cells[header.width :]), ""):
        remedy = _QUOTE_IT if header.delimiter == "," else "Give its column a heading."
        raise ValidationError(f"{quoted(extra)} is beyond the header's last column. {remedy}")
    row = dict.fromkeys(HEADINGS, "")
    for column, at in header.columns.items():
        if _FORMULA_ERROR.fullmatch(cell := cells[at]):
            raise ValidationError({column: f"{quoted(cell)} is the error of a formula."})
        if _GARBLED.search(written[at]):
            problem = f"{quoted(cell)} has a garbled letter. Mend it, and save as “CSV UTF-8”."
            raise ValidationError({column: problem})
        is_a_label = column in ("name", "group", "country")  # NA is Namibia.
        row[column] = cell if is_a_label or cell not in _NO_VALUE else ""

    name = named_places.checked_name(row["name"])
    if header.delimiter == ",":
        _check_for_split_numbers(header, cells)
    point = _point(row) if row["latitude"] or row["longitude"] else None
    text = _search_text(row) if row["place"] or not point else ""
    unsplit = ""
    if header.delimiter == "," and row["place"] and not point:
        after = header.columns["place"] + 1
        is_in_the_text = after in [header.columns.get(name) for name in (*_AREAS, "country")]
        if cells[after] and not is_in_the_text and gazetteer.areas_named(cells[after]):
            unsplit = f"{row['place']}, {cells[after]}"
    return _Entry(
        name, row["group"], _metres(row["elevation_m"]), text, point, unsplit, row["region"]
    )


def _check_for_split_numbers(header: Header, cells: list[str]) -> None:
    """Refuse 51,5,-0,12 or 1,200 without quotation marks, where other columns take the pieces."""
    patterns = {
        "latitude": (4, r"-?\d+,\d+,-?\d+,\d+"),
        "place": (2, r"-?\d+\.\d+,-?\d+\.\d+"),
        "elevation_m": (2, r"[1-9],\d{3}"),
    }
    for column, (count, pattern) in patterns.items():
        if (at := header.columns.get(column)) is not None:
            joined = ",".join(cells[at : at + count])
            if re.fullmatch(pattern, joined):
                problem = f"{quoted(joined)} is spread over {count} columns. {_QUOTE_IT}"
                raise ValidationError({column: problem})


def _search_text(row: Mapping[str, str]) -> str:
    """The place, with whatever the other columns say about where it is."""
    place, postcode = row["place"], row["postcode"]
    if not (text := place or postcode):
        raise ValidationError({"place": "Give a place, or both latitude and longitude."})
    named_places.check_text(text)
    with suppress(Problem):  # The search will report it.
        if parse_coordinates(text) or named_places.is_an_id(text):
            return text
    if re.fullmatch(r"\d{1,4}", text) and not row["country"]:
        raise ValidationError(
            {
                "place": f"{quoted(text)} may be a postcode that has lost a leading zero. "
                "Write it in full, with a comma and its country."
            }
        )
    areas = [row[name] for name in _AREAS] if place else []
    parts = [text, *dict.fromkeys(areas), place and postcode, _country_name(row["country"])]
    named_places.check_text(text := ", ".join(filter(None, parts)))
    return text


def _country_name(text: str) -> str:
    """Spell a country's code out, since after a place CA would be California too."""
    with suppress(ValueError):
        return text and gazetteer.country_name(values.country_of(text))
    return text


def _point(row: Mapping[str, str]) -> Location:
    latitude = _degrees(row["latitude"], "latitude", "NS")
    longitude = _degrees(row["longitude"], "longitude", "EW")
    swapped = "Latitude and longitude seem to be swapped"
    if 90 < abs(latitude) <= 180 and abs(longitude) <= 90:
        raise ValidationError(f"{swapped}: a latitude is from -90 to 90.")
    if not (latitude or longitude):
        raise ValidationError("0, 0 is in the Gulf of Guinea. Leave unknown coordinates empty.")
    point = named_places.checked_point(latitude, longitude)
    if abs(longitude) <= 90 and not re.search("[NSns]", row["latitude"]):
        here, there = country_code_of(point), country_code_of(point_at(longitude, latitude))
        is_as_written = row["country"] and _country_name(row["country"]) == _country_name(there)
        if there not in (here, "", "AQ") and (is_as_written or here in ("", "AQ")):
            raise ValidationError(
                f"{swapped}: {point.name} is {named_places.whereabouts(point)}, and the reverse is "
                f"in {_country_name(there)}. If they are right, write N or S after the latitude."
            )
    if row["country"] and not re.search("[EWew]", row["longitude"]):
        written = _country_name(row["country"])
        lies_in = [_country_name(country_code_of(each)) for each in (point, *_mirrored(point))]
        if written != lies_in[0] and written in lies_in:
            raise ValidationError(
                f"A minus sign seems to be missing or extra: {point.name} is not in {written}. "
                "If it is right, write E or W after the longitude."
            )
    return point


def _mirrored(point: Location) -> list[Location]:
    """Where a point would be if the sign of one coordinate were wrong."""
    return [point_at(point.latitude, -point.longitude), point_at(-point.latitude, point.longitude)]


def _degrees(cell: str, column: str, hemispheres: str) -> float:
    if not cell:
        raise ValidationError({column: "Give both latitude and longitude."})
    parts = _DEGREES.fullmatch(cell.upper().replace("\N{MINUS SIGN}", "-"))
    if parts is None:
        problem = f"{quoted(cell)} is not a number of degrees, such as -3.2116."
        raise ValidationError({column: problem})
    degrees, letter = float(parts[2].replace(",", ".")), parts[1] + parts[3]
    if letter not in ("", *hemispheres) or (letter == hemispheres[0] and degrees < 0):
        problem = f"{quoted(cell)} is not a {column}. Give a sign, or {' or '.join(hemispheres)}."
        raise ValidationError({column: problem})
    return -abs(degrees) if letter == hemispheres[1] else degrees


def _metres(cell: str) -> float | None:
    if not cell:
        return None
    parts = _METRES.fullmatch(cell.replace("\N{MINUS SIGN}", "-"))
    if parts is None:
        raise ValidationError({"elevation_m": f"{quoted(cell)} is not a number of metres."})
    if _THOUSANDS_OR_DECIMAL.fullmatch(parts[1]):
        whole = re.sub("[.,]", "", parts[1])
        problem = f"{quoted(cell)} could be {whole} m or about {whole[:-3]} m."
        raise ValidationError({"elevation_m": f"{problem} Give whole metres, with no separator."})
    return float(re.sub("[ '\u2019]", "", parts[1]).replace(",", "."))


# The rows together


def _check_names(
    entries: Mapping[int, _Entry], before: Mapping[str, SavedPlace], faults: dict[int, str]
) -> None:
    """Note each name that is taken, and refuse the whole file if the owner would have too many."""
    first_rows = {fold(entry.name): number for number, entry in reversed(list(entries.items()))}
    names = {*before, *first_rows}
    try:
        named_places.check_count(len(names))
    except ValidationError as error:
        raise ValidationError(error.messages) from None
    kept_groups = {fold(place.group) for name, place in before.items() if name not in first_rows}
    for number, entry in entries.items():
        with _noting(faults, number):
            if (first := first_rows[fold(entry.name)]) != number:
                problem = f"{quoted(entry.name)} is the name in row {first} too."
                raise ValidationError({"name": problem})
            if fold(entry.name) in kept_groups:
                raise ValidationError({"name": named_places.NAME_CLASH.format(entry.name)})
            if fold(entry.group) in names:
                raise ValidationError({"group": named_places.NAME_CLASH.format(entry.group)})


def _usual_countries(asker: Profile, matches: Iterable[Found | ValidationError]) -> set[str]:
    """The owner's country, and the one that more than half of the places are in."""
    bias = asker.bias(None)
    codes = [country_code_of(each.location) for each in matches if isinstance(each, Found)]
    commonest = [code for code, count in Counter(codes).items() if 2 * count > len(codes)]
    return {bias.country or (country_code_of(bias.home) if bias.home else ""), *commonest} - {""}


def _sign_in_doubt(point: Location, usual_countries: set[str]) -> str:
    """A sentence if a point is at sea or abroad, and a minus sign would mend that."""
    country = country_code_of(point)
    for other in () if country in usual_countries else _mirrored(point):
        there = country_code_of(other)
        if there in usual_countries or (there not in ("", "AQ") and not country):
            return f"Check the signs: {other.name} is in {gazetteer.country_name(there)}."
    return ""


def _texts_of(entry: _Entry) -> Sequence[str]:
    """What to search for. A point needs no search, but is evidence for the other rows."""
    return [text for text in (entry.text, entry.unsplit, entry.point and entry.point.id) if text]


def _match(entry: _Entry, matches: Mapping[str, Found | ValidationError]) -> Found:
    if entry.point and not entry.text:
        return Found(entry.point)
    found = matches[entry.text]
    if isinstance(found, ValidationError):
        remedy = " To use the coordinates alone, clear the place." if entry.point else ""
        if entry.region and not gazetteer.areas_named(entry.region):
            remedy = " If the column region holds regions of your own, call it group."
        raise ValidationError({"place": f"{quoted(entry.text)}: {found.messages[0]}{remedy}"})
    if entry.point:
        km = min(entry.point.km_from(place) for place in (found.location, *found.rivals))
        if km > SAME_PLACE_KM:
            raise ValidationError(
                f"The place and the coordinates disagree: {entry.point.name} is "
                f"{entry.point.km_from(found.location):.0f} km from {found.location.label}. "
                "Clear one of them."
            )
        return Found(entry.point)
    other = matches.get(entry.unsplit)
    if isinstance(other, ValidationError) and other.code == "place_search_down":
        raise ValidationError({"place": other})
    if isinstance(other, Found) and other.location.id != found.location.id:
        raise ValidationError(
            {
                "place": f"{quoted(entry.text)} is {found.location.label}, but with the next "
                f"column it is {other.location.label}. Write the place in full, in quotation marks."
            }
        )
    return found
