"""Writes changes of preferences and named places to the audit trail, and erases an owner's.

The service applies HISTORY_DETAIL to these entries, and hides their values when an owner is erased.
"""

from collections.abc import Mapping, Sequence

from tools.weather.models import NamedPlace, Preferences
from tools.weather.profiles import saved
from weathermcp.family.storage import Owner, audit_private

MAX_LISTED = 5


def note(owner: Owner, verb: str, changes: Mapping[str, tuple[str, str]]) -> None:
    """Record a change. `changes` has the old and the new text of each field that differs."""
    if changes:
        audit_private(owner, verb, changes)


def note_places(owner: Owner, old: Sequence[str], new: Sequence[str]) -> None:
    """Record in one entry that the `old` named places are gone, and the `new` ones are saved."""
    if old or new:
        verb = "save_places" if len(new) > 1 else "save_place" if new else "forget_place"
        audit_private(owner, verb, {"named_places": (_listed(old), _listed(new))})


def _listed(places: Sequence[str]) -> str:
    more = [f"and {len(places) - MAX_LISTED} more"] if len(places) > MAX_LISTED else []
    return "; ".join([*places[:MAX_LISTED], *more])


def erase(owner: Owner) -> None:
    """Remove the owner's home and named places. Its other preferences stay."""
    Preferences.objects.filter(owner=owner).update(home=None, home_elevation_m=None)
    NamedPlace.objects.filter(owner=owner).delete()
    saved.invalidate()
