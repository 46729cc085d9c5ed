"""A country's warnings as we keep them, and those of them that hold for a place."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from pydantic import BaseModel

from tools.weather.domain.alerts import Alert, Alerts
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Readings
from tools.weather.domain.shapes import Shape
from tools.weather.sources.meteoalarm import outlines


class WarnedArea(BaseModel):
    """With neither regions nor polygons, nobody knows where it is."""

    name: str
    regions: list[str] = []  # Codes of outlines.
    polygons: list[str] = []  # Each as "lat,lon lat,lon ...".


class FeedEntry(BaseModel):
    alert: Alert
    areas: list[WarnedArea]
    is_coastal: bool = False


class Feed(Readings):
    country_code: str
    entries: list[FeedEntry]

    @cached_property
    def areas(self) -> "AreaIndex":
        return AreaIndex(self)

    def prepare(self) -> "AreaIndex":
        """Do the slow part now, so that no caller has to."""
        return self.areas

    def everywhere(self) -> Alerts:
        named = (_for_areas(each, (area.name for area in each.areas)) for each in self.entries)
        return Alerts(alerts=list(named), is_verbatim=True)

    def at(self, place: Location) -> Alerts:
        inside, unsure = self.areas.around(place) if self.entries else ({}, {})
        return Alerts(
            alerts=[_for_areas(self.entries[number], inside[number]) for number in inside],
            unmatched=[
                _for_areas(self.entries[number], [name])
                for number in unsure
                if number not in inside
                for name in unsure[number]
            ],
            is_verbatim=True,
        )


Mention = tuple[int, str]  # The number of an entry, and its name for an area.
NamesByEntry = dict[int, list[str]]


class AreaIndex:
    """A stormy day has thousands of areas, and every forecast in the country looks at them."""

    def __init__(self, feed: Feed) -> None:
        self._country_code = feed.country_code
        self._coastal = {number for number, each in enumerate(feed.entries) if each.is_coastal}
        self._by_region: defaultdict[str, list[Mention]] = defaultdict(list)
        self._by_polygon: defaultdict[str, list[Mention]] = defaultdict(list)
        self._unplaced: list[Mention] = []
        for number, entry in enumerate(feed.entries):
            for area in entry.areas:
                for code in area.regions:
                    self._by_region[code].append((number, area.name))
                for polygon in area.polygons:
                    self._by_polygon[polygon].append((number, area.name))
                if not (area.regions or area.polygons):
                    self._unplaced.append((number, area.name))
        self._shapes = {polygon: Shape([ring_of(polygon)]) for polygon in self._by_polygon}

    def around(self, place: Location) -> tuple[NamesByEntry, NamesByEntry]:
        """The warned areas that hold the place, and those that might."""
        point, inside, unsure = (place.latitude, place.longitude), [], self._unplaced
        for polygon, shape in self._shapes.items():
            if (km := shape.km_from(point, up_to=outlines.COAST_KM)) <= outlines.COAST_KM:
                inside += self._reaching(self._by_polygon[polygon], is_inside=km == 0)
        if self._by_region:
            near = outlines.around(self._country_code, point, is_ashore=place.kind != "point")
            for code in sorted(self._by_region.keys() & (near.land | near.coast)):
                is_inside = code in near.land or code in near.sea
                inside += self._reaching(self._by_region[code], is_inside=is_inside)
            if not near.land:
                unsure = unsure + self._on_land()
        return _by_entry(inside), _by_entry(unsure)

    def _reaching(self, mentions: list[Mention], *, is_inside: bool) -> list[Mention]:
        return [each for each in mentions if is_inside or each[0] in self._coastal]

    def _on_land(self) -> list[Mention]:
        known = outlines.of_country(self._country_code)
        at_sea = {code for code in known if known[code].is_sea}
        return [
            each for code, some in self._by_region.items() if code not in at_sea for each in some
        ]


def ring_of(polygon: str) -> list[float]:
    """Raises ValueError unless it has three corners or more."""
    ring = list(map(float, polygon.replace(",", " ").split()))
    if len(ring) < 6 or len(ring) % 2 or not all(abs(number) <= 180 for number in ring):
        raise ValueError("it is no polygon")
    return ring


def _by_entry(mentions: list[Mention]) -> NamesByEntry:
    names = defaultdict(list)
    for number, name in mentions:
        names[number].append(name)
    return names


def _for_areas(entry: FeedEntry, names: Iterable[str]) -> Alert:
    return entry.alert.model_copy(update={"area": "; ".join(dict.fromkeys(names))})
