"""What the sources give: metric, in UTC instants, and the same from every provider.

These forms are saved in the database by name, so a new field needs a default.
"""

import calendar
import time
from datetime import date

from pydantic import BaseModel, ConfigDict

from tools.weather.domain.timeline import Timeline


class Readings(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, arbitrary_types_allowed=True)


class Moment(Readings):
    """Readings at one time, by the names that answers give them."""

    time: int
    values: dict[str, float]
    condition: str | None = None
    seconds: int = 900  # The time that its amounts cover.


class Hourly(Readings):
    timeline: Timeline
    elevation: float | None = None  # The height, in metres, that the provider took the place for.


class Expiring(Readings):
    """MET Norway's terms: do not ask again before it expires, and then only if it has changed."""

    expires: float = 0
    last_modified: str = ""


class OlderHours(Readings):
    """The hours at one end of a fallback's forecast that are left from the first source's."""

    provider: str
    fetched_at: float
    edge: int  # Where they meet the fallback's own.


class Forecast(Hourly, Expiring):
    current: Moment | None = None
    older_start: OlderHours | None = None
    older_end: OlderHours | None = None

    @property
    def reaches_now(self) -> bool:
        """A reply of nulls, or about the past, must not replace a stored forecast."""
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
    days: int  # How many of them had every value.
    temperature_min: float | None
    temperature_max: float | None
    typical_low: float | None
    typical_high: float | None
    precipitation: float | None
    snowfall: float | None
    wet_days: float | None
    frost_days: float | None = None  # Version 1.0 stored none of these three.
    first_frost_day: int | None = None
    last_frost_day: int | None = None

    @property
    def is_whole(self) -> bool:
        return self.days == calendar.monthrange(self.year, self.month)[1]


class Months(Readings):
    months: list[Month]
    # Releases before 2.0 summed the archive's own days, which can be an hour or two from ours.
    has_local_days: bool = False


class AirQuality(Readings):
    current: Moment
    hours: list[Moment]


class Marine(Readings):
    current: Moment
    days: list[Day]
    hours: list[Moment] = []

    @property
    def is_covered(self) -> bool:
        """Inland, the provider sends nulls, or from one of its models zeros."""
        heights = [day.values.get("wave_height_max") for day in self.days]
        return any([self.current.values.get("wave_height"), *heights])
