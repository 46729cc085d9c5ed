"""Saves and shows an owner's preferences. Bad input is a ValidationError, by preference."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction

from tools.weather import gazetteer
from tools.weather.answers import wording
from tools.weather.domain.location import country_code_of
from tools.weather.domain.names import tidy
from tools.weather.models import Preferences
from tools.weather.profiles import named_places, profile, saved, values
from tools.weather.profiles.named_places import Found
from tools.weather.profiles.saved import HOME, SavedPlace
from weathermcp.family.storage import Owner, audit_private


def of(owner: Owner) -> dict[str, str]:
    """An owner's preferences as text, by name. One that has no value is empty."""
    own = saved.read(owner.pk)
    home = named_places.describe(own.home) if own.home else ""
    return {name: getattr(own, name) for name in values.NAMES} | {"home": home}


def as_item(owner: Owner) -> dict[str, str | None]:
    """The preferences as the API and `preferences show --json` give them."""
    return {name: text or None for name, text in of(owner).items()}


def change(owner: Owner, texts: Mapping[str, str]) -> Found | None:
    """Set the preferences that are named, and remove those whose text is empty.

    Returns what a new home matched. That may take a search, so call this outside a transaction.
    """
    parsed, text = values.parse(texts), tidy(texts.get("home", ""))
    # A form or a script may send the home back as `of` gave it, and a search could then move it.
    if "home" not in texts or text == of(owner)["home"]:
        _store(owner, parsed)
        return None
    found = _find_home(owner, text, parsed) if text else None
    home = found and SavedPlace(HOME, found.location, found.elevation_m)
    _store(owner, parsed | _home_fields(home))
    return found


def set_home(owner: Owner, home: SavedPlace | None) -> None:
    _store(owner, _home_fields(home))


def _find_home(owner: Owner, text: str, parsed: Mapping[str, Any]) -> Found:
    """Search with the new preferences. The old home is no evidence, as its owner may have moved."""
    own, *others = profile.of_owner(owner).owners
    changed = profile.Profile([own._replace(home=None, **parsed), *others])
    found = named_places.find(changed, text, field="home")
    if (country := changed.own.country) in ("", country_code_of(found.location)):
        return found
    abroad = (
        f"That is not in {gazetteer.country_name(country)}, which is still the country that is "
        "set. If another town was meant, give it with its country."
    )
    return found._replace(notes=wording.sentences(found.notes, abroad))


def _home_fields(home: SavedPlace | None) -> dict[str, Any]:
    if home is None:
        return {"home": None, "home_elevation_m": None}
    place = home.location.model_dump(exclude_defaults=True)
    return {"home": place, "home_elevation_m": home.elevation_m}


@transaction.atomic
def _store(owner: Owner, fields: Mapping[str, Any]) -> None:
    owner.lock()
    old = of(owner)
    Preferences.objects.update_or_create(owner=owner, defaults=fields)
    changes = {name: (old[name], new) for name, new in of(owner).items() if new != old[name]}
    if changes:
        audit_private(owner, "set_preferences", changes)
    saved.invalidate()
