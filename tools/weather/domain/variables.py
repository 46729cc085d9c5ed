"""The table of weather variables.

A row here is all that it takes for a variable to be fetched, stored and summed. A row with the
trait EXTRA also becomes a value of the tools' `include`, and a field of their answers. Any other
variable is published wherever a row model in `answers.rows` has a field of its name.

A provider that calls a variable something else says so in its own `VARIABLE_NAMES`.
"""

from collections.abc import Callable, Mapping, Sequence
from enum import Flag, auto
from statistics import fmean
from typing import NamedTuple

Combine = Callable[[Sequence[float]], float]


class Trait(Flag):
    """When a variable is fetched, and how its values relate to time."""

    NOW = auto()  # Fetched with the current weather.
    AHEAD = auto()  # Fetched for each step of a forecast.
    PAST = auto()  # Fetched for each hour of the past.
    EXTRA = auto()  # Fetched, and stored apart, only when a caller includes it.
    SPREAD = auto()  # Fetched from the ensemble of forecasts.
    WHOLE_STEP = auto()  # A value covers its whole step, not just the instant at its start.


class Variable(NamedTuple):
    name: str
    quantity: str  # The field of `units.System` that holds its unit.
    # The figures that sum it up over time: the suffix of each one's name, and its function.
    sums: Mapping[str, Combine]
    traits: Trait

    @property
    def figures(self) -> list[str]:
        """The names of the figures that sum it up, such as "pressure_min" and "pressure_max"."""
        return [self.name + suffix for suffix in self.sums]


NOW, AHEAD, PAST, WHOLE_STEP = Trait.NOW, Trait.AHEAD, Trait.PAST, Trait.WHOLE_STEP
EXTRA, SPREAD = Trait.EXTRA, Trait.SPREAD
ALWAYS = NOW | AHEAD | PAST

# An EXTRA variable uses one of these four, which summaries have words for.
RANGE: Mapping[str, Combine] = {"_min": min, "_max": max}
PEAK: Mapping[str, Combine] = {"_max": max}
TOTAL: Mapping[str, Combine] = {"": sum}
MEAN: Mapping[str, Combine] = {"_mean": fmean}
# These give a figure with the variable's own name.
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
    # Directions have no plain mean. `aggregates` computes one that is weighted by speed.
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
QUANTITIES = {name: each.quantity for each in _TABLE for name in (each.name, *each.figures)}
QUANTITIES |= {
    "temperature_vs_normal": "temperature_difference",
    "precipitation_normal": "precipitation",
    "precipitation_percent_of_normal": "percent",
    "temperature_mean": "temperature",
    **dict.fromkeys(("degree_days", "degree_days_above", "degree_days_below"), "degree_days"),
}
EXTRAS = [variable.name for variable in _TABLE if EXTRA in variable.traits]


def with_any_trait(traits: Trait) -> list[Variable]:
    """The variables that have any of the traits."""
    return [variable for variable in VARIABLES.values() if traits & variable.traits]
