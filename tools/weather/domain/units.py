"""Converts stored metric values to the units that the caller asked for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Decimal
from functools import cache, cached_property, lru_cache, partial

from tools.weather.domain.variables import QUANTITIES

METRES_A_FOOT = 0.3048
METRES_A_MILE = 1609.344
KMH_A_KNOT = 1.852
MM_AN_INCH = 25.4


class Unit:
    """A unit of measure. Calling it converts a metric value, and rounds the result for a field.

    `digits` are the decimals of a field, and `spoken_digits` those of a sentence. A small amount,
    such as 0.4 mm, keeps its first digit in a sentence too, if the unit `is_an_amount`.
    """

    def __init__(
        self,
        symbol: str,
        per_metric: float = 1,
        offset: float = 0,
        digits: int = 1,
        spoken_digits: int = 0,
        *,
        is_an_amount: bool = False,
    ) -> None:
        self.symbol, self.per_metric, self.offset, self.digits = symbol, per_metric, offset, digits
        self.spoken_digits, self.is_an_amount = spoken_digits, is_an_amount
        self.suffix = symbol if symbol[:1] in "°%" else f" {symbol}"
        self._spoken = lru_cache(1024)(self._round_for_speech)
        # Values repeat, and rounding is the slowest part of building an hourly row.
        self.convert = lru_cache(2048)(self._convert)

    def __call__(self, metric: float | None) -> float | None:
        return self.convert(metric)

    def column(self, values: Iterable[float | None]) -> list[float | None]:
        return list(map(self.convert, values))

    def to_metric(self, value: float) -> float:
        return (value - self.offset) / self.per_metric

    def write(self, metric: float | None) -> str:
        """Convert a metric value, and write it with the unit's symbol."""
        return f"{self(metric)}{self.suffix}"

    def spoken(self, metric: float) -> float:
        """Convert a metric value, and round it as people say it.

        It is the field's value that is rounded, so that a row of 2.5 is always said as 3.
        """
        return self._spoken(self.convert(metric))

    def say(self, metric: float) -> str:
        """As `write`, but rounded as people say it."""
        return f"{self.spoken(metric)}{self.suffix}"

    def _round_for_speech(self, value: float) -> float:
        exact, last_place = Decimal(str(value)), -self.spoken_digits
        if self.is_an_amount and exact:
            last_place = min(last_place, exact.adjusted())
        return _shortest(float(exact.quantize(Decimal(1).scaleb(last_place), ROUND_HALF_UP)))

    def _convert(self, metric: float | None) -> float | None:
        if metric is None:
            return None
        return _shortest(round(float(metric * self.per_metric + self.offset), self.digits))


def _shortest(value: float) -> float:
    return int(value) if value.is_integer() else value  # "0" is shorter than "0.0".


Amount = partial(Unit, is_an_amount=True)


PLAIN = Unit("")
WHOLE = Unit("", digits=0)
_HOURS = Amount("h", 1 / 3600, digits=2)
_WATT_HOURS = Amount("Wh/m²", digits=0, spoken_digits=-1)
_PERCENT = Unit("%", digits=0)
WIND_UNITS = {
    "km/h": Unit("km/h"),
    "mph": Unit("mph", 1 / 1.609344),
    "m/s": Unit("m/s", 1 / 3.6),
    "kn": Unit("kn", 1 / KMH_A_KNOT),
}


@dataclass(frozen=True, eq=False)
class System:
    """A unit for each quantity. A variable's `quantity` names one of these fields."""

    temperature: Unit
    wind_speed: Unit
    precipitation: Unit
    snowfall: Unit
    pressure: Unit
    wave_height: Unit
    temperature_difference: Unit
    distance: Unit  # Distance, height and snow depth are stored in metres.
    height: Unit
    snow_depth: Unit
    evaporation: Unit
    degree_days: Unit
    duration: Unit = _HOURS  # Stored in seconds.
    energy: Unit = _WATT_HOURS
    percent: Unit = _PERCENT
    plain: Unit = PLAIN
    whole: Unit = WHOLE

    def unit_of(self, name: str) -> Unit:
        """The unit of a variable, or of a figure such as "temperature_max"."""
        return self._units[name]

    def converted(self, values: Mapping[str, float]) -> dict[str, float | None]:
        units = self._units
        return {name: units[name].convert(value) for name, value in values.items()}

    @cached_property
    def _units(self) -> dict[str, Unit]:
        return {name: getattr(self, quantity) for name, quantity in QUANTITIES.items()}


SYSTEMS = {
    "metric": System(
        temperature=Unit("°C"),
        wind_speed=WIND_UNITS["km/h"],
        precipitation=Amount("mm"),
        snowfall=Amount("cm", digits=2),
        pressure=Unit("hPa"),
        wave_height=Amount("m", digits=2, spoken_digits=1),
        temperature_difference=Unit("°C"),
        distance=Amount("km", 1 / 1000, digits=2),
        height=Unit("m", digits=0, spoken_digits=-2),
        snow_depth=Amount("cm", 100),
        evaporation=Amount("mm", digits=2, spoken_digits=1),
        degree_days=Amount("°C days"),
    ),
    "imperial": System(
        temperature=Unit("°F", 9 / 5, 32),
        wind_speed=WIND_UNITS["mph"],
        precipitation=Amount("in", 1 / MM_AN_INCH, digits=2, spoken_digits=1),
        snowfall=Amount("in", 1 / 2.54, digits=2),
        pressure=Unit("inHg", 1 / 33.86389, digits=2, spoken_digits=2),
        wave_height=Amount("ft", 1 / METRES_A_FOOT),
        temperature_difference=Unit("°F", 9 / 5),
        distance=Amount("mi", 1 / METRES_A_MILE, digits=2),
        height=Unit("ft", 1 / METRES_A_FOOT, digits=0, spoken_digits=-2),
        snow_depth=Amount("in", 1 / 0.0254),
        evaporation=Amount("in", 1 / MM_AN_INCH, digits=3, spoken_digits=2),
        degree_days=Amount("°F days", 9 / 5),
    ),
}
SPELLINGS = {
    **dict.fromkeys(("metric", "celsius", "c", "°c", "si"), "metric"),
    **dict.fromkeys(("imperial", "fahrenheit", "f", "°f", "us"), "imperial"),
}
WIND_SPELLINGS = {
    **dict.fromkeys(("km/h", "kmh", "kph", "km/hr"), "km/h"),
    **dict.fromkeys(("mph", "mi/h"), "mph"),
    **dict.fromkeys(("m/s", "ms", "mps"), "m/s"),
    **dict.fromkeys(("kn", "kt", "kts", "knot", "knots"), "kn"),
}

_POINTS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")


@cache
def system_of(name: str, wind_unit: str | None) -> System:
    return replace(SYSTEMS[name], wind_speed=WIND_UNITS[wind_unit]) if wind_unit else SYSTEMS[name]


@lru_cache(512)
def compass(degrees: float) -> str:
    return _POINTS[round(degrees / 45) % 8]
