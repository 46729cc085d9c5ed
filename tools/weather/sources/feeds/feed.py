"""A country's parsed feed, and the matching of its warnings to places.

A process holds the feeds of many countries, each with up to thousands of warnings, and a place has
only a few. So a warning is kept compressed until it is needed, and a polygon as packed numbers.
"""

import zlib
from array import array
from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import PlainSerializer, PlainValidator, TypeAdapter, field_validator

from tools.weather.domain.alerts import AREA_SEPARATOR, BORDER_KM, COAST_KM, Alert, Alerts
from tools.weather.domain.geometry import Shape, pack_ring
from tools.weather.domain.location import Location, country_code_of
from tools.weather.domain.readings import Readings
from tools.weather.sources.feeds import outlines, towns
from tools.weather.sources.feeds.towns import Footprint, Reach

TERRITORIAL_WATERS_KM = 23
# In these European countries, a polygon with no town in it cannot be a sea area.
LANDLOCKED = {"AD", "AT", "CH", "CZ", "HU", "LU", "MD", "MK", "RS", "SK"}


def _packed_ring(value: bytes | str) -> bytes:
    """Take a packed ring, its stored form, or CAP's "lat,lon lat,lon ..."."""
    if isinstance(value, bytes):
        return value
    return pack_ring(parse_ring(value)) if " " in value or "," in value else b64decode(value)


def pack_alert(alert: Alert) -> bytes:
    return zlib.compress(alert.model_dump_json(exclude_defaults=True).encode(), 1)


def _packed_alert(value: bytes | str | dict[str, Any]) -> bytes:
    """Take a packed alert, its stored form, or its fields."""
    if isinstance(value, bytes):
        return value
    return b64decode(value) if isinstance(value, str) else pack_alert(Alert.model_validate(value))


@lru_cache(1024)
def _unpack_alert(packed: bytes) -> Alert:
    return Alert.model_validate_json(zlib.decompress(packed))


_AS_BASE64 = PlainSerializer(lambda packed: b64encode(packed).decode(), return_type=str)
PackedRing = Annotated[bytes, PlainValidator(_packed_ring), _AS_BASE64]
PackedAlert = Annotated[bytes, PlainValidator(_packed_alert), _AS_BASE64]


class WarnedArea(NamedTuple):
    """The area of a warning. With no regions, polygons or subdivisions, its extent is unknown."""

    name: str
    regions: tuple[str, ...] = ()  # The codes of its regions in `outlines`.
    polygons: tuple[PackedRing, ...] = ()
    subdivisions: tuple[int, ...] = ()  # GeoNames ids of the regions and counties with its name.
    is_exact: bool = True  # False if the area may be larger than the fields above show.


class FeedEntry(NamedTuple):
    """One warning, with all the areas that it is for."""

    alert: PackedAlert
    areas: tuple[WarnedArea, ...]
    is_coastal: bool = False


FEED_ENTRY = TypeAdapter(FeedEntry)

Mention = tuple[int, str]  # An entry's index in the feed, and its name for an area.
ByReach = defaultdict[str, list[Mention]]  # The keys are the values of Reach, and "offshore".


class Mentions:
    """A list of mentions, in a fifth of the memory that their tuples would take."""

    __slots__ = ("_names", "_numbers")

    def __init__(self) -> None:
        self._numbers = array("I")
        self._names: list[str] = []

    def add(self, number: int, name: str) -> None:
        self._numbers.append(number)
        self._names.append(name)

    def __iter__(self) -> Iterator[Mention]:
        return zip(self._numbers, self._names, strict=True)


class Feed(Readings):
    """A country's current warnings. `is_whole` is false if a message could not be read."""

    country_code: str
    entries: list[FeedEntry]
    is_whole: bool = True
    may_be_frozen: bool = False
    # True if it is not known to warn for the sea, and its polygons may stop short of the shore.
    is_for_land: bool = False
    credit: str = ""  # Its issuer's, where the source's own credit does not name that.

    @field_validator("entries", mode="plain")
    @classmethod
    def _share_equal_areas(cls, entries: Iterable[Any]) -> list[FeedEntry]:
        shared: dict[WarnedArea, WarnedArea] = {}
        return [
            entry._replace(areas=tuple(shared.setdefault(area, area) for area in entry.areas))
            for entry in map(FEED_ENTRY.validate_python, entries)
        ]

    @cached_property
    def areas(self) -> "AreaIndex":
        return AreaIndex(self)

    def prepare(self) -> "AreaIndex":
        """Build the index of areas now, so that no caller has to wait for it."""
        return self.areas

    def everywhere(self) -> Alerts:
        """All the country's warnings."""
        named = (_for_areas(each, (area.name for area in each.areas)) for each in self.entries)
        return Alerts(alerts=list(named), is_whole=self.is_whole, is_verbatim=True)

    def at(
        self, place: Location, footprint: Footprint | None = None, *, at_sea: bool = False
    ) -> Alerts:
        """The warnings that hold at a place, and those that may.

        With `footprint`, the warnings anywhere in that region count too. With `at_sea`, so do those
        for the water off the place.
        """
        found = self.areas.around(place, at_sea=at_sea) if self.entries else ByReach(list)
        if footprint:
            for reach, mentions in self.areas.across(footprint).items():
                found["unsure" if reach == "inside" and not footprint.is_exact else reach] += (
                    mentions
                )
        inside = _by_entry(found["inside"])
        # A warning that is known to hold at a place is not also listed as unmatched. For a whole
        # region, that is decided for each of the warning's areas.
        matched = set(found["inside"]) if footprint and footprint.is_exact else set(inside)

        def unmatched(reach: str) -> list[Alert]:
            return [
                _for_areas(self.entries[number], [name], is_offshore=reach == "offshore")
                for number, name in dict.fromkeys(found[reach])
                if matched.isdisjoint([number, (number, name)])
            ]

        return Alerts(
            alerts=[_for_areas(self.entries[number], inside[number]) for number in inside],
            unmatched=[*unmatched("unsure"), *unmatched("offshore")],
            is_whole=self.is_whole,
            is_verbatim=True,
        )


class AreaIndex:
    """A feed's areas by outline, polygon and subdivision.

    A stormy day has thousands of areas, and every forecast in the country searches them.
    """

    def __init__(self, feed: Feed) -> None:
        self._country_code, self._is_for_land = feed.country_code, feed.is_for_land
        self._coastal = {number for number, each in enumerate(feed.entries) if each.is_coastal}
        self._by_region: defaultdict[str, Mentions] = defaultdict(Mentions)
        self._by_polygon: defaultdict[bytes, Mentions] = defaultdict(Mentions)
        self._by_subdivision: defaultdict[int, Mentions] = defaultdict(Mentions)
        self._unlocated = Mentions()
        for number, entry in enumerate(feed.entries):
            for area in entry.areas:
                for code in area.regions:
                    self._by_region[code].add(number, area.name)
                for polygon in area.polygons:
                    self._by_polygon[polygon].add(number, area.name)
                for subdivision in area.subdivisions:
                    self._by_subdivision[subdivision].add(number, area.name)
                if not (area.is_exact and (area.regions or area.polygons or area.subdivisions)):
                    self._unlocated.add(number, area.name)
        self._shapes = {polygon: Shape([polygon]) for polygon in self._by_polygon}
        # A polygon does not say whether it is at sea. One that holds no town may be.
        self._townless = {
            polygon
            for polygon, shape in self._shapes.items()
            if feed.country_code not in LANDLOCKED
            and not any(towns.of_country(feed.country_code).inside(shape))
        }
        self._offshore_polygons = [
            polygon
            for polygon, mentions in self._by_polygon.items()
            if polygon in self._townless or self._for_the_coast(mentions)
        ]
        self._across: dict[Footprint, ByReach] = {}

    def around(self, place: Location, *, at_sea: bool) -> ByReach:
        """The warned areas that contain the place, those that might, and those off its shore."""
        point, found = (place.latitude, place.longitude), ByReach(list, unsure=[*self._unlocated])
        doubt_km = self._doubt_km(place)
        for polygon, shape in self._shapes.items():
            if shape.contains(point):
                found["inside"] += self._by_polygon[polygon]
            elif doubt_km and shape.km_from(point, up_to=doubt_km) <= doubt_km:
                found["unsure"] += self._by_polygon[polygon]
        for polygon in self._shapes if at_sea else self._offshore_polygons:
            if self._shapes[polygon].km_from(point, up_to=COAST_KM) <= COAST_KM:
                mentions, is_townless = self._by_polygon[polygon], polygon in self._townless
                found["inside"] += self._for_the_coast(mentions)
                if is_townless or at_sea:
                    found["inside" if is_townless and at_sea else "unsure"] += mentions
        if self._by_region:
            near = outlines.around(self._country_code, point, is_ashore=place.kind != "point")
            for code in sorted(self._by_region.keys() & (near.land | near.coast)):
                mentions = self._by_region[code]
                is_inside = at_sea or code in near.land or code in near.sea
                found["inside" if is_inside else "offshore"] += mentions
                found["inside"] += self._for_the_coast(mentions)
            is_far_at_sea = near.sea and not country_code_of(place)
            if not (near.land or is_far_at_sea):
                found["unsure"] += self._on_land()
        if self._by_subdivision:
            likely, possible = towns.whereabouts(self._country_code, place)
            for subdivision, mentions in self._by_subdivision.items():
                if subdivision in likely | possible or not possible:
                    found["inside" if subdivision in likely else "unsure"] += mentions
        return found

    def across(self, footprint: Footprint) -> ByReach:
        """The warned areas that overlap a region, those that might, and those off its shore."""
        if footprint not in self._across:
            self._across[footprint] = self._classify(footprint)
        return self._across[footprint]

    def _classify(self, footprint: Footprint) -> ByReach:
        found = ByReach(list)
        for polygon, mentions in self._by_polygon.items():
            reach = footprint.reach_of_polygon(self._shapes[polygon])
            found[reach] += mentions
            found["inside"] += self._for_the_coast(mentions) if reach == "unsure" else []
        for code, mentions in self._by_region.items():
            where = _reach_of_outline(footprint, self._country_code, code)
            found[where] += mentions
            found["inside"] += self._for_the_coast(mentions) if where == "offshore" else []
        for subdivision in self._by_subdivision.keys() & footprint.subdivisions:
            found["inside"] += self._by_subdivision[subdivision]
        found.pop("outside", None)
        return found

    def _doubt_km(self, place: Location) -> float:
        """How far outside a polygon its warning may still be meant for the place.

        Bare coordinates that are not at a town may be at sea, off a warned coast.
        """
        if not self._is_for_land:
            return 0
        point, known = (place.latitude, place.longitude), towns.of_country(self._country_code)
        may_be_at_sea = place.kind == "point" and not known.within(towns.SAME_TOWN_KM, point)
        return TERRITORIAL_WATERS_KM if may_be_at_sea else BORDER_KM

    def _for_the_coast(self, mentions: Mentions) -> list[Mention]:
        return [(number, name) for number, name in mentions if number in self._coastal]

    def _on_land(self) -> list[Mention]:
        known = outlines.of_country(self._country_code)
        at_sea = {code for code in known if known[code].is_sea}
        return [
            each for code, some in self._by_region.items() if code not in at_sea for each in some
        ]


@lru_cache(8192)
def _reach_of_outline(
    footprint: Footprint, country_code: str, code: str
) -> Reach | Literal["offshore"]:
    outline = outlines.of_country(country_code)[code]
    if outline.is_sea:
        return "offshore" if footprint.is_near(outline.shape) else "outside"
    return footprint.reach_of_district(outline.shape)


def parse_ring(polygon: str) -> list[float]:
    """Parse a CAP polygon. Raises ValueError unless it has at least three corners."""
    ring = list(map(float, polygon.replace(",", " ").split()))
    if len(ring) < 6 or len(ring) % 2 or not all(abs(number) <= 180 for number in ring):
        raise ValueError("it is no polygon")
    return ring


def _by_entry(mentions: list[Mention]) -> dict[int, list[str]]:
    names = defaultdict(list)
    for number, name in mentions:
        names[number].append(name)
    return names


def _for_areas(entry: FeedEntry, names: Iterable[str], *, is_offshore: bool = False) -> Alert:
    area = AREA_SEPARATOR.join(dict.fromkeys(names))
    return _unpack_alert(entry.alert).model_copy(update={"area": area, "is_offshore": is_offshore})
