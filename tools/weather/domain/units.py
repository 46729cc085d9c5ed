"""Converts stored metric values to what the caller asked for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Unit:
    symbol: str
    per_metric: float = 1
    offset: float = 0
    digits: int = 1

    def __call__(self, metric: float | None) -> float | None:
        if metric is None:
            return None
        value = round(float(metric * self.per_metric + self.offset), self.digits)
        return int(value) if value.is_integer() else value  # "0" is shorter than "0.0".

    def write(self, metric: float | None) -> str:
        space = "" if self.symbol.startswith(("°", "%")) else " "
        return f"{self(metric)}{space}{self.symbol}".rstrip()


@dataclass(frozen=True)
class System:
    temperature: Unit
    wind_speed: Unit
    precipitation: Unit
    snowfall: Unit
    pressure: Unit
    wave_height: Unit


PLAIN = Unit("")
WHOLE = Unit("", digits=0)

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
