"""Monthly rows, for past weather and for the climate."""

from pydantic import BaseModel

from tools.weather.answers import wording
from tools.weather.answers.frame import Number, Units
from tools.weather.domain.readings import Month
from tools.weather.domain.units import PLAIN, System


class MonthRow(BaseModel):
    month: str
    temperature_min: Number = None
    temperature_max: Number = None
    typical_low: Number = None
    typical_high: Number = None
    precipitation: Number = None
    snowfall: Number = None
    wet_days: Number = None
    frost_days: Number = None
    incomplete: bool | None = None


def months_as_text(months: list[MonthRow], units: Units) -> str:
    headings = {
        "month": "Month",
        "typical_low": f"Mean low {units.temperature}",
        "typical_high": "Mean high",
        "temperature_min": "Lowest",
        "temperature_max": "Highest",
        "precipitation": f"Precip. {units.precipitation}",
        "snowfall": f"Snow {units.snowfall}",
        "wet_days": "Wet days",
        "frost_days": "Frost days",
        "incomplete": "Incomplete",
    }
    return wording.table(months, headings)


def month_row(name: str, month: Month, system: System, *, incomplete: bool) -> MonthRow:
    return MonthRow(
        month=name,
        temperature_min=system.temperature(month.temperature_min),
        temperature_max=system.temperature(month.temperature_max),
        typical_low=system.temperature(month.typical_low),
        typical_high=system.temperature(month.typical_high),
        precipitation=system.precipitation(month.precipitation),
        snowfall=system.snowfall(month.snowfall),
        wet_days=PLAIN(month.wet_days),
        frost_days=PLAIN(month.frost_days),
        incomplete=incomplete or None,
    )
