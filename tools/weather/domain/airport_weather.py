"""What airports report (METAR) and forecast (TAF), and the figures that follow from it.

Cloud heights stay in feet, in which they are both reported and judged.
"""

import math
from typing import Literal, get_args

from pydantic import Field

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
    is_in_miles: bool = False  # Whether the airport itself gives it so.


class CloudLayer(Readings):
    cover: Cover
    feet: int | None = None  # Above the ground.


class AirportWeather(Readings):
    """A part is None where it is not known, or where a change in a forecast does not name it."""

    wind: Wind | None = None
    visibility: Visibility | None = None
    phenomena: tuple[str, ...] | None = None  # Codes such as "-SHRA". Empty if there are none.
    clouds: tuple[CloudLayer, ...] | None = None  # Lowest first, and never empty.

    def changed_by(self, change: "AirportWeather") -> "AirportWeather":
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
        """The worse of the ceiling's and the visibility's. With one unknown, only LIFR is sure."""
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
        """The source's stands in for ours, except under a ceiling that nobody has measured."""
        ceiling = self.weather.ceiling
        is_unmeasured = ceiling is not None and ceiling.feet is None
        return self.weather.flight_category or (None if is_unmeasured else self.stated_category)

    @property
    def humidity(self) -> float | None:
        """By the Magnus formula, as no report holds it."""
        if self.temperature is None or self.dew_point is None:
            return None
        air, dew = (17.625 * each / (243.04 + each) for each in (self.temperature, self.dew_point))
        return min(100, 100 * math.exp(dew - air))


class TafGroup(Readings):
    """One line of a forecast. The first has no `change`."""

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
    """The report that best stands for a place. That there is none is stored too."""

    metar: Metar | None = None


class LatestTaf(Readings):
    taf: Taf | None = None
