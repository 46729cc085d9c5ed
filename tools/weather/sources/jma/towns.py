"""The outlines of the towns for which JMA warns, and the warnings of a place or an area.

A "town" is one of JMA's 1,805 smallest areas: a municipality, or a part of a large one.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from tools.weather.domain.alerts import (
    AREA_SEPARATOR,
    BORDER_KM,
    OUTSIDE_KM,
    Alert,
    Alerts,
    AlertText,
    parse_grade,
)
from tools.weather.domain.geometry import Shape
from tools.weather.domain.location import Location
from tools.weather.sources.jma.parser import Bulletin, Bulletins, WarningMap

Json = dict[str, Any]

# The parts of a municipality share the first five digits of their codes. But each ward of these
# cities counts as a municipality, so their wards share only these digits.
CITIES_OF_WARDS = {"Tokyo": "131", "Kobe": "281", "Hiroshima": "341"}
NEARBY_KM = 40  # A point that is in no town is told of the warnings within this distance.
MAX_TEXTS = 3  # A warning that comes from more reports than this is given without their texts.


class Town(NamedTuple):
    code: str
    name: str
    name_ja: str
    shape: Shape


class Outline(NamedTuple):
    """A town in the form in which it is stored. Its rings are those of a Shape."""

    code: str
    name: str
    name_ja: str
    rings: list[list[float]]


def parse_outlines(document: Json) -> list[Outline]:
    """Parse one of JMA's GeoJSON files.

    Any damage raises an error, because a town that was left out would get its neighbour's warnings.
    """
    outlines = [_parse_outline(feature) for feature in document["features"]]
    if not outlines:
        raise ValueError("it has no outlines")
    # The southern Kuril Islands are drawn with a word for a code, and get no warnings.
    return [each for each in outlines if each.code.isdigit()]


def _parse_outline(feature: Json) -> Outline:
    names, geometry = feature["properties"], feature["geometry"]
    polygons = geometry["coordinates"]
    rings = [
        [float(number) for longitude, latitude in ring for number in (latitude, longitude)]
        for polygon in ([polygons] if geometry["type"] == "Polygon" else polygons)
        for ring in polygon
    ]
    shape = Shape(rings)
    if not (15 < shape.south < shape.north < 50 and 120 < shape.west < shape.east < 160):
        raise ValueError("an outline is not in Japan")
    name, name_ja = str(names.get("enName") or names["name"]), str(names["name"])
    return Outline(names["code"], name[:100], name_ja[:100], rings)


class Japan(NamedTuple):
    """All that is needed to find warnings."""

    towns: Mapping[str, Town]  # By code.
    weather: WarningMap
    floods: Bulletins

    def at(self, place: Location) -> Alerts:
        """The warnings of a place's town, and of any other whose border is as good as there."""
        point = (place.latitude, place.longitude)

        def within(reach: float) -> dict[str, float]:
            towns = self.towns.values()
            found = ((town.code, town.shape.km_from(point, up_to=reach)) for town in towns)
            return {code: km for code, km in found if km <= reach}

        if not (near := within(OUTSIDE_KM)):
            return self._alerts(set(), possible=within(NEARBY_KM))
        nearest = min(near, key=near.__getitem__)
        own = {code for code, km in near.items() if km <= near[nearest] + BORDER_KM}
        if place.kind == "town" and not place.is_district:
            wards = CITIES_OF_WARDS.get(place.name)
            own |= self._beginning(wards if wards and nearest.startswith(wards) else nearest[:5])
        return self._alerts(own)

    def across(self, iso_code: str) -> Alerts:
        """The warnings of "JP", or of a prefecture such as "JP-13". JMA uses ISO's numbers."""
        prefecture = iso_code.partition("-")[2]
        undrawn = {code for code in self.weather.reported if code.startswith(prefecture)}
        return self._alerts(self._beginning(prefecture) | undrawn)

    def _beginning(self, digits: str) -> set[str]:
        return {code for code in self.towns if code.startswith(digits)}

    def _alerts(self, own: set[str], possible: Iterable[str] = ()) -> Alerts:
        """The warnings for the towns `own`. With none of those, there is no all-clear.

        A warned area that has no outline may be anywhere in its prefecture.
        """
        bulletins = [*self.weather.in_force, *self.floods.in_force]
        prefectures = {code[:2] for code in own}
        undrawn = {code for each in bulletins for code in each.areas if code not in self.towns}
        unsure = {code for code in undrawn - own if code[:2] in prefectures}.union(possible)
        alerts = self._by_kind(bulletins, own)
        is_reported = bool(own) and own <= self.weather.reported
        return Alerts(
            alerts=list(alerts.values()),
            unmatched=[
                alert
                for code, alert in self._by_kind(bulletins, unsure).items()
                if code not in alerts
            ],
            is_whole=is_reported and self.weather.is_whole and self.floods.is_whole,
            is_verbatim=True,  # Japanese has no spaces at which a text could be shortened.
        )

    def _by_kind(self, bulletins: Iterable[Bulletin], areas: set[str]) -> dict[str, Alert]:
        """One alert for each kind of warning that is in force in any of the areas."""
        by_kind = defaultdict(list)
        for bulletin in bulletins:
            if not areas.isdisjoint(bulletin.areas):
                by_kind[bulletin.code].append(bulletin)
        return {code: self._alert(same, areas) for code, same in by_kind.items()}

    def _alert(self, same: Sequence[Bulletin], areas: set[str]) -> Alert:
        """A report repeats the warnings that still stand, so its time is not their start."""
        first = same[0]
        codes = sorted({code for each in same for code in each.areas} & areas)
        towns = [(code, self.towns.get(code)) for code in codes]
        names = (town.name if town else f"JMA's area {code}" for code, town in towns)
        names_ja = (town.name_ja if town else f"区域 {code}" for code, town in towns)
        texts = dict.fromkeys(each.text for each in same if each.text)
        return Alert(
            id=f"jma-{first.code}-{codes[0]}",
            event=first.event,
            **parse_grade(first.level),
            area=AREA_SEPARATOR.join(names),
            description="\n".join(texts) if 0 < len(texts) <= MAX_TEXTS else None,
            sender="Japan Meteorological Agency",
            issued=max((each.issued for each in same if each.issued), default=None),
            confirmed=datetime.now(UTC),
            translations={
                "ja": AlertText(
                    event=first.event_ja, area=AREA_SEPARATOR.join(names_ja), sender="気象庁"
                )
            },
        )
