"""The table of weather variables.

A line here is all that it takes for a variable to be fetched, stored and summed. It is published
wherever a row in `answers` has a field of its name. Rows that were stored without it have a gap.
"""

from collections.abc import Callable, Mapping, Sequence
from enum import Flag, auto
from statistics import fmean
from typing import NamedTuple

Combine = Callable[[Sequence[float]], float]


class Trait(Flag):
    NOW = auto()  # It is fetched with the current weather.
    AHEAD = auto()  # It is fetched for each step of a forecast.
    PAST = auto()  # It is fetched for each hour of the past.
    EXTRA = auto()  # It is fetched only when a caller includes it.
    SPREAD = auto()  # It comes from the ensemble of forecasts.
    WHOLE_STEP = auto()  # It describes a whole step, and not the instant at its start.


class Variable(NamedTuple):
    name: str
    quantity: str  # The name of its unit in `units.System`.
    sums: Mapping[str, Combine]  # How an interval sums it up, by the ending of each figure's name.
    traits: Trait


NOW, AHEAD, PAST, WHOLE_STEP = Trait.NOW, Trait.AHEAD, Trait.PAST, Trait.WHOLE_STEP
EXTRA, SPREAD = Trait.EXTRA, Trait.SPREAD
ALWAYS = NOW | AHEAD | PAST

RANGE: Mapping[str, Combine] = {"_min": min, "_max": max}
PEAK: Mapping[str, Combine] = {"_max": max}
TOTAL: Mapping[str, Combine] = {"": sum}
MEAN: Mapping[str, Combine] = {"_mean": fmean}
AVERAGE: Mapping[str, Combine] = {"": fmean}
LOWEST: Mapping[str, Combine] = {"": min}
HIGHEST: Mapping[str, Combine] = {"": max}

_TABLE = (
    Variable("temperature", "temperature", RANGE, ALWAYS),
    Variable("temperature_min", "temperature", LOWEST, AHEAD | WHOLE_STEP),
    Variable("temperature_max", "temperature", HIGHEST, AHEAD | WHOLE_STEP),
    Variable("apparent_temperature", "temperature", RANGE, ALWAYS),
    Variable("precipitation", "precipitation", TOTAL, ALWAYS | WHOLE_STEP),
    Variable("precipitation_probability", "whole", HIGHEST, AHEAD | WHOLE_STEP),
    Variable("snowfall", "snowfall", TOTAL, AHEAD | PAST | WHOLE_STEP),
    Variable("wind_speed", "wind_speed", PEAK, ALWAYS),
    Variable("wind_gusts", "wind_speed", PEAK, ALWAYS | WHOLE_STEP),
    # Directions have no mean of their own. `totals` weighs them by the wind's speed.
    Variable("wind_direction", "whole", {}, ALWAYS),
    Variable("uv_index", "plain", PEAK, NOW | AHEAD | WHOLE_STEP),
    Variable("humidity", "percent", MEAN, NOW | EXTRA),
    Variable("dew_point", "temperature", MEAN, EXTRA),
    Variable("cloud_cover", "percent", MEAN, NOW | EXTRA),
    Variable("soil_temperature", "temperature", MEAN, EXTRA),
    Variable("pressure", "pressure", RANGE, NOW | EXTRA),
    Variable("visibility", "distance", RANGE, EXTRA),
    Variable("freezing_level", "height", RANGE, EXTRA),
    Variable("snow_depth", "snow_depth", RANGE, EXTRA),
    Variable("sunshine", "duration", TOTAL, EXTRA | WHOLE_STEP),
    Variable("radiation", "energy", TOTAL, EXTRA | WHOLE_STEP),
    Variable("evapotranspiration", "evaporation", TOTAL, EXTRA | WHOLE_STEP),
    Variable("temperature_spread", "temperature_difference", AVERAGE, SPREAD),
    Variable("is_day", "whole", {}, NOW),
)

VARIABLES = {variable.name: variable for variable in _TABLE}
# The quantity of each variable, and of each figure that sums one up.
QUANTITIES = {each.name + ending: each.quantity for each in _TABLE for ending in ("", *each.sums)}
QUANTITIES |= {
    "temperature_vs_normal": "temperature_difference",
    "precipitation_normal": "precipitation",
}
EXTRAS = [variable.name for variable in _TABLE if EXTRA in variable.traits]


def with_any_trait(traits: Trait) -> list[Variable]:
    """Those with any of the traits."""
    return [variable for variable in VARIABLES.values() if traits & variable.traits]
