"""Notes in the audit trail what an admin did to a place's stored weather."""

from collections.abc import Iterable

from tools.weather.models import Place
from tools.weather.sources.photon.parser import ID_PREFIX
from weathermcp.audit import trail


def note(places: Iterable[Place], verb: str) -> None:
    """The trail is kept for good, so it does not name a point or an address that a caller sent."""
    for place in places:
        is_exact = place.location.kind == "point" or place.identifier.startswith(ID_PREFIX)
        is_private = is_exact and not place.pinned
        trail.note(place, verb, name=f"A point or address (#{place.pk})" if is_private else "")
