"""The data that the sources return: metric, in UTC instants, and alike for every provider.

These models are stored by their fields' names, so a new field needs a default.
"""

import calendar
import time
from datetime import date
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from tools.weather.domain.timeline import Timeline


class Readings(BaseModel):
    """The base of all the weather models that are stored."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, arbitrary_types_allowed=True)


class Moment(Readings):
    """The values at one time, keyed by our names for them."""

    time: int
    values: dict[str, float]
    condition: str | None = None
    seconds: int = 900  # The length of time that its amounts cover.


class Hourly(Readings):
    timeline: Timeline
    elevation: float | None = None  # The height in metres that the provider assumed for the place.


class Expiring(Readings):
    """Data with the HTTP cache headers of its reply, for a source that requires their use."""

    expires: float = 0
    last_modified: str = ""


class Nowcast(Expiring):
    """Precipitation in steps of minutes. It has no steps where its source cannot see."""

    issued_at: float = 0
    # Each step's start, its end, and its rate in mm an hour, if that is known.
    steps: list[tuple[int, int, Annotated[float, Field(ge=0, le=1000)] | None]] = []


class OlderHours(Readings):
    """Describes hours that were kept from an earlier forecast, at one end of a fallback's."""

    provider: str
    fetched_at: float
    edge: int  # The instant at which they meet the fallback's own hours.


class Forecast(Hourly, Expiring):
    current: Moment | None = None
    nowcast: Nowcast | None = None
    older_start: OlderHours | None = None
    older_end: OlderHours | None = None

    @property
    def reaches_now(self) -> bool:
        """Whether it has a temperature from now on. If not, it must not replace a stored one."""
        now, temperatures = time.time(), self.timeline.column("temperature")
        steps = zip(reversed(self.timeline.ends), reversed(temperatures), strict=True)
        return any(end > now and temperature is not None for end, temperature in steps)

    def reaching_now(self) -> "Forecast":
        if not self.reaches_now:
            raise ValueError("the forecast does not reach the present")
        return self


class Day(Readings):
    date: date
    values: dict[str, float]


class Month(BaseModel):
    year: int
    month: int
    days: int  # How many of its days had complete data.
    temperature_min: float | None
    temperature_max: float | None
    typical_low: float | None
    typical_high: float | None
    precipitation: float | None
    snowfall: float | None
    wet_days: float | None
    frost_days: float | None = None
    first_frost_day: int | None = None
    last_frost_day: int | None = None
    temperature_mean: float | None = None  # Over the hours of its complete days.
    coldest_day: int | None = None
    warmest_day: int | None = None

    @property
    def is_whole(self) -> bool:
        return self.days == calendar.monthrange(self.year, self.month)[1]


class Months(Readings):
    months: list[Month]
    # False in stored rows that were summed from the archive's own days, which can be an hour or two
    # from local days.
    has_local_days: bool = False
    elevation: float | None = None  # The height in metres that the provider assumed, or else 0.


class AirQuality(Readings):
    current: Moment
    hours: list[Moment]


class Marine(Readings):
    current: Moment
    days: list[Day]
    hours: list[Moment] = []

    @property
    def is_covered(self) -> bool:
        """Whether the place has waves. Inland, the provider sends nulls, or sometimes zeros."""
        heights = [day.values.get("wave_height_max") for day in self.days]
        return any([self.current.values.get("wave_height"), *heights])
