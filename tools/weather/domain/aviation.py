"""Airports' reports (METAR) and forecasts (TAF), and the choice of a station for a place.

Cloud heights stay in feet, the unit in which they are both reported and classified.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, get_args

from pydantic import Field

from tools.weather.domain.clock import HOUR, Interval
from tools.weather.domain.geometry import EARTH_RADIUS_KM
from tools.weather.domain.location import Location
from tools.weather.domain.readings import Readings
from tools.weather.domain.units import METRES_A_MILE

FOG_BELOW_METRES = 1000

FlightCategory = Literal["LIFR", "IFR", "MVFR", "VFR"]
Change = Literal["FM", "BECMG", "TEMPO", "PROB"]
VisibilityBound = Literal["at_least", "below"]
# NSC is no cloud below 5,000 ft, with nothing said of any above. OVX is a hidden sky.
Cover = Literal["CLR", "NSC", "FEW", "SCT", "BKN", "OVC", "OVX"]

WORST_FIRST: tuple[FlightCategory, ...] = get_args(FlightCategory)
THINNEST_FIRST: tuple[Cover, ...] = get_args(Cover)
CEILING_COVERS = ("BKN", "OVC", "OVX")


class Wind(Readings):
    speed: float = Field(ge=0)
    gusts: float | None = None
    direction: float | None = Field(None, ge=0, le=360)
    is_variable: bool = False


class Visibility(Readings):
    metres: float = Field(ge=0)
    bound: VisibilityBound | None = None
    is_in_miles: bool = False  # Whether the airport reports it in miles.


class CloudLayer(Readings):
    cover: Cover
    feet: int | None = None  # Above the ground.


class AirportWeather(Readings):
    """The weather in a report or a forecast group. A part that is not stated is None."""

    wind: Wind | None = None
    visibility: Visibility | None = None
    phenomena: tuple[str, ...] | None = None  # Codes such as "-SHRA". Empty if there are none.
    clouds: tuple[CloudLayer, ...] | None = None  # Lowest first, and never empty.

    def changed_by(self, change: "AirportWeather") -> "AirportWeather":
        """This weather, with the parts that the change states replaced."""
        return self.model_copy(update={name: part for name, part in change if part is not None})

    @property
    def ceiling(self) -> CloudLayer | None:
        """The lowest layer that hides over half the sky. Its height may not be known."""
        return next((layer for layer in self.clouds or () if layer.cover in CEILING_COVERS), None)

    @property
    def cover(self) -> Cover | None:
        covers = (layer.cover for layer in self.clouds or ())
        return max(covers, key=THINNEST_FIRST.index, default=None)

    @property
    def flight_category(self) -> FlightCategory | None:
        """The worse of the categories of the ceiling and the visibility.

        If one of the two is unknown, only the worst category, LIFR, is certain.
        """
        both = (self.category_of_ceiling, self.category_of_visibility)
        if None in both and "LIFR" not in both:
            return None
        return min(filter(None, both), key=WORST_FIRST.index)

    @property
    def has_no_fog(self) -> bool:
        is_clear_enough = self.visibility is not None and self.visibility.metres >= FOG_BELOW_METRES
        return is_clear_enough and not any("FG" in code for code in self.phenomena or ())

    @property
    def category_of_ceiling(self) -> FlightCategory | None:
        if self.ceiling is None:
            return "VFR" if self.clouds else None
        if (feet := self.ceiling.feet) is None:
            return None
        return "LIFR" if feet < 500 else "IFR" if feet < 1000 else "MVFR" if feet <= 3000 else "VFR"

    @property
    def category_of_visibility(self) -> FlightCategory | None:
        if self.visibility is None:
            return None
        miles = round(self.visibility.metres / METRES_A_MILE, 2)
        return "LIFR" if miles < 1 else "IFR" if miles < 3 else "MVFR" if miles <= 5 else "VFR"


class Station(Readings):
    id: str = Field(pattern="^[A-Z0-9]{3,5}$")
    name: str
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)
    elevation_m: int | None = None


class Metar(Readings):
    station: Station
    time: int
    weather: AirportWeather
    raw: str = ""
    temperature: float | None = Field(None, gt=-100, lt=100)
    dew_point: float | None = Field(None, gt=-100, lt=100)
    sea_level_pressure: float | None = None
    altimeter: float | None = None
    precipitation: float | None = None  # Since the last hourly report.
    stated_category: FlightCategory | None = None

    @property
    def flight_category(self) -> FlightCategory | None:
        """Our category, or else the source's, unless the ceiling's height is unknown."""
        ceiling = self.weather.ceiling
        is_unmeasured = ceiling is not None and ceiling.feet is None
        return self.weather.flight_category or (None if is_unmeasured else self.stated_category)

    @property
    def humidity(self) -> float | None:
        """The relative humidity, by the Magnus formula. Reports do not state it."""
        if self.temperature is None or self.dew_point is None:
            return None
        air, dew = (17.625 * each / (243.04 + each) for each in (self.temperature, self.dew_point))
        return min(100, 100 * math.exp(dew - air))


class TafGroup(Readings):
    """One line of a forecast. The first line has no `change`."""

    start: int
    end: int  # For BECMG, when the change is complete.
    weather: AirportWeather
    change: Change | None = None
    probability: int | None = Field(None, ge=0, le=100)
    raw: str = ""

    @property
    def is_temporary(self) -> bool:
        return self.change in ("TEMPO", "PROB")


class Taf(Readings):
    issued: int
    start: int
    end: int
    groups: list[TafGroup]


class LatestMetar(Readings):
    """The best report for a place. The lack of one is cached too."""

    metar: Metar | None = None


class LatestTaf(Readings):
    taf: Taf | None = None


_CODE = re.compile(
    r"(?P<strength>[-+]?)(?P<nearby>VC)?(?P<manner>MI|PR|BC|DR|BL|SH|TS|FZ)?"
    r"(?P<kinds>(?:DZ|RA|SN|SG|IC|PL|GR|GS|UP|BR|FG|FU|VA|DU|SA|HZ|PY|PO|SQ|FC|SS|DS){0,3})"
)
_STRENGTHS = ("-", "", "+")
_OBSCURING = {"BR", "FU", "VA", "DU", "SA", "HZ", "PY"}
_SKIES = {
    "CLR": "clear",
    "FEW": "mainly_clear",
    "SCT": "partly_cloudy",
    "BKN": "partly_cloudy",
    "OVC": "overcast",
}
# Light, moderate and heavy, by manner and kind. The first that is reported names the weather.
_CONDITIONS = {
    ("FZ", "RA"): ("light_freezing_rain", "heavy_freezing_rain", "heavy_freezing_rain"),
    ("FZ", "DZ"): ("light_freezing_drizzle", "dense_freezing_drizzle", "dense_freezing_drizzle"),
    ("SH", "SN"): ("light_snow_showers", "moderate_snow_showers", "heavy_snow_showers"),
    ("", "SN"): ("light_snow", "moderate_snow", "heavy_snow"),
    ("", "SG"): ("snow_grains",) * 3,
    ("FZ", "FG"): ("rime_fog",) * 3,
    ("", "FG"): ("fog",) * 3,
    ("SH", "RA"): ("light_rain_showers", "moderate_rain_showers", "heavy_rain_showers"),
    ("", "RA"): ("light_rain", "moderate_rain", "heavy_rain"),
    ("", "DZ"): ("light_drizzle", "moderate_drizzle", "dense_drizzle"),
}


class Phenomenon(NamedTuple):
    strength: str  # "-", "" or "+".
    is_nearby: bool  # Seen from the airport, but not at it.
    manner: str
    kinds: tuple[str, ...]


def parse_phenomenon(code: str) -> Phenomenon | None:
    """Parse a weather code such as "-SHRA". None if it is not one."""
    found = _CODE.fullmatch(code)
    if not found or not (found["kinds"] or found["manner"] in ("SH", "TS")):
        return None
    kinds = tuple(re.findall("..", found["kinds"]))
    return Phenomenon(found["strength"], bool(found["nearby"]), found["manner"] or "", kinds)


def condition_of(weather: AirportWeather) -> str | None:
    """Our name for the weather, as in a forecast. None for weather that has none, such as hail."""
    here = [
        each
        for each in map(parse_phenomenon, weather.phenomena or ())
        if each and not each.is_nearby
    ]
    if storms := [each for each in here if each.manner == "TS"]:
        return "heavy_thunderstorm" if storms[0].strength == "+" else "thunderstorm"
    if mixed := [each for each in here if {"RA", "SN"} <= set(each.kinds) and each.manner != "FZ"]:
        return f"{('light', 'moderate', 'heavy')[_STRENGTHS.index(mixed[0].strength)]}_sleet"
    for (manner, kind), names in _CONDITIONS.items():
        for each in here:
            if each.manner == manner and kind in each.kinds:
                return names[_STRENGTHS.index(each.strength)]
    is_only_hazy = all(_OBSCURING.issuperset(each.kinds) for each in here)
    return _SKIES.get(weather.cover or "") if is_only_hazy else None


class TafPeriod(NamedTuple):
    """An interval of a forecast, with its complete weather."""

    interval: Interval
    # What the group does not state is filled in from the prevailing weather.
    weather: AirportWeather
    group: TafGroup


def taf_periods(taf: Taf) -> list[TafPeriod]:
    """Resolve a TAF's groups into periods that are each complete in themselves.

    They are sorted by start, with prevailing weather before temporary weather. While a BECMG is
    under way either state may hold, so two prevailing periods overlap there.
    """
    prevailing = list(_prevailing(taf))
    temporary = [
        TafPeriod(
            base.interval.inside(Interval(group.start, group.end)),
            base.weather.changed_by(group.weather),
            group,
        )
        for group in taf.groups
        if group.is_temporary
        for base in prevailing
    ]
    periods = (period for period in (*prevailing, *temporary) if period.interval.seconds)
    return sorted(periods, key=lambda period: period.interval.start)


def periods_during(periods: Sequence[TafPeriod], intervals: Sequence[Interval]) -> list[TafPeriod]:
    """The periods, cut to those intervals."""
    cut = (
        period._replace(interval=period.interval.inside(interval))
        for interval in intervals
        for period in periods
    )
    return [period for period in cut if period.interval.seconds]


def _prevailing(taf: Taf) -> Iterator[TafPeriod]:
    groups = sorted(
        (group for group in taf.groups if not group.is_temporary),
        key=lambda group: (group.start, group.change == "BECMG"),
    )
    weather = AirportWeather()
    for index, group in enumerate(groups):
        weather = weather.changed_by(group.weather) if group.change == "BECMG" else group.weather
        later = groups[index + 1 :]
        # A group lasts until the next BECMG is complete, or until any later FM begins.
        ends = [each.end for each in later[:1] if each.change == "BECMG"]
        ends += [each.start for each in later if each.change != "BECMG"]
        interval = Interval(group.start, min(ends, default=taf.end))
        yield TafPeriod(interval.inside(Interval(taf.start, taf.end)), weather, group)


SAME_AIRPORT_KM = 3
NEAR_KM = 15
FARTHEST_KM = 150
SIMILAR_HEIGHT_METRES = 200
RECENT_SECONDS = 90 * 60
OLDEST_SECONDS = 12 * HOUR
CLOCK_ERROR_SECONDS = 15 * 60  # Some stations stamp a report with the coming hour.
METRES_AS_BAD_AS_A_KM = 20


class Box(NamedTuple):
    south: float
    west: float
    north: float
    east: float


def boxes_around(place: Location, km: float) -> list[Box]:
    """Boxes that cover every point within that distance. Across the date line there are two."""
    angle = km / EARTH_RADIUS_KM
    south, north = (place.latitude + side * math.degrees(angle) for side in (-1, 1))
    if south <= -90 or north >= 90:
        return [Box(max(south, -90), -180, min(north, 90), 180)]
    reach = math.degrees(math.asin(math.sin(angle) / math.cos(math.radians(place.latitude))))
    west, east = place.longitude - reach, place.longitude + reach
    if west < -180 or east > 180:
        return [Box(south, west % 360, north, 180), Box(south, -180, north, east % 360 - 360)]
    return [Box(south, west, north, east)]


def km_between(place: Location, station: Station) -> float:
    """The great-circle distance, which is right at the date line and the poles too."""
    here, there = math.radians(place.latitude), math.radians(station.latitude)
    east = math.radians(station.longitude - place.longitude)
    haversine = (
        math.sin((there - here) / 2) ** 2
        + math.cos(here) * math.cos(there) * math.sin(east / 2) ** 2
    )
    return 2 * EARTH_RADIUS_KM * math.asin(min(1, math.sqrt(haversine)))


def metres_above(place: Location, station: Station) -> int | None:
    """How much higher the station is than the place."""
    if place.elevation_m is None or station.elevation_m is None:
        return None
    return station.elevation_m - place.elevation_m


def airport_code(place: Location) -> str | None:
    """The code in an `airport:` id. An airport that the geocoder found has no such id."""
    source, _, code = place.id.partition(":")
    return code if source == "airport" else None


def is_own_station(place: Location, station: Station) -> bool:
    """Whether the place is an airport, and this is its own station."""
    if code := airport_code(place):
        # A US airfield with only a national code reports with a K before it.
        return station.id in (code, f"K{code}")
    return place.kind == "airport" and km_between(place, station) <= SAME_AIRPORT_KM


def remoteness(place: Location, metar: Metar, now: float) -> float:
    """How badly a report suits a place: the distance in km, plus penalties for height and age."""
    height = abs(metres_above(place, metar.station) or 0) / METRES_AS_BAD_AS_A_KM
    minutes_overdue = max(0, now - metar.time - RECENT_SECONDS) / 60
    return km_between(place, metar.station) + height + minutes_overdue


def best_report(place: Location, metars: Iterable[Metar], now: float) -> Metar | None:
    """An airport's own latest report, or else the one with the least `remoteness`."""
    latest: dict[str, Metar] = {}
    for metar in sorted(metars, key=lambda metar: -metar.time):
        if -CLOCK_ERROR_SECONDS <= now - metar.time <= OLDEST_SECONDS:
            latest.setdefault(metar.station.id, metar)
    if own := [metar for metar in latest.values() if is_own_station(place, metar.station)]:
        return min(own, key=lambda metar: km_between(place, metar.station))
    in_reach = (each for each in latest.values() if km_between(place, each.station) <= FARTHEST_KM)
    return min(in_reach, key=lambda metar: remoteness(place, metar, now), default=None)
