"""Converts stored metric values to what the caller asked for."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from tools.weather.domain.variables import QUANTITIES


class Unit:
    def __init__(
        self, symbol: str, per_metric: float = 1, offset: float = 0, digits: int = 1
    ) -> None:
        self.symbol, self.per_metric, self.offset, self.digits = symbol, per_metric, offset, digits
        # Readings repeat, and rounding them was the dearest part of an hourly row.
        self._remembered = lru_cache(2048)(self._convert)

    def __call__(self, metric: float | None) -> float | None:
        return self._remembered(metric)

    def column(self, values: Iterable[float | None]) -> list[float | None]:
        return list(map(self._remembered, values))

    def write(self, metric: float | None) -> str:
        space = "" if self.symbol.startswith(("°", "%")) else " "
        return f"{self(metric)}{space}{self.symbol}".rstrip()

    def _convert(self, metric: float | None) -> float | None:
        if metric is None:
            return None
        value = round(float(metric * self.per_metric + self.offset), self.digits)
        return int(value) if value.is_integer() else value  # "0" is shorter than "0.0".


PLAIN = Unit("")
WHOLE = Unit("", digits=0)


@dataclass(frozen=True, eq=False)
class System:
    """A unit for each quantity."""

    temperature: Unit
    wind_speed: Unit
    precipitation: Unit
    snowfall: Unit
    pressure: Unit
    wave_height: Unit
    plain: Unit = PLAIN
    whole: Unit = WHOLE

    def unit_of(self, name: str) -> Unit:
        """For a variable, or for a figure that sums one up."""
        unit: Unit = getattr(self, QUANTITIES[name])
        return unit


SYSTEMS = {
    "metric": System(
        temperature=Unit("°C"),
        wind_speed=Unit("km/h"),
        precipitation=Unit("mm"),
        snowfall=Unit("cm", digits=2),
        pressure=Unit("hPa"),
        wave_height=Unit("m", digits=2),
    ),
    "imperial": System(
        temperature=Unit("°F", 9 / 5, 32),
        wind_speed=Unit("mph", 1 / 1.609344),
        precipitation=Unit("in", 1 / 25.4, digits=2),
        snowfall=Unit("in", 1 / 2.54, digits=2),
        pressure=Unit("inHg", 1 / 33.86389, digits=2),
        wave_height=Unit("ft", 1 / 0.3048),
    ),
}
SPELLINGS = {
    **dict.fromkeys(("metric", "celsius", "c", "°c", "si"), "metric"),
    **dict.fromkeys(("imperial", "fahrenheit", "f", "°f", "us"), "imperial"),
}

_POINTS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")


def compass(degrees: float) -> str:
    return _POINTS[round(degrees / 45) % 8]
