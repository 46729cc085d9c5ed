"""Checks, saves and removes named places. Bad input is a ValidationError, by field.

A place is saved in two steps, so that an import can show what each row matched before it saves any:

    found = named_places.find(profile.of_owner(owner), "Hull")
    named_places.save(owner, [named_places.named("Site 4", found, group="Sites")])
"""

import re
import time
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from tools.weather import gazetteer
from tools.weather.answers import errors, places, wording
from tools.weather.domain.location import (
    HIGHEST_M,
    LOWEST_M,
    Location,
    country_code_of,
    parse_coordinates,
    point_at,
)
from tools.weather.domain.names import label, tidy
from tools.weather.domain.problems import Problem
from tools.weather.models import NamedPlace
from tools.weather.places.ranking import WELL_KNOWN, countries_of
from tools.weather.places.resolution import WITHOUT_GEOCODER_SECONDS, Resolved
from tools.weather.places.ties import LOCAL_KM
from tools.weather.profiles import saved
from tools.weather.profiles.profile import Profile
from tools.weather.profiles.saved import HOME, SavedPlace, fold
from tools.weather.profiles.values import MAX_TEXT
from weathermcp.family import is_placeholder
from weathermcp.family.storage import Owner, audit_private
from weathermcp.family.upstream import sleep, when_to_try_again

MAX_PLACES = 500  # For one owner.
MAX_NAME = 80
MAX_AUDITED = 5  # The places that one entry of the audit trail names.
METROPOLIS = 2_000_000  # A population.

NAME_CLASH = "“{}” cannot be the name of both a place and a group."

_ID = re.compile(r"(geonames|airport|osm):", re.IGNORECASE)


class Found(NamedTuple):
    """The place that a text or a point matched."""

    location: Location
    notes: str = ""  # Sentences on how it was chosen, and what else it could mean.
    elevation_m: int | None = None
    rivals: tuple[Location, ...] = ()  # The other likely places of that name.
    is_close_call: bool = False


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
    if not (text := tidy(text)):
        return Found(checked_point(latitude, longitude, field))
    if not profile.named(text):
        check_text(text, field)
    try:
        found = _found(profile, text, profile.locate(text))
    except Problem as problem:
        found = _found(profile, text, problem)
    if isinstance(found, ValidationError):
        raise ValidationError({field: found})
    return found


def check_text(text: str, field: str = "place") -> None:
    """Refuse a text that should not be searched for."""
    if len(text) > MAX_TEXT:
        raise ValidationError({field: f"Give at most {MAX_TEXT} characters."})
    if saved.means_home(text):
        raise ValidationError({field: "Name the place itself, or give its coordinates."})


def find_all(
    profile: Profile, texts: Sequence[str], *, waits: int
) -> dict[str, Found | ValidationError]:
    """Search for many checked texts, each of which is evidence for what the others mean.

    Saved names are not consulted, so the same list gives the same places once it has been saved.
    A long list can use up the geocoder's calls for a minute. This then waits for the next, at
    most `waits` times, and after that refuses the whole list.
    """
    texts = list(dict.fromkeys(texts))
    while True:
        sites = dict(zip(texts, profile.locate_all(texts, None), strict=True))
        found = {text: _found(profile, text, site) for text, site in sites.items()}
        left = [text for text in texts if getattr(found[text], "code", "") == "place_search_down"]
        ends_at = max((_failure_ends_at(sites[text]) for text in left), default=0)
        if not ends_at or (seconds := ends_at - time.time()) > 60:
            return found
        if not waits:
            raise ValidationError(
                f"The place search can take no more calls just now, with {len(left)} of "
                f"{len(texts)} places left. Send the same file in a minute, to go on from there."
            )
        waits -= 1
        sleep(max(seconds, WITHOUT_GEOCODER_SECONDS))  # A failed search is remembered that long.


def _failure_ends_at(site: places.Site | Problem) -> float:
    if isinstance(site, Problem):
        return cast(float | None, site.facts.get("ends_at")) or 0
    return site.resolved.failure_ends_at or 0


def _found(profile: Profile, text: str, site: places.Site | Problem) -> Found | ValidationError:
    """Refuse what was matched without the geocoder, as it may be a namesake of the right place."""
    if isinstance(site, Problem):
        return ValidationError(str(errors.tool_error(site)), code=site.code)
    place, resolved = site.place, site.resolved
    if resolved.geocoder_failed and not (is_an_id(text) or _is_beyond_doubt(profile, resolved)):
        return ValidationError(
            f"The full place search is unavailable right now, and may know a better match than "
            f"{place.label}. To save that place, give its id, {place.id}. "
            f"{when_to_try_again(resolved.failure_ends_at)}",
            code="place_search_down",
        )
    notes = places.choice_notes(resolved)
    is_close_call = any(remark.code == "close_call" for remark in resolved.remarks)
    return Found(place, notes, site.saved_elevation_m, resolved.alternatives, is_close_call)


def _is_beyond_doubt(profile: Profile, resolved: Resolved) -> bool:
    """Whether a match from the gazetteer would beat any small place that only the geocoder has."""
    place, bias = resolved.place, profile.bias(None)
    if place.kind == "airport":
        return True
    if not all(code.startswith(("close_call", "also_", "by_")) for code, _ in resolved.remarks):
        return False
    countries = [bias.country] if bias.country else countries_of(profile.language(None))
    is_abroad = countries and place.country_code not in countries
    is_far = is_abroad or (bias.home and bias.home.km_from(place) > LOCAL_KM)
    return place.population >= (METROPOLIS if is_far else WELL_KNOWN)


def checked_point(
    latitude: float | None, longitude: float | None, field: str = "place"
) -> Location:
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
    if not LOWEST_M <= elevation_m <= HIGHEST_M:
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
    elif is_placeholder(name):
        problem = "Clients send that for no place at all. Choose another name."
    elif is_an_id(name) or _is_a_point(name):
        problem = "That would be read as an id or as coordinates. Choose another."
    else:
        return name
    raise ValidationError({field: problem})


def is_an_id(text: str) -> bool:
    return bool(_ID.match(text))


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
    _audit(owner, [before[folded] for folded in changed if folded in before], [*changed.values()])
    saved.invalidate()
    return rows


def check_together(by_name: dict[str, SavedPlace]) -> None:
    """Check all that one owner would have, by folded name."""
    check_count(len(by_name))
    for place in by_name.values():
        if place.group and fold(place.group) in by_name:
            raise ValidationError({"group": NAME_CLASH.format(place.group)})


def check_count(count: int) -> None:
    if count > MAX_PLACES:
        raise ValidationError(
            {"name": f"That would make {count} named places, and the most is {MAX_PLACES}."}
        )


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


def describe_with_group(place: SavedPlace) -> str:
    return describe(place) + (f", in the group {place.group}" if place.group else "")


def rows_of(owner: Owner) -> QuerySet[NamedPlace]:
    """The rows for an admin's list: one owner's own, or for everyone, those of all owners."""
    rows = NamedPlace.objects.select_related("owner__key", "owner__person")
    return rows if owner.pk == Owner.EVERYONE else rows.filter(owner=owner.pk)


def as_item(row: NamedPlace) -> dict[str, Any]:
    """A named place as the API and `places list --json` give it."""
    owner, place = row.owner, row.location
    return {
        "id": row.pk,
        "name": row.name,
        "place": place.label,
        "place_id": place.id,
        "latitude": place.latitude,
        "longitude": place.longitude,
        "group": row.group,
        "elevation_m": row.elevation_m,
        "owner": owner.kind,
        "key": owner.key_id,
        "person": owner.person and owner.person.username,
        "team": owner.team or None,
    }


def notes_on(found: Found) -> str:
    """Notes that help a person to check a match, such as other places of the same name."""
    place = found.location
    where = f"That is {whereabouts(place)}." if place.kind == "point" else ""
    unnamed = [each for each in found.rivals if label(each.name, each.region) not in found.notes]
    others = "; ".join(dict.fromkeys(each.label for each in unnamed))
    return wording.sentences(where, found.notes, others and f"Other matches: {others}.")


def whereabouts(point: Location) -> str:
    """Where a point is, as "in Norway (Europe/Oslo)"."""
    country = gazetteer.country_name(country_code_of(point))
    return f"in {country} ({point.timezone})" if country else "on the open sea"


def _audit(owner: Owner, old: Sequence[SavedPlace], new: Sequence[SavedPlace]) -> None:
    """Record in one entry that the `old` named places are gone, and the `new` ones are saved."""

    def listed(some: Sequence[SavedPlace]) -> str:
        texts = [f"{each.name} ({describe_with_group(each)})" for each in some[:MAX_AUDITED]]
        more = [f"and {len(some) - MAX_AUDITED} more"] if some[MAX_AUDITED:] else []
        return "; ".join([*texts, *more])

    if old or new:
        verb = "save_places" if len(new) > 1 else "save_place" if new else "forget_place"
        audit_private(owner, verb, {"named_places": (listed(old), listed(new))})
