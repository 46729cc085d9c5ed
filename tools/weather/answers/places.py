"""The place of an answer: its schema, its alternatives, and notes on how it was chosen."""

from collections import Counter
from typing import Any, Literal, NamedTuple, Self

from pydantic import BaseModel

from tools.weather.answers import wording
from tools.weather.domain import names
from tools.weather.domain.location import Kind, Location, forecast_location, height_of
from tools.weather.domain.readings import Hourly
from tools.weather.places.ranking import Source
from tools.weather.places.resolution import Resolved
from tools.weather.sources.photon.client import ID_PREFIX
from weathermcp.family.datasets import Served

Unused = Literal["point", "zero_height", "units", "profile"]

PROFILE_UNREAD = "Some saved preferences or places cannot be read right now, so they were not used."
_UNUSED: dict[Unused, str] = {
    "point": "latitude and longitude were not used, as city was given.",
    "zero_height": "An elevation_m of 0 was not used.",
    "units": "units was not used, as nothing here has an imperial form.",
    "profile": PROFILE_UNREAD,
}
_HOME_NOTES = {
    "hint": "{} is where the client says that the user is.",
    "server": "{} is this server's default place, as the user's own is not known.",
}

OSM_CREDIT = "© OpenStreetMap contributors, ODbL"

_CHOICE_NOTES = {
    "seat_of_country": "{name} is a country, so this is for {place}.",
    "seat_of_region": "{name} is a region, so this is for {place}.",
    "seat_of_county": "{name} is a county, so this is for {place}.",
    "centre_of_region": "{place} is a region, not a town, so this is for a point near its centre.",
    "centre_of_island": "{place} is an island, so this is for a point near its centre.",
    "partial_match": "The name given is only a part of {place}.",
    "other_name": "The name given was taken as another name of {place}.",
    "lookalike": "The name that gave {place} may be a typo. It could also mean {name}.",
    "postcode_unused": "The postcode is not listed for {place}, so only the name was used.",
    "matched": "The closest match is {name}.",
}
# What made the ranking prefer a place. The second word says whose country or home it was.
_REASONS = {
    ("by_country", "own"): "the user's country",
    ("by_country", "hint"): "the client's location",
    ("by_country", "server"): "this server's default country",
    ("by_home", "own"): "the user's home",
    ("by_home", "hint"): "the client's location",
    ("by_home", "server"): "this server's default place",
    ("by_language", ""): "the language's region",
    ("by_list", ""): "the other places in the list",
}


class Site(NamedTuple):
    """The place that an answer is about, with how it was asked for."""

    resolved: Resolved
    subject: Location  # What the weather is fetched for: the place, or the place at a height.
    unused: tuple[Unused, ...] = ()  # Arguments that were ignored, which the summary mentions.
    language: str | None = None
    saved_as: str = ""  # The caller's own name for it. It must reach no cache that callers share.
    saved_elevation_m: int | None = None
    home_of: Source | None = None  # Whose home it is, if one was used.

    @property
    def place(self) -> Location:
        return self.resolved.place

    @property
    def name(self) -> str:
        """A short name for a sentence, as in "frost in Site 4". The home goes by its town's."""
        return self.place.name if self.home_of == "own" else self.saved_as or self.place.name

    @property
    def label(self) -> str:
        """The place in full, after the caller's own name for it: "Site 4 (Leeds, England, …)"."""
        if self.home_of == "own":
            return f"Home ({self.place.label})"
        return f"{self.saved_as} ({self.place.label})" if self.saved_as else self.place.label

    @property
    def height(self) -> int | None:
        return height_of(self.subject)

    def at_height(self, metres: int | None = None) -> "Site":
        """The site for a forecast: at that height, else at its saved one, else at a peak's."""
        metres = self.saved_elevation_m if metres is None else metres
        subject = forecast_location(self.place, metres)
        return self if subject is self.subject else self._replace(subject=subject)

    @property
    def is_wider_than_its_point(self) -> bool:
        is_an_area = bool(self.resolved.area) or self.place.kind in ("area", "island", "park")
        return is_an_area or self.may_span_countries

    @property
    def may_span_countries(self) -> bool:
        """Whether it is a mountain range, an informal region or a continent."""
        return self.place.feature in ("MTS", "RGN", "CONT")

    @property
    def name_as_asked(self) -> str:
        """The name of the region that the caller named, and not of the town that stands for it."""
        return self.resolved.area.name if self.resolved.area else self.name


class NamedPlace(BaseModel):
    id: str
    name: str
    region: str | None = None
    country: str | None = None
    country_code: str | None = None
    latitude: float
    longitude: float
    timezone: str
    kind: Kind
    elevation_m: int | None = None
    saved_as: str | None = None

    @classmethod
    def of(cls, location: Location) -> Self:
        return cls(
            id=location.id,
            name=location.name,
            region=location.region or None,
            country=location.country or None,
            country_code=location.country_code or None,
            latitude=location.latitude,
            longitude=location.longitude,
            timezone=location.timezone,
            kind=location.kind,
            elevation_m=location.elevation_m,
        )

    @property
    def label(self) -> str:
        label = names.label(self.name, self.region, self.country)
        return f"{self.saved_as}: {label}" if self.saved_as else label

    def as_text(self) -> str:
        """What the summary, which names the place, does not say of it."""
        return f"{self.latitude}, {self.longitude}; {self.timezone}; id {self.id}"


class Alternative(BaseModel):
    id: str
    name: str
    region: str | None = None
    country: str | None = None
    county: str | None = None
    population: int | None = None
    kind: Kind
    country_code: str | None = None

    def as_text(self, beside: NamedPlace | None = None) -> str:
        """The country is left out if it is that of the place `beside`."""
        is_same_country = beside and self.region and beside.country == self.country
        country = None if is_same_country else self.country
        people = f"population {self.population}, " if self.population else ""
        label = names.label(self.name, self.county, self.region, country)
        return f"{label} ({people}{self.id})"


def named_place(site: Site, served: Served[Any] | None) -> NamedPlace:
    """The place, at the asked elevation, else its own, else that of the provider's terrain."""
    place, height = NamedPlace.of(site.place), site.height
    if site.saved_as:
        place.saved_as = site.saved_as
    if height is not None:
        place.elevation_m = height
    elif place.elevation_m is None and served and isinstance(served.data, Hourly):
        place.elevation_m = None if served.data.elevation is None else round(served.data.elevation)
    return place


def place_notes(site: Site, *, among_others: bool = False) -> str:
    """The summary's sentences on the choice of place, ignored arguments and the elevation."""
    parts = [
        _HOME_NOTES.get(site.home_of or "", "").format(site.name),
        choice_notes(site.resolved, among_others=among_others),
        *(_UNUSED[code] for code in site.unused),
    ]
    if site.height is not None:
        parts.append(
            f"{site.name} is taken at {site.height} m. Only temperatures are adjusted to "
            "that: wind may be stronger, and precipitation below freezing may be snow."
        )
    return wording.sentences(*parts)


def alternatives(resolved: Resolved, *, only_close: bool = False) -> list[Alternative] | None:
    """The other places of that name. Any with the same label get a county and population."""
    others = _close_rivals(resolved) if only_close else resolved.alternatives
    if not others:
        return None
    labels = Counter(place.label for place in (resolved.place, *resolved.alternatives))
    return [
        Alternative(
            id=place.id,
            name=place.name,
            region=place.region or None,
            country=place.country or None,
            kind=place.kind,
            country_code=place.country_code or None,
            county=(labels[place.label] > 1 and place.county) or None,
            population=(labels[place.label] > 1 and place.population) or None,
        )
        for place in others
    ]


def _close_rivals(resolved: Resolved) -> list[Location]:
    """The alternatives that the summary names."""
    return [each for each in resolved.alternatives if ("close_call", each.id) in resolved.remarks]


def choice_notes(resolved: Resolved, *, among_others: bool = False) -> str:
    """Say how the place was chosen, and what else has its name.

    `among_others` is for a summary of several places, in which "it" could be any of them.
    """
    place, remarks = resolved.place, resolved.remarks
    parts = [
        _CHOICE_NOTES[code].format(name=name, place=place.name)
        for code, name in remarks
        if code in _CHOICE_NOTES
    ]
    if place.id.startswith(ID_PREFIX):
        parts.append(f"Place data {OSM_CREDIT}.")
    if areas := [_area(code, name) for code, name in remarks if code.startswith("also_")]:
        parts.append(f"The name is also that of {' and of '.join(areas)}.")
    chosen = (resolved.area or place).name
    parts += [
        f"{chosen} was chosen because of {_REASONS[each]}." for each in remarks if each in _REASONS
    ]
    rivals = [name for code, name in remarks if code == "displaced_area"] + [
        _alternative_label(other, place) for other in _close_rivals(resolved)
    ]
    if rivals:
        subject = f"The name that gave {chosen}" if among_others else "It"
        parts.append(f"{subject} could also mean {', or '.join(rivals)}.")
    return wording.sentences(*parts)


def _area(code: str, name: str) -> str:
    if code == "also_a_region":
        return f"a region in {name}"
    return f"a country ({name})" if name else "a country"


def _alternative_label(other: Location, chosen: Location) -> str:
    """Name another place, with only as much detail as tells it from the chosen one."""
    is_abroad = other.country_code != chosen.country_code
    label = names.label(
        other.name,
        other.county if other.label == chosen.label else "",
        other.region,
        other.country if is_abroad else "",
    )
    is_plain = other.kind in (chosen.kind, "airport", "other")
    return label if is_plain else f"the {other.kind} {label}"
