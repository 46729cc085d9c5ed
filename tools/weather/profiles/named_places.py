"""Checks, saves and removes named places. Bad input is a ValidationError, by field.

A place is saved in two steps, so that an import can show what each row matched before it saves any:

    found = named_places.find(profile.of_owner(owner), "Hull")
    named_places.save(owner, [named_places.named("Site 4", found, group="Sites")])
"""

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction

from tools.weather.answers import errors, places
from tools.weather.domain.location import Location, parse_coordinates, point_at
from tools.weather.domain.names import tidy
from tools.weather.domain.problems import Problem
from tools.weather.models import NamedPlace
from tools.weather.profiles import auditing, saved
from tools.weather.profiles.profile import Profile
from tools.weather.profiles.saved import HOME, SavedPlace, fold
from tools.weather.profiles.values import MAX_TEXT
from weathermcp.family.storage import Owner

MAX_PLACES = 500  # For one owner.
MAX_NAME = 80
LOWEST_M, HIGHEST_M = -500, 9000

_ID = re.compile(r"(geonames|airport|osm):", re.IGNORECASE)


class Found(NamedTuple):
    """The place that a text or a point matched."""

    location: Location
    notes: str = ""  # Sentences on how it was chosen, and what else it could mean.
    elevation_m: int | None = None


def find(
    profile: Profile,
    text: str = "",
    latitude: float | None = None,
    longitude: float | None = None,
    *,
    field: str = "place",
) -> Found:
    """Find a place as a call with that profile would. `field` is the one that an error is about.

    It may search, so call it outside a transaction.
    """
    text = tidy(text)
    if len(text) > MAX_TEXT:
        raise ValidationError({field: f"Give at most {MAX_TEXT} characters."})
    if not text:
        return Found(_point(latitude, longitude, field))
    if saved.means_home(text) and not profile.named(text):
        raise ValidationError({field: "Name the place itself, or give its coordinates."})
    try:
        site = profile.locate(text)
    except Problem as problem:
        error = ValidationError(str(errors.tool_error(problem)), code=problem.code)
        raise ValidationError({field: error}) from None
    return Found(site.place, places.choice_notes(site.resolved), site.saved_elevation_m)


def _point(latitude: float | None, longitude: float | None, field: str) -> Location:
    if latitude is None or longitude is None:
        raise ValidationError({field: "Give a place, or both latitude and longitude."})
    for name, degrees, most in (("latitude", latitude, 90), ("longitude", longitude, 180)):
        if not abs(degrees) <= most:
            raise ValidationError({name: f"Give a number from -{most} to {most}."})
    return point_at(latitude, longitude)


def named(
    name: str, found: Found, *, group: str = "", elevation_m: float | None = None
) -> SavedPlace:
    """Check a name, a group and an elevation, and put them together with the place."""
    name, group = checked_name(name), tidy(group) and checked_name(group, "group")
    if elevation_m is None:
        return SavedPlace(name, found.location, found.elevation_m, group)
    if not (math.isfinite(elevation_m) and LOWEST_M <= elevation_m <= HIGHEST_M):
        raise ValidationError({"elevation_m": f"Give metres from {LOWEST_M} to {HIGHEST_M}."})
    return SavedPlace(name, found.location, round(elevation_m), group)


def checked_name(text: str, field: str = "name") -> str:
    """Refuse a name that could never be asked for, or that would hide an id or a point."""
    name = tidy(text)
    if len(name) > MAX_NAME:
        problem = f"Give at most {MAX_NAME} characters."
    elif not fold(name):
        problem = "Give a name, with letters or digits."
    elif fold(name) == HOME:
        problem = "The home is a preference, so set it there, or choose another name."
    elif _ID.match(name) or _is_a_point(name):
        problem = "That would be read as an id or as coordinates. Choose another."
    else:
        return name
    raise ValidationError({field: problem})


def _is_a_point(text: str) -> bool:
    try:
        return parse_coordinates(text) is not None
    except Problem:
        return False


@transaction.atomic
def save(owner: Owner, new: Sequence[SavedPlace]) -> list[NamedPlace]:
    """Save all of the places or none. Each replaces the owner's place of the same name."""
    owner.lock()
    before = saved.read(owner.pk).places
    by_name = {fold(place.name): place for place in new}
    check_together({**before, **by_name})
    rows = [
        NamedPlace(
            owner=owner,
            name=place.name,
            folded_name=folded,
            group=place.group,
            place=place.location.model_dump(exclude_defaults=True),
            elevation_m=place.elevation_m,
        )
        for folded, place in by_name.items()
    ]
    NamedPlace.objects.bulk_create(
        rows,
        update_conflicts=True,
        unique_fields=["owner", "folded_name"],
        update_fields=["name", "group", "place", "elevation_m"],
    )
    changed = {folded: place for folded, place in by_name.items() if place != before.get(folded)}
    _audit(owner, [before[folded] for folded in changed if folded in before], changed.values())
    saved.invalidate()
    return rows


def check_together(by_name: dict[str, SavedPlace]) -> None:
    """Check all that one owner would have, by folded name."""
    if len(by_name) > MAX_PLACES:
        raise ValidationError(
            {"name": f"That would make {len(by_name)} named places, and the most is {MAX_PLACES}."}
        )
    for place in by_name.values():
        if place.group and fold(place.group) in by_name:
            problem = f"“{place.group}” cannot be the name of both a place and a group."
            raise ValidationError({"group": problem})


@transaction.atomic
def remove(owner: Owner, name: str) -> SavedPlace | None:
    """Remove the owner's place of that name, and return it, or None if there is none."""
    owner.lock()
    row = NamedPlace.objects.filter(owner=owner, folded_name=fold(name)).first()
    if row is None:
        return None
    place = SavedPlace.of(row)
    row.delete()
    _audit(owner, [place], [])
    saved.invalidate()
    return place


def describe(place: SavedPlace) -> str:
    """Where a saved place is, as "Zermatt, Valais, Switzerland, at 2600 m"."""
    height = "" if place.elevation_m is None else f", at {place.elevation_m} m"
    return place.location.label + height


def _audit(owner: Owner, old: Iterable[SavedPlace], new: Iterable[SavedPlace]) -> None:
    def in_full(place: SavedPlace) -> str:
        group = f", in the group {place.group}" if place.group else ""
        return f"{place.name} ({describe(place)}{group})"

    auditing.note_places(owner, list(map(in_full, old)), list(map(in_full, new)))
