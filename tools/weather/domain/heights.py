"""A place at a height, such as a summit. Its weather is fetched and stored as another place's."""

from tools.weather.domain.location import Location


def at_height(place: Location, metres: int) -> Location:
    changes = {"id": f"{place.id}@{metres}", "name": f"{place.name} at {metres} m"}
    return place.model_copy(update=changes)


def height_of(place: Location) -> int | None:
    """The id holds it, so that a stored place is refreshed at its height too."""
    _, _, metres = place.id.partition("@")
    return int(metres) if metres else None


def as_forecast(place: Location, metres: int | None = None) -> Location:
    """The place whose weather answers for this one: a summit's is that at its own height."""
    if metres is None and place.kind == "mountain":
        metres = place.elevation_m
    return place if metres is None else at_height(place, metres)
