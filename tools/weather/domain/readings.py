"""Weather as we store it: metric, in UTC instants, and the same from every provider.

These forms are saved in the database. Add fields only with defaults. A change to Period, which is
saved as a row of values, needs a migration.
"""

import calendar
from datetime import date, datetime
from functools import lru_cache
from types import GenericAlias
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator, TypeAdapter

HOUR = 3600

Provider = Literal["open-meteo", "met-norway", "nws"]


class Data(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    provider: Provider


class Period(NamedTuple):
    """The weather for `hours` from `start`. Amounts and gusts are of that whole time."""

    start: int
    hours: int = 1
    condition: str | None = None
    temperature: float | None = None
    apparent_temperature: float | None = None
    precipitation: float | None = None
    precipitation_probability: float | None = None
    snowfall: float | None = None
    wind_speed: float | None = None
    wind_gusts: float | None = None
    uv_index: float | None = None
    temperature_min: float | None = None
    temperature_max: float | None = None

    @property
    def end(self) -> int:
        return self.start + self.hours * HOUR


_Rows: Any = GenericAlias(list, GenericAlias(tuple, tuple(Period.__annotations__.values())))
_rows: TypeAdapter[list[tuple[Any, ...]]] = TypeAdapter(
    _Rows, config=ConfigDict(allow_inf_nan=False)
)


@lru_cache(16_384, typed=True)
def _shared(value: Any) -> Any:
    """Readings repeat, and one object for all that are equal more than halves a forecast's size."""
    return abs(value) if value == 0 else value  # Or else -0.0 could stand in for every 0.0.


def _periods(rows: Any) -> list[Period]:
    # As plain tuples, which pydantic checks five times as fast as named ones.
    return [Period._make(map(_shared, row)) for row in _rows.validate_python(rows)]


Periods = Annotated[
    list[Period], PlainValidator(_periods), PlainSerializer(list, return_type=_Rows)
]


class Moment(BaseModel):
    """Readings at one time, by the names that answers give them."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    time: int
    values: dict[str, float]
    condition: str | None = None


class Series(Data):
    periods: Periods


class Forecast(Series):
    current: Moment | None = None
    # MET Norway's terms: do not ask again before it expires, and then only if it has changed.
    expires: float = 0
    last_modified: str = ""


class Day(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    date: date
    values: dict[str, float]


class Month(BaseModel):
    year: int
    month: int
    days: int  # How many of them had every value.
    temperature_min: float | None
    temperature_max: float | None
    typical_low: float | None
    typical_high: float | None
    precipitation: float | None
    snowfall: float | None
    wet_days: float | None

    @property
    def is_whole(self) -> bool:
        return self.days == calendar.monthrange(self.year, self.month)[1]


class Months(Data):
    months: list[Month]


class AirQuality(Data):
    current: Moment
    hours: list[Moment]


class Marine(Data):
    current: Moment
    days: list[Day]

    @property
    def is_covered(self) -> bool:
        """Inland, the provider sends nulls, or from one of its models zeros."""
        heights = [day.values.get("wave_height_max") for day in self.days]
        return any([self.current.values.get("wave_height"), *heights])


class Alert(BaseModel):
    id: str
    event: str
    severity: str
    headline: str | None = None
    area: str | None = None
    description: str | None = None
    instruction: str | None = None
    starts: datetime | None = None
    ends: datetime | None = None


class Alerts(Data):
    is_covered: bool = True
    alerts: list[Alert] = []
